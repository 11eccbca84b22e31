"""Filling a store, on this machine's cores or on a Dask cluster."""

import multiprocessing
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed

from tqdm import tqdm

from emu_pk.reference.request import Request
from emu_pk.reference.solver import Solve, SolveFailed, require_classy, solve
from emu_pk.reference.store import Store

Outcome = tuple[Request, Solve | SolveFailed]


def _attempt(request: Request) -> Outcome:
    try:
        return request, solve(request)
    except SolveFailed as error:
        return request, error


def _on_this_machine(requests: Sequence[Request], workers: int | None) -> Iterator[Outcome]:
    require_classy()
    if workers is None and hasattr(os, "sched_getaffinity"):
        workers = len(os.sched_getaffinity(0))
    # Forking a process that has started JAX's threads can deadlock.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        for future in as_completed([pool.submit(_attempt, request) for request in requests]):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _on_cluster(requests: Sequence[Request], scheduler: str) -> Iterator[Outcome]:
    from dask import distributed

    # Results come back to be written here, so the workers need no shared disk.
    with distributed.Client(scheduler, set_as_default=False) as client:
        keys = [f"solve-{request.key}" for request in requests]
        futures = client.map(_attempt, requests, key=keys)
        for future in distributed.as_completed(futures, loop=client.loop):
            yield future.result()
            future.release()


def missing(store: Store, requests: Iterable[Request]) -> list[Request]:
    """The distinct requests that have no intact solve."""
    distinct = {request.key: request for request in requests}
    return [request for request in distinct.values() if not store.has(request)]


def generate(
    store: Store,
    requests: Iterable[Request],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> list[Request]:
    """Solve what is missing or damaged, saving each solve as it ends. Returns the failures."""
    wanted = missing(store, requests)
    if not wanted:
        return []
    outcomes = _on_cluster(wanted, scheduler) if scheduler else _on_this_machine(wanted, workers)
    failed = []
    for request, outcome in tqdm(outcomes, total=len(wanted), unit="solve", smoothing=0.02):
        if isinstance(outcome, SolveFailed):
            store.record_failure(request, str(outcome))
            tqdm.write(f"CLASS failed on {request.params}: {outcome}")
            failed.append(request)
        else:
            store.save(request, outcome)
    return failed
