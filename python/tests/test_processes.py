"""Threads, Ctrl-C, forks and clusters. A time limit here only ends a test that would hang."""

import multiprocessing
import signal
import subprocess
import sys

import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from numpy.testing import assert_allclose

import plurifit

HANG = 120

# The fit would take hours. The second thread can only run if the fit has released the GIL.
ENDLESS = """
import signal, sys, threading, time
import numpy as np
import plurifit

signal.signal(signal.SIGINT, signal.default_int_handler)
x, noise = np.random.default_rng(0).normal(size=(2, 2000))
data = {"x": x, "y": x + noise, "sign": x + noise > 0}

def announce(start=time.process_time()):
    while time.process_time() < start + 0.3:
        time.sleep(0.01)
    print("running", flush=True)

threading.Thread(target=announce).start()
try:
    %s
except KeyboardInterrupt:
    print("stopped", plurifit.fit("y ~ x", data).n_models)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    "call",
    [
        'plurifit.classify("sign ~ x", data, permutations=10**7, threads=2)',
        'plurifit.fit("y ~ x", {name: np.resize(x, 10**5) for name, x in data.items()}, bootstrap=10**4)',
    ],
)
def test_a_long_fit_releases_the_gil_and_stops_at_ctrl_c(call):
    with subprocess.Popen([sys.executable, "-c", ENDLESS % call], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "running\n"
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=HANG)[0].startswith("stopped")
        finally:
            child.kill()


def large_fit(threads):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=30_000)
    y = x + (np.arange(len(x)) % 3 == 0) + rng.normal(0, 0.1, len(x))
    return plurifit.fit("y ~ x", {"x": x, "y": y}, threads=threads)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_children_forked_after_a_fit_get_the_same_result_on_any_threads():
    parent = large_fit(threads=4)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        children = pool.map_async(large_fit, [1, 3]).get(HANG)
    assert parent.n_models == 2
    assert [child.to_json() for child in children] == [parent.to_json()] * 2


def test_the_dask_example_on_a_cluster_of_processes(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "examples")
    import dask_cluster as example

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(processes=True, **options) as cluster, Client(cluster) as client:
        fits = example.fit_each_group(client, example.readings(sensors=4), "sensor", "output ~ load")
        motions = example.segment_each_pair(client, example.video(frames=3))
    assert [fit.n_models for fit in fits.values()] == [1, 2, 3, 1]
    for matrices, _ in motions:
        assert_allclose(matrices[:, :2, 2], [[-3, 0], [0, 5]], atol=0.3)
    assert len(motions) == 2
