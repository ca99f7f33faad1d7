"""Data with a known truth, and the command line to compare with."""

import os
import subprocess
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
matplotlib.use("agg")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the command line in an empty folder, which is also the test's own, and returns its output."""
    binary = Path(os.environ.get("PLURIFIT_BINARY", ROOT / "target/release/plurifit")).resolve()
    assert binary.exists(), "run `cargo build --release`, or set PLURIFIT_BINARY"
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        done = subprocess.run([binary, *map(str, arguments)], capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def lines():
    """Two thirds of the rows follow y = 1 + 2 x and the rest y = 8 - x, with noise 0.1; 10 are outliers."""
    rng = np.random.default_rng(1)
    x, model = rng.uniform(0, 2, 300), np.where(np.arange(300) % 3, 1, 2)
    y = np.where(model == 1, 1 + 2 * x, 8 - x) + rng.normal(0, 0.1, 300)
    y[:10], model[:10] = [14, -9, 25, -30, 19, -4, 41, -17, 33, -22], 0
    return pd.DataFrame({"x": x, "y": y, "truth": model})


@pytest.fixture
def matches():
    """Points in two frames and their truth: 120 turn, 80 shift by (40, -15), and 30 are wrong."""
    rng = np.random.default_rng(2)
    a, truth = rng.uniform(0, 300, (230, 2)), np.repeat([1, 2, 0], [120, 80, 30])
    a[truth == 2, 0] += 300
    b = np.where(truth[:, None] == 1, a @ [[0.995, 0.1], [-0.1, 0.995]], a + np.array([40, -15]))
    b += rng.normal(0, 0.3, b.shape)
    b[truth == 0] = rng.uniform(0, 600, (30, 2))
    return a, b, truth
