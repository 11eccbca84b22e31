"""A process in one contestant's own environment, which times calls on request."""

import json
import os
import resource
import sys
import time
from functools import cache
from pathlib import Path

CONTESTANT, MODE = sys.argv[1:]
if MODE == "one thread":  # before any library counts the cores
    os.environ["OMP_NUM_THREADS"] = "1"
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
sys.path.insert(0, str(Path(__file__).parent))
if CONTESTANT == "ours":
    sys.path.insert(0, str(Path(__file__).parents[1]))

import jax  # noqa: E402
from pipelines import PIPELINES  # noqa: E402
from workloads import LOOP, VECTOR, WORKLOADS, K, emulator, one, pk, pk_nonlinear, rows  # noqa: E402


@cache
def warmed_up(name):
    pk(), pk_nonlinear()  # built outside any trace
    call = (WORKLOADS | PIPELINES)[name]()
    jax.block_until_ready(call())
    return call


def seconds_per_call(name, duration):
    """The mean over a run of calls, each waited for."""
    call, count = warmed_up(name), 0
    start = time.perf_counter()
    while (elapsed := time.perf_counter() - start) < duration:
        jax.block_until_ready(call())
        count += 1
    return elapsed / count / (LOOP if name.startswith("lax.map") else 1)


if __name__ == "__main__":
    if MODE == "float64":
        jax.config.update("jax_enable_x64", True)
    if MODE == "first-spectrum":
        jax.block_until_ready(one(VECTOR))
    elif MODE == "million":
        output = emulator().pk_batch(K, 0.5, rows(10**6))
        print((1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - output.nbytes) / 1e6)
    else:
        for line in sys.stdin:
            print(json.dumps(seconds_per_call(*json.loads(line))), flush=True)
