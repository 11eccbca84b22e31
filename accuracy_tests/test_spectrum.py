"""P(k, z) against solves of converged CLASS that did not train it.

`emulator` is the model under test and `solve` is CLASS, both for the claim's field. Wavenumbers
are in h/Mpc. The limits are in limits.toml.
"""

from emu_pk.reference import samples
from emu_pk.reference.designs import EARLY_REDSHIFTS
from emu_pk.reference.designs import REDSHIFTS as SCORED
from emu_pk.reference.regions import REGIONS
from emu_pk.validation.claims import claim
from emu_pk.validation.details import each_error, residual_curves
from emu_pk.validation.limits import limit_of
from emu_pk.validation.metrics import largest
from emu_pk.validation.truth import ONE_LEVEL_UP, ONE_LEVEL_UP_IN_BROAD

REPORT_ORDER = 1
HORIZON, MAIN, TAIL = (1e-4, 1e-3), (1e-3, 10), (10, 300)
BANDS = {"horizon": HORIZON, "total": MAIN, "tail": TAIL}
BOTH, BOTH_BACKENDS = ("m", "cb"), ("jax", "numpy")
EVERYWHERE = {"fields": BOTH, "redshifts": SCORED, "floor": ONE_LEVEL_UP}
SOLVED_EARLY = ("light", "extended", "lensing", "broad")
BY_REGION = {"samples": {name: samples.spectra(name) for name in REGIONS}, "on_tables": True}


def departure(emulator, solve, band):
    k = solve.between(*band)
    return largest(emulator.pk(k, solve.z, solve.params) / solve.pk(k) - 1, k)


def departure_at_any_redshift(emulator, solve, band, z=SCORED):
    k = solve.between(*band)
    return largest(emulator.pk(k, z, solve.params) / solve.pk(k, z) - 1, k, z)


@claim(title="Total error", **BY_REGION, **EVERYWHERE, backends=BOTH_BACKENDS,
       each_cosmology=True, details=each_error)  # fmt: skip
def test_total(emulator, solve):
    """The largest departure from CLASS over k from 1e-3 to 10 h/Mpc.

    Limits: the project's targets, tightest where posteriors lie, and far under the 0.4 % by which
    CLASS at its defaults is off.
    """
    return departure(emulator, solve, MAIN)


WORST = {"title": "The worst known cases", "statistics": ["max"], "backends": BOTH_BACKENDS}


@claim(samples={name: samples.found(name) for name in REGIONS}, fields=BOTH, **WORST)
def test_worst_found(emulator, solve):
    """The largest total error among all solves in the region that did not train: those of every
    design, and the finds of searches that climbed towards the error, one of them through 3,000
    solves of CAMB. It is no random sample, and is the figure to quote.

    Limits: what the weights achieve, with a little room. Every new find counts here.
    """
    return departure_at_any_redshift(emulator, solve, MAIN)


@claim(samples={name: samples.known(name) for name in REGIONS}, fields=BOTH, **WORST)
def test_worst_known(emulator, solve):
    """The same without the finds of the search with CAMB, which were chosen against these weights.

    Limits: likewise. This set is the same for any weights, and so compares them.
    """
    return departure_at_any_redshift(emulator, solve, MAIN)


@claim(title="Weak corners", metric="total", samples=samples.pinned(), **EVERYWHERE,
       statistics=["max"], each_cosmology=True)  # fmt: skip
def test_total_in_a_weak_corner(emulator, solve):
    """The total error of the cosmologies in `accuracy_tests/pinned.json`, by their weakness.

    Limits: what the weights achieve, so that a corner once mended cannot slip back.
    """
    return departure(emulator, solve, MAIN)


@claim(title="Amplitude", **BY_REGION, **EVERYWHERE, each_cosmology=True)
def test_amplitude(emulator, solve):
    """The departure at k = 0.05 h/Mpc.

    Limits: under the total's, since surveys measure the amplitude best.
    """
    return departure(emulator, solve, (0.05, 0.05))


@claim(title="Shape", **BY_REGION, **EVERYWHERE, each_cosmology=True)
def test_shape(emulator, solve):
    """The total error once both spectra are divided by their values at 0.05 h/Mpc.

    Limits: near the total's. This is what is left where a free bias absorbs the amplitude.
    """
    k = solve.between(*MAIN)
    ratio = emulator.pk(k, solve.z, solve.params) / solve.pk(k)
    return largest(ratio / ratio[abs(k - 0.05).argmin()] - 1, k)


@claim(title="Acoustic band", **BY_REGION, **EVERYWHERE)
def test_acoustic(emulator, solve):
    """The largest departure from 0.1 to 0.3 h/Mpc.

    Limits: what the weights achieve, with room for a retraining's scatter. A ripple here would
    pass for a shift of the BAO.
    """
    return departure(emulator, solve, (0.1, 0.3))


@claim(title="Tail band", samples={"core": samples.spectra("tail")}, **EVERYWHERE,
       backends=BOTH_BACKENDS, details=residual_curves)  # fmt: skip
def test_tail(emulator, solve):
    """The largest departure from 10 to 300 h/Mpc, on a smaller design, since such modes are dear.

    Limits: like the total's, since sigma at small radii reads these wavenumbers.
    """
    return departure(emulator, solve, TAIL)


@claim(title="Early times", samples={name: samples.spectra(name) for name in SOLVED_EARLY},
       fields=BOTH, backends=BOTH_BACKENDS, floor=ONE_LEVEL_UP_IN_BROAD)  # fmt: skip
def test_early(emulator, solve):
    """The total error at the worst of nine redshifts from 5.3 to 200.

    Limits: looser than the total's, since such redshifts only start simulations and integrals.
    """
    return departure_at_any_redshift(emulator, solve, MAIN, EARLY_REDSHIFTS)


@claim(title="Tail band at all times", metric="tail", fields=BOTH, backends=BOTH_BACKENDS,
       samples={"extended": samples.spectra("extended_tail")})  # fmt: skip
def test_tail_at_any_redshift(emulator, solve):
    """The largest departure from 10 to 300 h/Mpc, at the worst redshift from 0 to 200.

    Limits: looser than core's, since the gas's pressure there depends on its whole history.
    """
    return departure_at_any_redshift(emulator, solve, TAIL, SCORED + EARLY_REDSHIFTS)


@claim(title="Horizon band", **BY_REGION, **EVERYWHERE, backends=BOTH_BACKENDS)
def test_horizon(emulator, solve):
    """The largest departure from the first mode to 1e-3 h/Mpc.

    Limits: looser than the total's, since cosmic variance there is tens of per cent.
    """
    return departure(emulator, solve, HORIZON)


def loosest_of_its_parts(claim, band):
    return max(
        limit_of(claim._replace(metric=name, sample="core" if name == "tail" else claim.sample))
        for name, (low, high) in BANDS.items()
        if band[0] < high and low < band[1]
    )


@claim(title="Your band", **BY_REGION, **EVERYWHERE, limit_in_band=loosest_of_its_parts)
def test_band(emulator, solve):
    """The largest departure within `--k-range`.

    Limits: the loosest of the horizon, total and tail bands that it overlaps.
    """
    return departure(emulator, solve, solve.band)
