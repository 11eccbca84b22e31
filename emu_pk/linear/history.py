"""The growth equation of cold matter on small scales, solved at fixed epochs.

With f = dlnD/dlna and m = a^2 H D^2, a step of Newton's method is one quadrature:
m f <- integral of m (f^2 + 3 Omega / 2) dlna. So the solution is a few products with constant
matrices. Stored weights were trained on these epochs and matrices, so they never change.
"""

import math
from functools import cache

import numpy as np

from emu_pk._arrays import Array, Floats
from emu_pk._arrays.namespace import NUMPY, Namespace

COUNT = 40
_FIRST = 0.1  # the cube root of the first scale factor; the epochs are even in that root
_SPACING = (1 - _FIRST) / (COUNT - 1)
EPOCHS = np.linspace(_FIRST, 1, COUNT) ** 3
_NEWTON_STEPS = 2  # from sqrt(Omega), they leave under 1e-6 unless the expansion stalls
_MATTER_ERA = 2.5  # m goes as a to this power there, and is divided by that


def _quintic_basis(position: Array, xp: Namespace) -> Array:
    distance = xp.abs(position[:, None] - np.arange(-2, COUNT + 2, dtype=position.dtype))
    gaps = (xp.maximum(reach - distance, 0) for reach in (3, 2, 1))
    outer, middle, inner = (gap * (gap**2) ** 2 for gap in gaps)  # NumPy's `** 5` is slow
    return (outer - 6 * middle + 15 * inner) / 120


@cache
def _to_coefficients() -> Floats:
    """Of the quintic spline through the epochs, with no knot at the two nearest each end."""
    jump = [(-1) ** n * math.comb(6, n) for n in range(7)]
    no_knots = [np.pad(jump, (start, COUNT - 3 - start)) for start in (0, 1, COUNT - 4, COUNT - 3)]
    at_epochs = _quintic_basis(np.arange(COUNT, dtype=float), NUMPY)
    return np.linalg.inv(np.vstack([at_epochs, no_knots]))[:, :COUNT]


def interpolation(z: Array, xp: Namespace) -> Array:
    """The matrix that takes values at the epochs to those at `z`."""
    position = (xp.exp(xp.log1p(z) * (-1 / 3)) - _FIRST) * (1 / _SPACING)
    return xp.product(_quintic_basis(position, xp), _to_coefficients())


@cache
def integral(decay: float) -> Floats:
    """Takes y at the epochs to the integral of y(a') (a' / a)^decay dlna', from the first."""
    nodes, weights = np.polynomial.legendre.leggauss(4)
    position = (np.arange(COUNT - 1)[:, None] + (nodes + 1) / 2).ravel()
    root = _FIRST + _SPACING * position
    step = np.tile(weights, COUNT - 1) * 1.5 * _SPACING / root
    kernel = (position[:, None] < np.arange(COUNT)) * (root[:, None] ** 3 / EPOCHS) ** decay
    matrix = (_quintic_basis(position, NUMPY) @ _to_coefficients()).T @ (step[:, None] * kernel)
    if decay:  # before the first epoch, y is taken to be constant
        matrix[0] += (EPOCHS[0] / EPOCHS) ** decay / decay
    return np.where(np.abs(matrix) > 1e-14, matrix, 0)  # or float32 would meet subnormal numbers


def solve_growth(root_fraction: Array, xp: Namespace) -> tuple[Array, Array]:
    """ln(D / a) and f, from the square root of cold matter's share of the total density."""
    rate = root_fraction
    for _ in range(_NEWTON_STEPS):
        weight = xp.exp(2 * xp.product(rate - 1, integral(0))) / root_fraction
        source = weight * (rate * rate + 1.5 * root_fraction * root_fraction)
        rate = xp.product(source, integral(_MATTER_ERA)) / weight
    return xp.product(rate - 1, integral(0)), rate
