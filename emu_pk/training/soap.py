"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of each matrix's Shampoo preconditioner."""

from typing import NamedTuple

import jax.numpy as jnp

from emu_pk._arrays import Array

_MOMENTUM = 0.95
_VARIANCE = 0.99
_COVARIANCE = 0.995


class Soap(NamedTuple):
    """The state for one matrix. `momentum` and `variance` are in the rotated basis."""

    left: Array
    right: Array
    left_basis: Array
    right_basis: Array
    momentum: Array
    variance: Array

    @classmethod
    def start(cls, matrix: Array) -> Soap:
        left, right = (jnp.eye(size, dtype=matrix.dtype) for size in matrix.shape)
        return cls(0 * left, 0 * right, left, right, 0 * matrix, 0 * matrix)

    def observe(self, gradient: Array) -> Soap:
        rotated = self.left_basis.T @ gradient @ self.right_basis
        return self._replace(
            left=_COVARIANCE * self.left + gradient @ gradient.T,
            right=_COVARIANCE * self.right + gradient.T @ gradient,
            momentum=_MOMENTUM * self.momentum + (1 - _MOMENTUM) * rotated,
            variance=_VARIANCE * self.variance + (1 - _VARIANCE) * rotated**2,
        )

    def direction(self) -> Array:
        step = self.momentum / jnp.sqrt(self.variance + 1e-30)
        return self.left_basis @ step @ self.right_basis.T

    def refreshed(self) -> Soap:
        """Move to the current eigenbases. Their eigenvalues span more than float32 can hold."""
        left, right = (
            jnp.linalg.eigh(side.astype(jnp.float64))[1].astype(side.dtype)
            for side in (self.left, self.right)
        )
        turn_left, turn_right = left.T @ self.left_basis, self.right_basis.T @ right
        return self._replace(
            left_basis=left,
            right_basis=right,
            momentum=turn_left @ self.momentum @ turn_right,
            variance=turn_left**2 @ self.variance @ turn_right**2,
        )
