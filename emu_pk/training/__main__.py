"""Train weights from the stored solves. Interrupt it at will: a second run resumes."""

import argparse
import logging
import sys
from pathlib import Path

import jax

from emu_pk.linear.model import Weights
from emu_pk.linear.weights import save_weights
from emu_pk.reference.folders import SUITE_SOLVES, TRAINING_SOLVES
from emu_pk.reference.generate import missing
from emu_pk.reference.store import Store
from emu_pk.reference.training_design import TrainingDesign
from emu_pk.training.budget import budget_requests, error_budget
from emu_pk.training.distil import Schedule, distil
from emu_pk.training.drag import fit_drag
from emu_pk.training.examples import BLANK_LESSONS, make_lessons
from emu_pk.training.progress import Progress
from emu_pk.training.regressions import finishing_table, growth_table, shape_table
from emu_pk.training.sampling import draw_cosmologies
from emu_pk.training.scan import scan
from emu_pk.training.target import AXES, DOMAIN, FEATURES
from emu_pk.training.teacher import BLANK_TEACHER, fit_teacher

log = logging.getLogger("emu_pk.training")

EXAMPLES = 65_536
SCANNED = 16_384
DRAG_COSMOLOGIES = 240
EXAMPLE_SEED = 1100
SCHEDULES = {
    "shape": Schedule(widths=(64, 64, 64), steps=2_400_000, batch=256, rate=3e-3),
    "growth": Schedule(widths=(96, 96, 96), steps=2_400_000, batch=384, rate=3e-3),
    "finishing": Schedule(widths=(96, 96, 96), steps=250_000, batch=384, rate=1e-4),
}


def _scaled(count: int, effort: float, least: int) -> int:
    return max(round(count * min(effort, 1)), least)


def train(
    store: Store, design: TrainingDesign, output: Path, work: Path, seed: int, effort: float
) -> None:
    drag = fit_drag(_scaled(DRAG_COSMOLOGIES, effort, 60))  # first, since it alone runs CLASS
    requests = design.requests()
    stage = Progress(work).then("teacher", [request.key for request in requests])
    teacher = jax.device_put(stage.load_or_make(BLANK_TEACHER, lambda: fit_teacher(store, design)))

    count = _scaled(EXAMPLES, effort, 1024)
    stage = stage.then("examples", count)
    log.info("labelling %d cosmologies with the teacher", count)
    lessons = stage.load_or_make(
        BLANK_LESSONS,
        lambda: make_lessons(teacher, draw_cosmologies(count, EXAMPLE_SEED), EXAMPLE_SEED),
    )

    schedules = {
        name: schedule._replace(steps=max(int(round(schedule.steps * effort, -2)), 100))
        for name, schedule in SCHEDULES.items()
    }
    shape = [(shape_table(lessons), schedules["shape"])]
    table = growth_table(lessons)
    growth = [
        (table, schedules["growth"]),
        (finishing_table(table, lessons), schedules["finishing"]),
    ]
    weights = Weights(
        distil(shape, seed, stage._replace(stage="shape")),
        distil(growth, seed, stage._replace(stage="growth")),
        drag,
        DOMAIN,
        AXES,
        FEATURES,
    )
    budget = error_budget(Store(SUITE_SOLVES), teacher, weights)
    scanned = scan(teacher, weights, _scaled(SCANNED, effort, 256))
    provenance = {
        "solves": len(requests),
        "cosmologies": {name: family.bands[0].size for name, family in design._asdict().items()},
        "examples": count,
        "seed": seed,
        "schedules": {name: schedule._asdict() for name, schedule in schedules.items()},
        "development_cosmologies": len(budget_requests()),
        "error_budget": budget,
        "scan": scanned,
    }
    save_weights(output, weights, provenance)
    for step, (median, largest) in budget.items():
        log.info("development split, %-14s median %g %%, max %g %%", step + ":", median, largest)
    for region, found in scanned.items():
        log.info("scan, %s: worst of %d is %g %% from the teacher, at %s", region, *found.values())
    log.info("Compare candidates with: pytest accuracy_tests --development --weights %s", output)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m emu_pk.training", description=__doc__)
    parser.add_argument("--store", type=Path, default=TRAINING_SOLVES, help="the training solves")
    parser.add_argument("--output", type=Path, default=Path("build/weights.npz"))
    parser.add_argument(
        "--work", type=Path, default=Path("build/training"),
        help="where progress is saved; empty it after changing the training code",
    )  # fmt: skip
    parser.add_argument("--seed", type=int, default=0, help="of the networks' start and batches")
    parser.add_argument("--effort", type=float, default=1.0, help="scales the number of steps")
    options = parser.parse_args(arguments)
    if not 0 < options.effort <= 100:
        parser.error("--effort must be above 0 and at most 100.")

    store, design = Store(options.store), TrainingDesign()
    if absent := missing(store, design.requests()) + missing(
        Store(SUITE_SOLVES), budget_requests()
    ):
        sys.exit(
            f"{len(absent)} solves are missing from {store.folder} or {SUITE_SOLVES}, or damaged. "
            "Run `python -m emu_pk.reference training`, and the same with `development`."
        )
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    with jax.enable_x64(True):
        train(store, design, options.output, options.work, options.seed, options.effort)


if __name__ == "__main__":
    main()
