import math
from typing import ClassVar

import attrs

from protocols.fields import state
from protocols.numerics.marks import compiled
from protocols.numerics.ridge import RidgeFit
from protocols.numerics.total import Total
from protocols.numerics.vectors import Array
from protocols.spec import Protocol


@compiled
@attrs.define(unsafe_hash=True)
class BestLinear:
    """M_t = min_θ Σ (y − θ·x)² + a‖θ‖², by the identity of Zhdanov and Kalnishkan (2010)."""

    name: ClassVar = "the best penalised linear rule"
    statistics: ClassVar = ("log_determinant",)
    fit: RidgeFit = state()
    total: Total = state()
    volume: Total = state()

    def start(self, game: Protocol) -> None:
        self.fit = RidgeFit.empty(game.features, game.penalty)
        self.total, self.volume = Total(), Total()

    def __call__(self, signal: Array, outcome: float) -> float:
        error, leverage = self.fit.learn(signal, outcome)
        self.volume(math.log1p(leverage))
        return self.total(error / (1 + leverage) * error)

    def log_determinant(self) -> float:
        """G_t = ln det(A_t / a)."""
        return self.volume.total
