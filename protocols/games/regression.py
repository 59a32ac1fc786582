import math

from protocols.comparators.ridge import BestLinear
from protocols.errors import between, whole
from protocols.losses import SquareLoss
from protocols.spaces import Interval
from protocols.spec import Move, Protocol, Score

#: Beyond this, squares of signals overflow and would spoil every later round.
LARGEST_SIGNAL = 1e100


def regression(features: int, bound: float = 1.0, penalty: float = 1.0) -> Protocol:
    """Predict an outcome in [−bound, bound] from a signal, competing with all linear rules."""
    features = whole("features", features, most=10_000)
    bound, penalty = between("bound", bound, 0, 1e100), between("penalty", penalty, 1e-100, 1e100)
    loss = SquareLoss(-bound, bound)
    return Protocol(
        "regression",
        moves=[
            Move("nature", "signal", Interval(-LARGEST_SIGNAL, LARGEST_SIGNAL, features)),
            Move("statistician", "prediction", Interval(-math.inf, math.inf)),
            Move("nature", "outcome", loss.outcomes),
        ],
        scores=[Score("statistician", loss, BestLinear())],
        parameters={"features": features, "bound": bound, "penalty": penalty, "loss": loss},
    )
