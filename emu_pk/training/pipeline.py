"""The stages from solves to networks. Each keeps its result in the work folder, so runs once."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np

from emu_pk.linear.network import Network
from emu_pk.reference.camb_batches import CAMB_SOLVES, camb_solves
from emu_pk.reference.sampling import CORNERS, EVERYWHERE, FIDUCIALS, USUAL, draw
from emu_pk.reference.shards import SUFFIX
from emu_pk.reference.store import Store
from emu_pk.reference.training_design import teaching_solves
from emu_pk.training import light_state
from emu_pk.training.examples import BLANK_LESSONS, Lessons, make_lessons
from emu_pk.training.fitting import Schedule, fit
from emu_pk.training.importance import repeats
from emu_pk.training.progress import Progress
from emu_pk.training.regressions import TABLES
from emu_pk.training.residuals import camb_tables, class_table
from emu_pk.training.teacher import Teacher

# For each part of the lessons: its strata, and the shares with optional parameters and on walls.
_PARTS = [(EVERYWHERE, 0.3, 0.25)] * 8 + [(USUAL, 0.1, 0.2), (CORNERS, 0.15, 0.6)]
_PARTS += [(FIDUCIALS, 0.08, 0.2)] * 2
LESSON_PARTS, _EXAMPLES_IN_A_PART, _EXAMPLE_SEED = len(_PARTS), 8192, 1100
TEACHER_SCHEDULES = {
    "shape": Schedule((128,) * 3, steps=160_000, batch=256, decay=1e-3),
    "change": Schedule((128,) * 3, steps=110_000, batch=256, decay=1e-3),
    "wiggle": Schedule((32,) * 2, steps=30_000, batch=256, rate=1e-3, decay=1e-2),
    "difference": Schedule((112,) * 3, steps=90_000, batch=256, rate=2e-3, decay=1e-3),
}
FROM_CAMB = ("change", "shape")
SCHEDULES = {
    "growth": Schedule((128,) * 3, steps=1_400_000, batch=256),
    "shape": Schedule((96,) * 3, steps=1_200_000, batch=256),
    "early": Schedule((96,) * 3, steps=700_000, batch=256),
}
FINISHING = {
    "growth": SCHEDULES["growth"]._replace(steps=420_000, rate=3e-4),
    "shape": SCHEDULES["shape"]._replace(steps=300_000, rate=3e-4),
}
# Of a student's schedule, since the last steps are too small to be worth their time.
_SHARE, _SHARE_BEFORE_FINISHING = 0.8, 0.7


def on_core(index: int, job: Callable[[], object]) -> None:
    """For a new process. On arrays this small, XLA wastes a second thread."""
    if sys.platform == "linux":
        os.sched_setaffinity(0, {sorted(os.sched_getaffinity(0))[index]})
    with jax.enable_x64(True):
        job()


class Pipeline(NamedTuple):
    store: Path  # CLASS's training solves
    work: Path
    seed: int = 0
    effort: float = 1.0

    def scaled(self, count: int, least: int) -> int:
        return max(round(count * min(self.effort, 1)), least)

    def schedule(self, full: Schedule) -> Schedule:
        return full._replace(steps=max(int(round(full.steps * self.effort, -2)), 100))

    @property
    def camb_count(self) -> int:
        return self.scaled(CAMB_SOLVES, 24)

    @property
    def examples_in_a_part(self) -> int:
        return self.scaled(_EXAMPLES_IN_A_PART, 64)

    def _stage(self, name: str, earlier: Progress, full: Schedule) -> tuple[Progress, Schedule]:
        return earlier.then(name, [self.seed, self.schedule(full)]), self.schedule(full)

    def _after_camb(self) -> Progress:
        return Progress(self.work).then("camb", self.camb_count)

    def _after_teacher(self) -> Progress:
        shards = sorted(path.name for path in self.store.glob(f"*{SUFFIX}"))
        schedules = [self.schedule(full) for full in TEACHER_SCHEDULES.values()]
        return self._after_camb().then("teacher", [self.seed, schedules, shards])

    def _camb_stage(self, name: str) -> tuple[Progress, Schedule]:
        return self._stage(f"teacher-{name}", self._after_camb(), TEACHER_SCHEDULES[name])

    def needs_camb(self) -> bool:
        return not all(self._camb_stage(name)[0].path.exists() for name in FROM_CAMB)

    def from_camb(self, name: str) -> Network:
        stage, schedule = self._camb_stage(name)
        return fit(
            lambda: camb_tables(camb_solves(self.work, self.camb_count, 1))[name],
            schedule, self.seed, stage,
        )  # fmt: skip

    def teacher(self) -> Teacher:
        teacher, store = (
            Teacher(self.from_camb("shape"), self.from_camb("change")),
            Store(self.store),
        )
        for name in ("wiggle", "difference"):
            stage, schedule = self._stage(name, self._after_teacher(), TEACHER_SCHEDULES[name])
            table = partial(class_table, teacher, teaching_solves(store))
            teacher = teacher._replace(**{name: fit(table, schedule, self.seed, stage)})
        return teacher

    def lessons(self, part: int) -> Lessons:
        count, seed = self.examples_in_a_part, _EXAMPLE_SEED + 10 * part
        stage = self._after_teacher().then("lessons", [count, seed])
        shares, options, walls = _PARTS[part]
        rows = partial(draw, count, seed, shares, options=options, walls=walls)
        return stage.load_or_make(
            BLANK_LESSONS, lambda: make_lessons(self.teacher(), rows(), seed, shares is FIDUCIALS)
        )

    def _all_lessons(self) -> Lessons:
        lessons: Lessons = jax.tree.map(
            lambda *parts: np.concatenate(parts), *map(self.lessons, range(LESSON_PARTS))
        )
        return lessons

    def _favoured_lessons(self) -> Lessons:
        lessons = self._all_lessons()
        counts = repeats(lessons.rows)
        favoured: Lessons = jax.tree.map(lambda x: np.repeat(x, counts, axis=0), lessons)
        return favoured

    def networks(self) -> dict[str, Network]:
        found = {name: self.student(name) for name in SCHEDULES}
        earlier = self._after_teacher().then("students", [SCHEDULES, FINISHING, self.effort])
        stage, schedule = self._stage("light-state", earlier, light_state.SCHEDULE)
        count = self.scaled(light_state.COSMOLOGIES, 32)
        growth = light_state.with_light_state(
            self.teacher(), found["growth"], count, schedule, stage
        )
        return found | {"growth": growth}

    def student(self, name: str) -> Network:
        earlier = self._after_teacher().then("lessons", [self.examples_in_a_part, LESSON_PARTS])
        stage, schedule = self._stage(name, earlier, SCHEDULES[name])
        table, share = TABLES[name], _SHARE_BEFORE_FINISHING if name in FINISHING else _SHARE
        network = fit(lambda: table(self._all_lessons()), schedule, self.seed, stage, share=share)
        if name not in FINISHING:
            return network
        stage, schedule = self._stage(f"finishing-{name}", stage, FINISHING[name])
        return fit(
            lambda: table(self._favoured_lessons()), schedule, self.seed, stage, network, _SHARE
        )
