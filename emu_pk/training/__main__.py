"""Train weights from CAMB and the stored CLASS solves. A second run resumes an interrupted one."""

import argparse
import logging
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from queue import Queue

import jax

from emu_pk.linear.model import Weights
from emu_pk.linear.weights import save_weights
from emu_pk.reference.camb_batches import camb_cosmologies, camb_solves
from emu_pk.reference.folders import SUITE_SOLVES, TRAINING_SOLVES
from emu_pk.reference.generate import cores, missing, new_pool
from emu_pk.reference.store import Store
from emu_pk.reference.training_design import class_designs, teaching_solves
from emu_pk.training import light_state
from emu_pk.training.budget import budget_requests, error_budget
from emu_pk.training.pipeline import (
    FINISHING,
    FROM_CAMB,
    LESSON_PARTS,
    SCHEDULES,
    TEACHER_SCHEDULES,
    Pipeline,
    on_core,
)
from emu_pk.training.target import AXES, DOMAIN
from emu_pk.training.teacher import save_teacher

log = logging.getLogger("emu_pk.training")


def _side_by_side(jobs: Sequence[Callable[[], object]], workers: int) -> None:
    """Each in a process of its own, on one core. They leave their results in the work folder."""
    if workers == 1:
        return  # each then runs when its result is first needed
    free: Queue[int] = Queue()
    for index in range(workers):
        free.put(index)

    def run(job: Callable[[], object]) -> None:
        index = free.get()
        with new_pool(1) as pool:
            pool.submit(on_core, index, job).result()
        free.put(index)

    with ThreadPoolExecutor(workers) as threads:
        list(threads.map(run, jobs))


def train(pipeline: Pipeline, output: Path, workers: int) -> None:
    if pipeline.needs_camb():
        camb_solves(pipeline.work, pipeline.camb_count, workers)
    _side_by_side([partial(pipeline.from_camb, name) for name in FROM_CAMB], workers)
    _side_by_side([pipeline.teacher], workers)
    teacher = pipeline.teacher()
    _side_by_side([partial(pipeline.lessons, part) for part in range(LESSON_PARTS)], workers)
    _side_by_side([partial(pipeline.student, name) for name in SCHEDULES], workers)
    weights = Weights(**pipeline.networks(), domain=DOMAIN, axes=AXES)

    budget = error_budget(Store(SUITE_SOLVES), teacher, weights)
    schedules = SCHEDULES | {f"teacher {name}": each for name, each in TEACHER_SCHEDULES.items()}
    schedules |= {f"finishing {name}": each for name, each in FINISHING.items()}
    schedules["light state"] = light_state.SCHEDULE
    camb_count = len(camb_cosmologies(pipeline.camb_count))
    provenance = {
        "solves": {"CAMB": camb_count, "CLASS": len(teaching_solves(Store(pipeline.store)))},
        "examples": LESSON_PARTS * pipeline.examples_in_a_part,
        "seed": pipeline.seed,
        "schedules": {name: pipeline.schedule(each)._asdict() for name, each in schedules.items()},
        "development_cosmologies": len(budget_requests()),
        "error_budget": budget,
    }
    save_weights(output, weights, provenance)
    save_teacher(output.with_name("teacher.npz"), teacher)
    for step, (median, largest) in budget.items():
        log.info("development split, %-22s median %g %%, max %g %%", step + ":", median, largest)
    log.info("Compare candidates with: pytest accuracy_tests --development --weights %s", output)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m emu_pk.training", description=__doc__)
    parser.add_argument(
        "--store", type=Path, default=TRAINING_SOLVES, help="CLASS's training solves"
    )
    parser.add_argument("--output", type=Path, default=Path("build/weights.npz"))
    parser.add_argument(
        "--work", type=Path, default=Path("build/training"),
        help="where progress is saved; empty it after changing the training code",
    )  # fmt: skip
    parser.add_argument("--seed", type=int, default=0, help="of the networks' start and batches")
    parser.add_argument("--effort", type=float, default=1.0, help="scales the solves and steps")
    parser.add_argument("--workers", type=int, default=cores(), help="default: one a core")
    options = parser.parse_args(arguments)
    if not 0 < options.effort <= 100:
        parser.error("--effort must be above 0 and at most 100.")
    if not 1 <= options.workers <= cores():
        parser.error(f"--workers must be from 1 to {cores()}, the number of cores.")

    needed = [request for design in class_designs().values() for request in design]
    if absent := missing(Store(options.store), needed) + missing(
        Store(SUITE_SOLVES), budget_requests()
    ):
        sys.exit(
            f"{len(absent)} solves are missing from {options.store} or {SUITE_SOLVES}, or damaged. "
            "Run `python -m emu_pk.reference training --pack`, and the same with `development`."
        )
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    with jax.enable_x64(True):
        pipeline = Pipeline(options.store, options.work, options.seed, options.effort)
        train(pipeline, options.output, options.workers)


if __name__ == "__main__":
    main()
