import attrs

from players.requirements import require
from players.theorems import Theorem
from protocols.comparators.ridge import BestLinear
from protocols.fields import state
from protocols.losses import SquareLoss
from protocols.numerics.marks import compiled
from protocols.numerics.ridge import RidgeFit
from protocols.numerics.vectors import Array
from protocols.spec import Protocol


@compiled
@attrs.define
class AAR:
    """Ridge regression that counts this round's signal before it predicts (Vovk 2001)."""

    fit: RidgeFit = state()

    def start(self, game: Protocol, seat: str) -> None:
        require(self, game, seat, "regression", loss=SquareLoss, met="penalty" in game.parameters)
        self.fit = RidgeFit.empty(game.features, game.penalty)

    def prediction(self, signal: Array) -> float:
        ridge, leverage = self.fit.predict(signal)
        return ridge / (1 + leverage)

    def update(self, signal: Array, outcome: float) -> None:
        self.fit.learn(signal, outcome)

    def theorems(self, game: Protocol, seat: str) -> Theorem:
        square = game.bound**2
        return Theorem(
            "R_t ≤ Y² ln det(I + K_t/a)",
            lambda log_determinant: square * log_determinant,
            "V'yugin, Theorem 6.3",
        ).about(game, seat, game.loss, BestLinear)
