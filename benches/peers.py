"""Accuracy and time beside the peers: prints the tables of docs/benchmarks.md.

    apt-get install r-cran-flexmix r-cran-segmented cmake
    pip install numpy scipy opencv-python-headless mvsr
    cargo build --release
    python benches/peers.py tables
    python benches/peers.py matches FOLDER KIND THRESHOLD SUPPORT

FOLDER holds one CSV a scene, with the columns x1,y1,x2,y2,label; label 0 is a wrong match.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

PLURIFIT = Path(__file__).resolve().parent.parent / "target/release/plurifit"
SCRATCH = tempfile.TemporaryDirectory()
TABLE, LABELS = (Path(SCRATCH.name, name) for name in ("table.csv", "labels.csv"))

# For each R peer: the call that is timed, and the labels of its result. K is the true count.
R_PEERS = {
    "stepFlexmix": (
        "stepFlexmix(y ~ ., d, k = 1:5, nrep = 3, verbose = FALSE)",
        "clusters(getModel(f, 'BIC'))",
    ),
    "flexmix": ("flexmix(y ~ ., d, k = K)", "clusters(f)"),
    "segmented": ("segmented(lm(y ~ x0, d), seg.Z = ~x0, npsi = K - 1)", "1 + f$id.group"),
}


def wrong(truth, found):
    """The percentage of rows with a wrong label, under the best pairing of labels."""
    counts = np.zeros((truth.max() + 1, found.max() + 1))
    np.add.at(counts, (truth, found), 1)
    paired = counts[1:, 1:][linear_sum_assignment(counts[1:, 1:], maximize=True)]
    return 100 - 100 * (counts[0, 0] + paired.sum()) / len(truth)


def plurifit(*arguments):
    """The median seconds of five whole processes, and the labels."""
    seconds = []
    for extra in [[]] * 5 + [["--assignments", LABELS]]:
        start = time.perf_counter()
        subprocess.run([PLURIFIT, *arguments, *extra], check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    with LABELS.open() as rows:
        column = rows.readline().split(",").index(".model")
        return np.median(seconds[:5]), np.loadtxt(rows, int, delimiter=",", usecols=column)


def peer(name, x, y, count):
    """The seconds of the fit alone, without reading the file, and the labels."""
    if name == "mvsr":
        import mvsr

        order = np.argsort(x[:, 0])
        x, y, start = x[order, 0], y[order], time.perf_counter()
        pieces = mvsr.mvsr(x, y, count, algorithm=mvsr.Algorithm.GREEDY)
        seconds = time.perf_counter() - start
        return seconds, np.searchsorted(pieces.starts, np.argsort(order), side="right")
    call, labels = R_PEERS[name]
    script = f"""suppressMessages({{library(flexmix); library(segmented)}}); set.seed(1)
        d <- read.csv('{TABLE}'); K <- {count}; cat(system.time(f <- {call})[['elapsed']], {labels})"""
    seconds, *found = subprocess.check_output(["Rscript", "-e", script]).split()
    return float(seconds), np.array(found, int)


def tables():
    cases = [
        ("3 lines", 1000, 1, "stepFlexmix"),
        ("3 planes, 5 inputs", 10_000, 5, "stepFlexmix"),
        ("3 planes, 5 inputs", 100_000, 5, "flexmix"),
        ("3 planes, 20 inputs", 100_000, 20, "flexmix"),
        ("3 pieces that meet", 10_000, 1, "segmented"),
        ("8 pieces", 100_000, 1, "mvsr"),
        ("8 pieces", 1_000_000, 1, "mvsr"),
    ]
    for seed, (title, rows, inputs, name) in enumerate(cases):
        rng, count = np.random.default_rng(seed), int(title[0])
        x = rng.uniform(-1, 1, (rows, inputs))
        truth = (
            ((x[:, 0] + 1) * count / 2).astype(int) if "pieces" in title else rng.integers(count, size=rows)
        )
        planes = rng.normal(size=(count, inputs + 1))[truth]
        mean = (
            abs(abs(x[:, 0] - 1 / 3) - 2 / 3)
            if "meet" in title
            else planes[:, 0] + (planes[:, 1:] * x).sum(1)
        )
        y = mean + rng.normal(0, 0.1, rows)
        header = ",".join([f"x{j}" for j in range(inputs)] + ["y"])
        np.savetxt(TABLE, np.c_[x, y], "%.6g", ",", header=header, comments="")
        ours = plurifit("fit", TABLE, "y ~ .", *["--continuous"] * ("meet" in title))
        results = (
            f"{1000 * s:,.0f} ms | {wrong(truth + 1, found):.1f} %"
            for s, found in (ours, peer(name, x, y, count))
        )
        print(f"| {title} | {rows:,} |", f" | {name} | ".join(results), "|", flush=True)


def sequential_ransac(points, kind, threshold, support):
    import cv2

    estimate = {
        "affine": lambda a, b: cv2.estimateAffine2D(a, b, None, cv2.RANSAC, threshold, 5000, 0.999),
        "homography": lambda a, b: cv2.findHomography(a, b, cv2.USAC_ACCURATE, threshold, None, 5000, 0.999),
        "fundamental": lambda a, b: cv2.findFundamentalMat(a, b, cv2.USAC_ACCURATE, threshold, 0.999, 10_000),
    }[kind]
    labels, left = np.zeros(len(points), int), np.arange(len(points))
    while len(left) >= support:
        try:
            _, mask = estimate(points[left, :2], points[left, 2:])
        except cv2.error:
            break
        if mask is None or mask.sum() < support:
            break
        labels[left[mask[:, 0] > 0]] = labels.max() + 1
        left = left[mask[:, 0] == 0]
    return labels


def matches(folder, kind, threshold, support):
    figures = []
    for path in sorted(Path(folder).glob("*.csv")):
        scene = np.loadtxt(path, delimiter=",", skiprows=1)
        seconds, ours = plurifit("motion", path, "--motion", kind)
        start = time.perf_counter()
        theirs = sequential_ransac(scene[:, :4], kind, float(threshold), int(support))
        elapsed, truth = time.perf_counter() - start, scene[:, 4].astype(int)
        figures.append([wrong(truth, ours), 1000 * seconds, wrong(truth, theirs), 1000 * elapsed])
    print(
        "| {} | {} | {:.1f} % | {:.1f} ms | {:.1f} % | {:.1f} ms |".format(
            len(figures), kind, *np.mean(figures, 0)
        )
    )


if __name__ == "__main__":
    {"tables": tables, "matches": matches}[sys.argv[1]](*sys.argv[2:])
