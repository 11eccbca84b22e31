"""Timings beside the peers. Contestants take turns, each in a process of its own."""

import subprocess
import time
from functools import cache
from pathlib import Path

import pytest

import peers

WORKER = Path(__file__).with_name("worker.py")
ROUNDS, SECONDS = 15, 0.05
NEW_PROCESS = "new process to first spectrum"
COMPILING = [f"trace and compile: {name}" for name in ("value", "gradient", "hessian", "feedback")]
BY_AMPLITUDE = "a million rows with sigma8 over those with A_s"
# How many times as fast as emu_pk 2.1.1 each should be. They are reported, never asserted.
TARGETS = {
    "lax.map: one redshift": 10, "lax.map: gradient": 15, "lax.map: hessian": 6,
    "one redshift": None, "50 redshifts": 10, "Jacobian": 3, "value and gradient": 3,
    "vmap over 1,024": 6, "plain call": 150, **dict.fromkeys(COMPILING[:3], 1), NEW_PROCESS: None,
}  # fmt: skip
BESIDE_PYPI = [
    "pk_cb", "k and z as arguments", "float64", "1 wavenumber", "100,000 wavenumbers", "hessian",
]  # fmt: skip
ALONE = [
    "plain call, Cosmology", "plain call, mapping", "with the optional parameters",
    "plain call, with them", "vmap over 1,024, with them", "50 redshifts up to 200",
    "pk_batch of 100,000", "sigma8", "fsigma8",
    "sigma at 50 radii", "growth_rate", "correlation at 50 separations", "pk_no_wiggle",
    "distances at 50 redshifts", "r_drag", "theta_star", "50 redshifts, each with its own k",
    "sigma8, with a primordial feature", "correlation at 50, with that feature",
    "NumPy, one redshift", "NumPy, 50 redshifts", "NumPy, sigma8", "NumPy, pk_batch of 10,000",
    "Cobaya point", "CCL calculator", "converged CLASS", COMPILING[3],
    "feedback, one redshift", "HMcode without feedback", "halofit", "NumPy, feedback",
]  # fmt: skip
# CAMB's workload, ours, and how many times as fast ours should be, with one thread each.
BESIDE_CAMB = {
    "feedback, jitted": ("default CAMB", "feedback", 500),
    "a new process that writes one spectrum": ("CAMB, one spectrum", "emu-pk, one spectrum", 2),
    "a Cobaya step: feedback and distances": ("Cobaya, lensing, with camb", "Cobaya, lensing", 50),
    "a CosmoSIS step, beside CAMB alone": ("default CAMB", "CosmoSIS", 50),
    "a Cobaya step: BAO alone": ("Cobaya, BAO, with camb", "Cobaya, BAO", 5),
    "a CCL calculator, with feedback": ("CCL, feedback, with camb", "CCL, feedback", 20),
}
# Each is the time of one contestant's call over that of another's, and its target.
RATIOS = {
    "cosmopower-jax over feedback": (
        ("cosmopower", "feedback"), ("ours", "feedback"), "at least 3"),
    "value and gradient over value": (
        ("ours", "feedback, value and gradient"), ("ours", "feedback"), "at most 4"),
    "a row of k for each z over a grid": (
        ("ours", "feedback, each z with its own k"), ("ours", "feedback"), "under 3"),
    "the same, linear": (
        ("ours", "50 redshifts, each with its own k"), ("ours", "50 redshifts"), "under 3"),
    BY_AMPLITUDE: (("ours", "a chain with sigma8"), ("ours", "a chain with A_s"), "at most 2"),
}  # fmt: skip
SLOW = {NEW_PROCESS: 5, "pk_batch of 100,000": 5, "converged CLASS": 1, BY_AMPLITUDE: 1}
SLOW |= dict.fromkeys(COMPILING, 3)
# These have processes of their own, since they change JAX's settings or empty its caches.
MODES = {"float64": "float64"} | dict.fromkeys(COMPILING, "compiling")


@cache
def worker(contestant, mode):
    return peers.Worker(contestant, WORKER, mode)


def measure(contestant, name, mode=""):
    if name != NEW_PROCESS:
        return worker(contestant, MODES.get(name, mode)).ask(name, SECONDS)
    command = peers.command(contestant, WORKER, "first-spectrum")
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - start


# pytest-benchmark's clock: the times per call that our worker has reported.
reported = []


def in_turns(benchmark, name, calls):
    """The times of each call. pytest-benchmark is told those of the last."""
    times = {call: [] for call in calls}

    def turns():
        for call in calls:
            times[call].append(measure(*call))
        reported.append(times[calls[-1]][-1])

    benchmark.pedantic(turns, rounds=SLOW.get(name, ROUNDS))
    return list(times.values())


@pytest.mark.benchmark(timer=lambda: sum(reported))
@pytest.mark.parametrize("name", [*TARGETS, *BESIDE_PYPI, *ALONE])
def test_speed(benchmark, name):
    rivals = ["pypi", "cosmopower"] if name in TARGETS else ["pypi"] * (name in BESIDE_PYPI)
    contestants = [*rivals, "ours"]
    seconds = in_turns(benchmark, name, [(each, name) for each in contestants])
    times = dict(zip(contestants, seconds, strict=True))
    benchmark.extra_info.update(call=name, seconds=times, target=TARGETS.get(name))
    assert all(len(each) == len(times["ours"]) > 0 for each in times.values())


@pytest.mark.benchmark(timer=lambda: sum(reported))
@pytest.mark.parametrize("name", BESIDE_CAMB)
def test_beside_camb(benchmark, name):
    *workloads, target = BESIDE_CAMB[name]
    seconds = in_turns(benchmark, name, [("ours", each, "one thread") for each in workloads])
    benchmark.extra_info.update(beside_camb=name, seconds=seconds, target=f"at least {target}")
    assert all(seconds)


@pytest.mark.benchmark(timer=lambda: sum(reported))
@pytest.mark.parametrize("name", RATIOS)
def test_ratio(benchmark, name):
    *calls, target = RATIOS[name]
    seconds = in_turns(benchmark, name, calls)
    benchmark.extra_info.update(ratio=name, seconds=seconds, target=target)
    assert all(seconds)


def test_memory_of_a_million_cosmologies(benchmark):
    command = peers.command("ours", WORKER, "million")
    output = benchmark.pedantic(subprocess.check_output, [command], rounds=1)
    benchmark.extra_info["megabytes_beyond_output"] = megabytes = float(output)
    assert megabytes > 0
