"""Recursive ridge regression, in O(n²) a round."""

import attrs
import numpy as np

from protocols.numerics.marks import compiled, primitive
from protocols.numerics.vectors import Array


@compiled
@attrs.define
class RidgeFit:
    """Holds A = aI + Σ xxᵀ as UᵀDU, with U unit upper triangular, and updates it by rotations.

    Updating A⁻¹ instead would square the condition number. The rotations are Gentleman's,
    which need no square root. A feature beyond the end of the signal is an intercept.
    """

    #: U above its diagonal, and then the column Uθ, for the ridge solution θ.
    upper: Array
    inverse_diagonal: Array
    row: Array

    @classmethod
    def empty(cls, features: int, penalty: float) -> "RidgeFit":
        upper = np.zeros((features, features + 1))
        return cls(upper, np.full(features, 1 / penalty), np.zeros(features + 1))

    def predict(self, signal: Array) -> tuple[float, float]:
        """The ridge prediction θ·x, and the leverage d = xᵀA⁻¹x."""
        error, leverage = _sweep(signal, 0.0, self.upper, self.inverse_diagonal, self.row, False)
        return 0.0 - error, leverage

    def learn(self, signal: Array, outcome: float) -> tuple[float, float]:
        """Take in one round. Return the error y − θ·x and the leverage, as they were before it."""
        return _sweep(signal, outcome, self.upper, self.inverse_diagonal, self.row, True)


@primitive
def _sweep(
    signal: Array, outcome: float, upper: Array, inverse_diagonal: Array, row: Array, learn: bool
) -> tuple[float, float]:
    """Eliminates the row (x, y) against U, rotating it into U if `learn`."""
    n = len(inverse_diagonal)
    for i in range(n):
        row[i] = signal[i] if i < len(signal) else 1.0
    row[n], leverage = outcome, 0.0
    for i in range(n):
        pivot, before = row[i], 1.0 + leverage
        scaled = pivot * inverse_diagonal[i]
        leverage += pivot * scaled
        shrink = 1.0 / (1.0 + leverage)
        cosine, sine = before * shrink, scaled * shrink
        if learn:
            inverse_diagonal[i] *= cosine
        for j in range(np.uint64(i + 1), np.uint64(n + 1)):  # unsigned, or indexing blocks SIMD
            old = upper[i, j]
            if learn:
                upper[i, j] = cosine * old + sine * row[j]
            row[j] -= pivot * old
    return row[n], leverage
