import contextlib
import importlib
import inspect
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
from classy import CosmoComputationError

from emu_pk._io.archive import DamagedFile
from emu_pk.cosmology.parameters import Parameters
from emu_pk.reference import request as request_module
from emu_pk.reference import solver
from emu_pk.reference.designs import HELD_OUT, spectrum_requests
from emu_pk.reference.folders import SUITE_SOLVES
from emu_pk.reference.generate import generate, missing
from emu_pk.reference.request import Modes, Request
from emu_pk.reference.shards import read_shard, write_shard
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


class Deadly(Request):
    """Ends whichever process tries to solve it."""

    def __getattribute__(self, name):
        if name == "runs" and sys._getframe(1).f_code.co_name == "solve":
            os._exit(1)
        return super().__getattribute__(name)


@pytest.fixture
def deadly(tmp_path_factory, monkeypatch):
    """From a module of its own, which workers can import."""
    folder = tmp_path_factory.mktemp("deadly")
    header = "import os, sys\nfrom emu_pk.reference.request import Request\n"
    (folder / "deadly_request.py").write_text(header + inspect.getsource(Deadly))
    monkeypatch.syspath_prepend(folder)
    like = quick(0.65)
    return importlib.import_module("deadly_request").Deadly(like.params, like.modes, like.z)


@pytest.mark.parametrize("on_cluster", [False, True], ids=["local", "dask"])
def test_a_solve_that_kills_its_worker_is_recorded_and_the_rest_go_on(store, deadly, on_cluster):
    from dask import config, distributed

    others = [quick(h) for h in (0.6, 0.7, 0.8)]
    with contextlib.ExitStack() as stack:
        address = None
        if on_cluster:
            stack.enter_context(config.set({"distributed.scheduler.allowed-failures": 0}))
            cluster = distributed.LocalCluster(
                1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
            )
            address = stack.enter_context(cluster).scheduler_address
        failed = generate(store, [others[0], deadly, *others[1:]], workers=1, scheduler=address)
    assert [request.key for request in failed] == [deadly.key]
    assert "killed the process" in store.failure(deadly) and missing(store, others) == []


def test_workers_end_with_a_killed_parent(store):
    script = f"""
import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})
from test_store import *
generate(Store({str(store.folder)!r}), [quick(h) for h in np.linspace(0.6, 0.8, 500)], workers=1)
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=Path(__file__).parents[2]) as run:
        _wait_for_solves(store, 1)
        workers = psutil.Process(run.pid).children()
        run.kill()
    _, left = psutil.wait_procs(workers, timeout=20)
    alive = [worker for worker in left if worker.status() != psutil.STATUS_ZOMBIE]
    for worker in alive:
        worker.kill()
    assert workers and not alive


def test_packing_keeps_every_solve_and_never_rewrites_a_shard(store, solve):
    requests = [quick(h) for h in np.linspace(0.6, 0.8, 12)]
    for index, request in enumerate(requests):
        store.save(request, solve._replace(power=solve.power * (index + 1)))
    assert store.pack("design", requests[:10]) == 10
    (first,) = store.folder.glob("*.shard.npz")
    content = first.read_bytes()
    assert store.pack("design", requests) == 2 and first.read_bytes() == content
    assert not list(store.folder.glob("*/*.npz"))
    reopened = Store(store.folder)
    assert reopened.cosmologies("design") == [request.params for request in requests]
    for index, request in enumerate(requests):
        np.testing.assert_array_equal(reopened.load(request).power, solve.power * (index + 1))
    assert np.load(first)["header"].item().count(b"l_max_ur") == 1

    first.write_bytes(content[:-200])
    with pytest.raises(DamagedFile, match=first.name):
        Store(store.folder).load(requests[0])
    assert missing(Store(store.folder), requests) == requests[:10]


def test_a_shard_of_the_first_format_keeps_every_bit_in_todays(tmp_path):
    old, new = SUITE_SOLVES / "pinned.1.shard.npz", tmp_path / "pinned.1.shard.npz"
    assert "power" in np.load(old)
    write_shard(new, entries := read_shard(old))
    assert new.stat().st_size < 0.8 * old.stat().st_size
    assert {key: (e.header, e.k.tobytes(), e.power.tobytes()) for key, e in entries.items()} == {
        key: (e.header, e.k.tobytes(), e.power.tobytes()) for key, e in read_shard(new).items()
    }


def test_a_users_cache_of_single_solves_opens(store):
    request = spectrum_requests(HELD_OUT["lcdm"])[0]
    store.path(request).parent.mkdir()
    shutil.copy(Path(__file__).parents[1] / "data" / "solve-v1.npz", store.path(request))
    assert solver.largest_difference(store.load(request), Store(SUITE_SOLVES).load(request)) == 0


def test_the_top_redshift_belongs_to_a_request():
    with pytest.raises(ValueError, match="z = 50 is above"):
        quick(z=(50.0,))
    low = quick()
    power = solver.solve(Request(low.params, low.modes, (0.0, 50.0), z_max=70.0)).field("m")
    assert 1000 < power[0, 1] / power[1, 1] < 51**2
