"""The background against the installed CLASS, in core unless the sample's name says otherwise."""

from emu_pk.reference import samples
from emu_pk.reference.thermal import BACKGROUND_Z, MATTER_Z, background, last_scattering
from emu_pk.validation.claims import claim

REPORT_ORDER = 4
ELSEWHERE = ("survey", "background", "sparse_background")


def quantities(*names):
    designs = {"": "quantities"} | {f"_in_{design}": design for design in ELSEWHERE}
    return claim(
        title="The background", metric="quantity", backends=("jax", "numpy"),
        samples={
            name + suffix: samples.without_solves(design)
            for name in names
            for suffix, design in designs.items()
        },
    )  # fmt: skip


def departure(emulator, solve, truth, *redshifts):
    ours = getattr(emulator, solve.varied)(*redshifts, solve.params)
    return abs(ours / truth(solve.params)[solve.varied] - 1).max()


@quantities("hubble", "comoving_distance", "angular_diameter_distance")
def test_expansion(emulator, solve):
    """At six redshifts from 0.01 to 1100.

    Limits: far under any BAO measurement's error.
    """
    return departure(emulator, solve, background, BACKGROUND_Z)


@quantities("Omega_m")
def test_matter_fraction(emulator, solve):
    """For z up to 5, with the massive neutrinos as CLASS counts them.

    Limits: as for H.
    """
    return departure(emulator, solve, background, MATTER_Z)


@quantities("age", "r_drag")
def test_one_number(emulator, solve):
    """Today's age, and the sound horizon at the drag epoch.

    Limits: as for H, and for `r_drag` under the difference between recombination codes.
    """
    return departure(emulator, solve, background)


@quantities("z_star", "r_star", "theta_star")
def test_last_scattering(emulator, solve):
    """Against CLASS without reionization.

    Limits: those of `r_drag`. In survey, that is a sixth of Planck's error on the angle.
    """
    return departure(emulator, solve, last_scattering)
