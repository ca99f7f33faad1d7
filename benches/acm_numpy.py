"""ACM at the size of Yang's Table 1 in NumPy, to set beside `cargo bench --bench mixing`.

All 100 permutations go through each Newton step as one batch, and each nested model starts from the last.

    OPENBLAS_NUM_THREADS=1 python benches/acm_numpy.py
"""

import timeit

import numpy as np

ROWS, INPUTS, PERMUTATIONS = 100, 8, 100


def newton(x, y, theta):
    """Logistic fits of a batch, with plurifit's ridge and stopping rule."""
    _, rows, width = x.shape
    ridge, transposed = (width - 1) / rows / 2, x.transpose(0, 2, 1).copy()
    last = 0
    for _ in range(50):
        p = 1 / (1 + np.exp(-(x @ theta)))
        gradient = transposed @ (y - p) - ridge * theta
        step = np.linalg.solve(transposed @ (p * (1 - p) * x) + ridge * np.eye(width), gradient)
        theta = theta + step
        promised = (step * gradient).sum(1).max() / 2
        if promised**2 <= 1e-6 * rows * max(last, promised):
            break
        last = promised
    return theta


def nested(x, y):
    theta = np.zeros((len(x), 1, 1))
    for width in range(2, INPUTS + 2):
        theta = newton(x[..., :width].copy(), y, np.pad(theta, ((0, 0), (0, 1), (0, 0))))
        yield theta


def acm(x, y, rng):
    training, held_out = np.split(rng.random((PERMUTATIONS, ROWS)).argsort(1), 2, axis=1)
    signed = x[held_out] * (2 * y[held_out] - 1)
    margins = [signed[..., : theta.shape[1]] @ theta for theta in nested(x[training], y[training])]
    scores = -np.log1p(np.exp(-np.array(margins))).sum((2, 3))
    weights = np.exp(scores - scores.max(0))
    return (weights / weights.sum(0)).mean(1), list(nested(x[None], y[None]))


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    x = np.c_[np.ones(ROWS), rng.uniform(-1, 1, (ROWS, INPUTS))]
    y = (rng.random(ROWS) < 1 / (1 + np.exp(-x @ [1, 0.8, 0.5, 0.9, 0.4, 0.2, 0, 0, 0])))[:, None].astype(
        float
    )
    times = timeit.repeat(lambda: acm(x, y, rng), number=1, repeat=200)
    print(f"NumPy {np.__version__}: median {1e3 * np.median(times):.2f} ms, least {1e3 * min(times):.2f} ms")
