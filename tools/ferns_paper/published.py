"""The figures that the paper prints. Errors and sparsities are in per cent."""

# Figure 3's table, for bikes. Tests: dense error and MiB, then error, MiB and sparsity at lambda_0.
BIKES = {
    10: (13.7, 39.1, 12.3, 12.0, 59.5),
    11: (11.3, 78.1, 8.9, 16.6, 72.1),
    12: (10.2, 156.3, 7.0, 21.6, 82.1),
    13: (9.9, 312.5, 6.1, 26.6, 89.2),
}
BIKES_HALVED = (9.2, 13.6)  # Section 6.1: the error and MiB of 13 tests at a larger lambda.

# Table 1. Generative and discriminative error before, the same after, and KiB and sparsity after.
TABLE_1 = {
    ("glass", 4): (36.9, 36.0, 34.6, 35.0, 5.0, 64.0),
    ("glass", 6): (32.7, 33.6, 30.8, 31.8, 13.7, 85.0),
    ("glass", 8): (33.6, 32.7, 30.8, 33.2, 43.0, 95.2),
    ("ionosphere", 4): (16.5, 17.1, 15.1, 16.2, 4.6, 8.5),
    ("ionosphere", 6): (12.5, 12.3, 10.0, 10.0, 15.1, 40.4),
    ("ionosphere", 8): (13.7, 12.5, 12.3, 12.0, 46.9, 75.3),
    ("wine", 4): (7.3, 9.6, 7.3, 6.7, 4.5, 43.2),
    ("wine", 6): (4.5, 6.2, 3.9, 4.5, 13.2, 73.8),
    ("wine", 8): (3.4, 3.9, 3.9, 2.8, 42.9, 90.5),
    ("ecoli", 4): (21.4, 30.7, 20.5, 22.0, 4.8, 74.9),
    ("ecoli", 6): (18.2, 18.2, 16.7, 16.1, 13.0, 90.7),
    ("ecoli", 8): (15.5, 16.1, 15.8, 14.6, 42.7, 96.7),
}


def best_error(data_set):
    return min(min(row[:4]) for (name, _), row in TABLE_1.items() if name == data_set)
