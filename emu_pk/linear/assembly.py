"""The spectrum from spline coefficients and the closed forms."""

from typing import NamedTuple

from emu_pk._arrays import Array, Real, splines
from emu_pk._arrays.namespace import Namespace
from emu_pk.linear.axes import AcousticSpline, EvenSpline
from emu_pk.linear.closed_form import Scalars, curvature_factor, ln_running


def falloff(u: Array) -> Array:
    """One over a crude transfer function, chosen by trial to keep the shape small for float32."""
    return 1 + u * u / 9


class Wavenumbers(NamedTuple):
    """If `k` has two axes, each redshift has its own row. With many cosmologies, it has one."""

    k: Array  # h/Mpc
    ln_k: Array
    scalars: Scalars
    xp: Namespace
    constant: bool = False  # whether `k` is known when the call compiles

    def _columns(self) -> list[Array]:
        scale, others = self.scalars
        columns = [scale, *(others[..., i] for i in range(others.shape[-1]))]
        return [column[:, None] for column in columns] if others.ndim > 1 else columns

    def _position(self, spline: AcousticSpline) -> Array:
        scale, ln_scale, *_ = self._columns()
        return spline.position(self.k * scale, self.ln_k + ln_scale, self.xp)

    def power(self, spline: AcousticSpline, shape: Array, change: Real = 0.0) -> Array:
        """P by redshift and wavenumber, from the shape and ln P's `change` at each redshift."""
        k, xp, (scale, _, ln_amplitude, n_s, omega_k, *running) = self.k, self.xp, self._columns()
        position = xp.stored(self._position(spline))
        learnt = splines.evaluate(shape, position.ravel() if k.ndim == 2 else position, xp)
        ln_power = xp.stored(learnt).reshape(position.shape) + ln_amplitude + n_s * self.ln_k
        if running:
            ln_power += ln_running(self.ln_k, *running)
        factors = (ln_power, curvature_factor(k, omega_k, xp) ** 2, falloff(k * scale) ** 2)
        ln_power, above, below = factors if k.ndim == 2 else (x[..., None, :] for x in factors)
        # Ending on a division keeps XLA from repeating all of that for each redshift.
        return xp.exp(ln_power) * above / below * xp.exp(change)

    def along_k(self, spline: EvenSpline, rows: Array) -> Array:
        """Each redshift's curve, from its row of coefficients."""
        position = spline.position(self.ln_k)
        if self.k.ndim == 2:
            return splines.evaluate(rows, position, self.xp)
        return splines.evaluate_rows(rows, position, self.constant, self.xp)

    def along_u(self, spline: AcousticSpline, rows: Array) -> Array:
        position = self._position(spline)
        position = position if self.k.ndim == 2 else position[..., None, :]
        shape = (*rows.shape[:-1], position.shape[-1])
        flat = rows.reshape(-1, spline.nodes)
        position = self.xp.broadcast_to(position, shape).reshape(len(flat), shape[-1])
        return splines.evaluate(flat, position, self.xp).reshape(shape)
