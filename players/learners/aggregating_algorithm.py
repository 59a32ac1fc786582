from typing import Any

import attrs

from players.learners import substitutions
from players.learners.hedge import Hedge
from players.requirements import prior_weights, require
from protocols import losses
from protocols.errors import between
from protocols.fields import setting
from protocols.spec import Protocol

_SUBSTITUTIONS: dict[type, type[substitutions.Substitution]] = {
    losses.SquareLoss: substitutions.Square,
    losses.BinaryLogLoss: substitutions.BinaryLog,
    losses.LogLoss: substitutions.Log,
    losses.BrierLoss: substitutions.Brier,
}


@attrs.define
class AggregatingAlgorithm:
    """Mixes the experts by exponential weights, and predicts no worse than the mix (Vovk 1990).

    By default η is the largest rate at which the loss is mixable.
    """

    eta: Any = setting(None, between)
    prior: Any = setting(None, prior_weights)

    def start(self, game: Protocol, seat: str) -> Any:
        kind = _SUBSTITUTIONS.get(type(getattr(game.score_of(seat), "loss", None)))
        wanted = "expert advice under the square, log or Brier loss"
        loss = require(self, game, seat, wanted, met=bool(kind) and "advice" in game.values)
        assert kind is not None
        eta = self.eta or kind.default_rate(loss)
        return kind(Hedge(eta, prior=self.prior), loss, eta)
