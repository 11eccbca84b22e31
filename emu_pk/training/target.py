"""What new weights are trained for. They carry these values, so changing one harms no old file."""

from emu_pk.cosmology.domain import TRAINING_DOMAIN as DOMAIN
from emu_pk.linear.axes import AcousticAxis, AcousticSpline, Axes, EvenSpline

# The densities of nodes were chosen by trial; the budget's "interpolation" is what they cost.
AXES = Axes(
    shape=AcousticSpline(AcousticAxis(3.3, 0.0, 2.2, 60.0), nodes=192, origin=19.9),
    growth=EvenSpline(64, DOMAIN.k),  # with 48, dark energy's ringing near w0 = 0 is aliased
    early=AcousticSpline(AcousticAxis(2.5, 2.4, 1.1, 52.0), nodes=128, origin=38.5),
    handover=(6.0, 7.5),
)
