"""The benchmark of picture tracking, beside OpenCV's ORB and SIFT. docs/benchmarks.md holds its results."""
