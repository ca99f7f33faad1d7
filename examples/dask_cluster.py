"""A fit for each group of rows, and the motions of each pair of video frames, on a Dask cluster.

pip install "dask[distributed]" pandas pillow
python examples/dask_cluster.py                   on local processes
python examples/dask_cluster.py tcp://HOST:8786   on a cluster whose workers have plurifit
"""

import sys
from itertools import pairwise

import numpy as np
import pandas as pd
from dask.distributed import Client
from PIL import Image

import plurifit


def fit_each_group(client, frame, column, formula):
    """The fit of each group. A pickled fit leaves its rows behind, so little travels back."""
    groups = frame.groupby(column)
    # Dask runs a task on each core already, so each fit takes one thread.
    tasks = {name: client.submit(plurifit.fit, formula, rows, threads=1) for name, rows in groups}
    return client.gather(tasks)


def segment_each_pair(client, frames):
    """The matrices and the labels from each frame to the next."""

    def segment(a, b):
        layers = plurifit.segment_images(a, b, threads=1)
        return layers.matrices, layers.labels

    sent = client.scatter(frames)
    return client.gather([client.submit(segment, a, b) for a, b in pairwise(sent)])


def readings(sensors):
    """Sensors that switch among one, two or three gains."""
    rng = np.random.default_rng(0)
    sensor = np.repeat(np.arange(sensors), 400)
    load, gain = rng.uniform(1, 5, len(sensor)), 1 + rng.integers(1 + sensor % 3)
    return pd.DataFrame({"sensor": sensor, "load": load, "output": rng.normal(gain * load, 0.1)})


def video(frames):
    """The backdrop moves 3 pixels left in each frame, and a square falls by 5."""
    rng = np.random.default_rng(0)
    texture = np.asarray(Image.fromarray(rng.integers(0, 256, (90, 120, 3), np.uint8)).resize((480, 360)))
    images = [texture[:240, 3 * t : 3 * t + 320].copy() for t in range(frames)]
    for t, image in enumerate(images):
        image[20 + 5 * t : 120 + 5 * t, 100:200] = texture[250:350, :100]
    return images


if __name__ == "__main__":
    with Client(*sys.argv[1:2]) as client:
        for sensor, fit in fit_each_group(client, readings(sensors=9), "sensor", "output ~ load").items():
            print(f"sensor {sensor}: gains {np.sort(fit.coefficients[:, 1]).round(2)}")
        for t, (matrices, labels) in enumerate(segment_each_pair(client, video(frames=8))):
            shifts, moving = matrices[:, :2, 2].round(1).tolist(), np.mean(labels > 1)
            print(f"frame {t}: shifts {shifts}, {moving:.0%} moving")
