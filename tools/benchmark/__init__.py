"""The benchmark of picture tracking, beside OpenCV's ORB and SIFT. docs/internals/benchmarks.md holds its results."""
