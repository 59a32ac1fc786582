import math
from typing import Any

import attrs

from players.requirements import code_lengths, prior_weights
from players.theorems import Theorem, against_each_expert
from players.wrappers import wrapped
from protocols.errors import between
from protocols.fields import setting, state
from protocols.losses import mixed_loss
from protocols.numerics.marks import compiled
from protocols.numerics.standings import Standings
from protocols.numerics.vectors import Array
from protocols.spec import Protocol


@compiled
@attrs.define
class Hedge:
    """Weights expert i by π_i exp(−η L_i) (Freund and Schapire 1997).

    By default η = √(8 ln N / T)/B, for losses in a range of width B, and 1 if they are unbounded.
    """

    eta: Any = setting(None, between)
    prior: Any = setting(None, prior_weights)
    standings: Standings = state()

    def start(self, game: Protocol, seat: str, rounds: int) -> Any:
        if wrapper := wrapped(self, "weights", game, seat):
            return wrapper
        if self.eta is None:
            tuned = (
                math.sqrt(8 * math.log(game.experts) / rounds) / game.space("losses", seat).width
            )
            self.eta = tuned or 1.0
        # A prior acts as a head start.
        lengths = code_lengths(self.prior, game.experts)
        self.standings = Standings.starting_at((lengths - lengths.min()) / self.eta)

    def weights(self) -> Array:
        return self.standings.softmin(self.eta)

    def update(self, losses: Array) -> None:
        self.standings.add(losses)

    def theorems(self, game: Protocol, seat: str) -> list[Theorem]:
        eta, width = self.eta, game.space("losses", seat).width
        theorem = against_each_expert(
            "R_t ≤ ln N/η + ηB²t/8",
            "V'yugin, Theorem 4.6",
            lambda t, length: length / eta + (eta * width) * width / 8 * t,
            self.prior,
            game.experts,
        )
        return [
            theorem.about(game, seat, mixed_loss).unless(
                width == math.inf, "the losses are unbounded"
            )
        ]
