import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from classy import CosmoComputationError

from emu_pk.archive import DamagedFile
from emu_pk.parameters import Parameters
from emu_pk.reference import request as request_module
from emu_pk.reference import solver
from emu_pk.reference.generate import generate, missing
from emu_pk.reference.request import Modes, Request
from emu_pk.reference.store import MissingSolve, Store


def quick(h=0.7, level="converged", z=(0.0, 1.0), **changes):
    p = Parameters(0.022, 0.12, h, 0.96, 3.0, 0.0)._replace(**changes)
    return Request(p, [Modes("acoustic", [0.01, 0.02])], z, level)


@pytest.fixture(scope="module")
def solve():
    return solver.solve(quick())


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def test_round_trip(store, solve):
    store.save(quick(), solve)
    loaded = store.load(quick())
    np.testing.assert_array_equal(loaded.field("cb"), solve.field("m"))
    np.testing.assert_allclose(loaded.k, [0.01 / 0.7, 0.02 / 0.7])


def test_the_key_follows_every_input_and_the_version(monkeypatch):
    keys = [
        r.key
        for r in (quick(), quick(0.71), quick(level="higher"), quick(z=(0.0,)), quick(sum_mnu=0.1))
    ]
    assert quick(np.nextafter(0.7, 1)).key == keys[0]
    monkeypatch.setattr(request_module, "CLASSY_VERSION", "9")
    assert len({*keys, quick().key}) == 6


def test_no_damage_goes_unnoticed(store, solve):
    store.save(request := quick(), solve)
    whole = store.path(request).read_bytes()
    flipped = (whole[:i] + bytes([whole[i] ^ 0x10]) + whole[i + 1 :] for i in range(len(whole)))
    for content in (b"", whole[:-30], *flipped):
        store.path(request).write_bytes(content)
        if store.has(request):  # a byte that means nothing, such as a time stamp
            np.testing.assert_array_equal(store.load(request).power, solve.power)


def test_a_misplaced_entry_is_refused_and_solved_again(store, solve):
    store.save(quick(), solve)
    store.path(quick(0.6)).parent.mkdir(exist_ok=True)
    store.path(quick()).rename(store.path(quick(0.6)))
    with pytest.raises(DamagedFile):
        store.load(quick(0.6))
    assert generate(store, [quick(0.6)], workers=1) == []
    assert store.load(quick(0.6)).k[0] == pytest.approx(0.01 / 0.6)


def test_several_processes_write_one_entry(store, solve):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        writes = [pool.submit(store.save, quick(), solve) for _ in range(100)]
        writes[0].result()
        while not writes[-1].done():
            store.load(quick())
        assert [write.exception() for write in writes] == [None] * 100
    assert len([path for path in store.folder.rglob("*") if path.is_file()]) == 1


def test_a_failure_is_retried(monkeypatch):
    call = solver._call_class

    def fails_unless_changed(run, changes, z):
        if not changes:
            raise CosmoComputationError("step size too small")
        return call(run, changes, z)

    monkeypatch.setattr(solver, "_call_class", fails_unless_changed)
    assert solver.solve(quick()).retries[0]["evolver"] == 2


def test_a_hopeless_solve_is_recorded_and_reported(store):
    hopeless = quick(w0=0.5)
    assert [r.key for r in generate(store, [hopeless, quick()], workers=1)] == [hopeless.key]
    assert store.has(quick())
    with pytest.raises(MissingSolve, match="CLASS failed on it"):
        store.load(hopeless)


def _wait_for_solves(store, count):
    deadline = time.monotonic() + 120
    while len(list(store.folder.glob("*/*.npz"))) < count and time.monotonic() < deadline:
        time.sleep(0.02)


def test_a_killed_run_resumes(store):
    requests = [quick(h) for h in np.linspace(0.6, 0.8, 24)]
    script = f"""
import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})
from test_store import *
generate(Store({str(store.folder)!r}), [quick(h) for h in np.linspace(0.6, 0.8, 24)], workers=1)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=Path(__file__).parents[2], start_new_session=True
    ) as run:
        _wait_for_solves(store, 2)
        os.killpg(run.pid, signal.SIGKILL)
    kept = {path: path.stat().st_mtime_ns for path in store.folder.glob("*/*.npz")}
    assert len(missing(store, requests)) == 24 - len(kept) > 0
    assert generate(store, requests, workers=1) == missing(store, requests) == []
    assert kept == {path: path.stat().st_mtime_ns for path in kept}


def test_a_cluster_survives_a_killed_worker(store):
    from dask import distributed

    requests, killed_after = [quick(h) for h in np.linspace(0.6, 0.8, 40)], []
    with (
        distributed.LocalCluster(
            2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        victim = next(iter(client.run(os.getpid).values()))

        def kill():
            _wait_for_solves(store, 3)
            os.kill(victim, signal.SIGKILL)
            killed_after.append(len(list(store.folder.glob("*/*.npz"))))

        killer = threading.Thread(target=kill)
        killer.start()
        assert generate(store, requests, scheduler=cluster.scheduler_address) == []
        killer.join()
    assert killed_after[0] < len(requests)
    assert missing(store, requests) == []
