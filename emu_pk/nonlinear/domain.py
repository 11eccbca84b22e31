"""What the non-linear spectrum asks of its input, beyond the linear one's domain."""

from collections.abc import Iterator

from emu_pk._arrays import Range, Real, within
from emu_pk._arrays.namespace import Namespace
from emu_pk.cosmology.names import unknown_choice
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.standard import value_of
from emu_pk.cosmology.verdicts import Conditions, Verdict, outside

MODELS = ("hmcode2020", "halofit")
FEEDBACK: Range = (7.3, 8.3)  # log10T_AGN
PRIMORDIAL = {"n_s": (0.6, 1.4), "ln10A_s": (-5.0, 10.0), "alpha_s": (-0.1, 0.1)}
MAX_SIGMA8 = 6.0  # past it, haloes outgrow the models' largest radii
UNSOUND = (
    "This cosmology has no non-linear spectrum at z = {:.7g}: "
    f"sigma8 there is over {MAX_SIGMA8:g}, "
    "or dark energy has so stunted the growth that HMcode's virial density is not positive."
)


def require_model(model: str, has_feedback: bool) -> None:
    if model not in MODELS:
        raise ValueError(unknown_choice(model, MODELS, "model"))
    if has_feedback and model == "halofit":
        raise ValueError('Halofit has no feedback. Leave log10T_AGN out, or use "hmcode2020".')


def _verdict(name: str, value: Real, bounds: Range) -> Verdict:
    return within(value, bounds), lambda: f"{outside(name, value, bounds)}, for a non-linear P."


class NonlinearDomain(Conditions):
    def __init__(self, linear: Conditions, log10T_AGN: Real | None = None) -> None:
        self.linear, self.log10T_AGN = linear, log10T_AGN

    def verdicts(self, p: Parameters, xp: Namespace) -> Iterator[list[Verdict]]:
        yield from self.linear.verdicts(p, xp)
        yield [_verdict(name, value_of(p, name), bounds) for name, bounds in PRIMORDIAL.items()]
        if self.log10T_AGN is not None:
            yield [_verdict("log10T_AGN", self.log10T_AGN, FEEDBACK)]
