"""Filling a store, on this machine's cores or on a Dask cluster."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool

from tqdm import tqdm

from emu_pk.reference.camb_nonlinear import NonlinearRequest
from emu_pk.reference.request import Request
from emu_pk.reference.solver import Solve, SolveFailed, require_classy, solve
from emu_pk.reference.store import Store

Outcome = tuple[Request, Solve | SolveFailed]
_KILLED = "it killed the process that was solving it, by a crash or by running out of memory"
_PR_SET_PDEATHSIG = 1


def _attempt(request: Request) -> Outcome:
    try:
        return request, request.solved() if isinstance(request, NonlinearRequest) else solve(
            request
        )
    except SolveFailed as error:
        return request, error


def _end_with_parent() -> None:
    """Or a killed run would leave its workers behind."""
    if sys.platform == "linux":  # at once: a thread must wait until CLASS lets go of the GIL
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def new_pool(workers: int) -> ProcessPoolExecutor:
    # Forking a process that has started JAX's threads can deadlock.
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _end_with_parent)


def _on_this_machine(requests: Sequence[Request], workers: int | None) -> Iterator[Outcome]:
    require_classy()
    waiting, suspects = deque(requests), set[str]()
    # Pools of one, so that a crash is pinned on one solve and costs no other.
    idle = [new_pool(1) for _ in range(min(workers or cores(), len(requests)))]
    running: dict[Future[Outcome], tuple[ProcessPoolExecutor, Request]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                worker, request = idle.pop(), waiting.popleft()
                running[worker.submit(_attempt, request)] = worker, request
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, request = running.pop(future)
                crashed = isinstance(future.exception(), BrokenProcessPool)
                idle.append(new_pool(1) if crashed else worker)
                if not crashed:
                    yield future.result()
                elif request.key in suspects:
                    yield request, SolveFailed(_KILLED)
                else:  # something else may have killed it
                    suspects.add(request.key)
                    waiting.append(request)
    finally:
        for worker in (*idle, *(worker for worker, _ in running.values())):
            worker.shutdown()


def _on_cluster(requests: Sequence[Request], scheduler: str) -> Iterator[Outcome]:
    from dask import distributed

    # Results come back to be written here, so the workers need no shared disk.
    with distributed.Client(scheduler, set_as_default=False) as client:
        by_key, suspects = {f"solve-{request.key}": request for request in requests}, []
        futures = client.map(_attempt, list(by_key.values()), key=list(by_key))
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except distributed.KilledWorker:
                suspects.append(by_key[future.key])
            future.release()
        # Dask blames every task that a dead worker held, so each is tried again on its own.
        for request in suspects:
            try:
                yield client.submit(_attempt, request, key=f"alone-{request.key}").result()
            except distributed.KilledWorker:
                yield request, SolveFailed(_KILLED)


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
    if workers is not None and workers < 1:
        raise ValueError(f"workers must be at least 1, but is {workers}.")
    wanted = missing(store, requests)
    if not wanted:
        return []
    outcomes = _on_cluster(wanted, scheduler) if scheduler else _on_this_machine(wanted, workers)
    failed = []
    for request, outcome in tqdm(outcomes, total=len(wanted), unit="solve", smoothing=0.02):
        if isinstance(outcome, SolveFailed):
            store.record_failure(request, str(outcome))
            tqdm.write(f"The solver failed on {request.params}: {outcome}")
            failed.append(request)
        else:
            store.save(request, outcome)
    return failed
