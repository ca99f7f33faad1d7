"""What Python adds to a fit: the time of a call, less the time that the call spends in the Rust library.

Each is the least of several runs. The difference includes checking and copying the arrays.
Run `python benches/python_overhead.py`.
"""

import time

import numpy as np
import pandas as pd
import polars as pl

import plurifit
from plurifit import MixingClassifier, MultiModelRegressor

rng = np.random.default_rng(0)


def measure(name, repeats, call, *arguments):
    inside, added = [], []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call(*arguments)
        whole = time.perf_counter() - start
        inside.append(getattr(result, "result_", result)._report.seconds)
        added.append(whole - inside[-1])
    rust, python = min(inside), min(added)
    print(f"| {name} | {1e3 * rust:.2f} | {1e3 * python:.3f} | {100 * python / rust:.1f} % |", flush=True)


def planes(rows, columns):
    X = rng.integers(0, 1000, (rows, columns)).astype(float)
    return X, X.sum(axis=1) * rng.choice([-1, 1], rows) + rng.normal(0, 50, rows)


def regress(X, y):
    return MultiModelRegressor().fit(X, y)


print("| Call | In Rust, ms | Added, ms | Added |\n|---|---|---|---|")
for rows, columns, repeats in [(50, 1, 101), (500, 1, 101), (100_000, 5, 25), (1_000_000, 1, 11)]:
    X, y = planes(rows, columns)
    size, named = f"{rows:,} x {columns}", {f"x{j}": X[:, j] for j in range(columns)}
    forms = {
        "float64": X,
        "float32": X.astype(np.float32),
        "int32": X.astype(np.int32),
        "Fortran": np.asfortranarray(X),
        "strided": np.repeat(X, 2, axis=0)[::2],
        "pandas": pd.DataFrame(named),
        "Polars": pl.DataFrame(named),
    }
    for form, given in forms.items():
        measure(f"Regressor, {size}, {form}", repeats, regress, given, y)
    measure(f"Formula, {size}, pandas", repeats, plurifit.fit, "y ~ .", pd.DataFrame(named | {"y": y}))

X, y = planes(500, 3)
measure("Classifier, 500 x 3", 5, MixingClassifier().fit, X, y > 0)
a = rng.uniform(0, 640, (500, 1, 2)).astype(np.float32)
b = a + rng.normal(10 * (a[..., :1] > 300), 0.5, a.shape)
measure("Matches, 500", 21, plurifit.segment_matches, a, b)
image = np.kron(rng.integers(0, 256, (120, 160, 3)), np.ones((4, 4, 1))).astype(np.uint8)
measure("Images, 640 x 480", 7, plurifit.segment_images, image, np.roll(image, 5, axis=1))
