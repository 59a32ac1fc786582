from collections.abc import Callable
from functools import partial

from protocols.comparators.best_expert import BestExpert
from protocols.errors import whole
from protocols.losses import ExpertLosses
from protocols.named_losses import named_loss
from protocols.spaces import Losses
from protocols.spec import Derived, Move, Protocol, Score


def expert_advice(
    experts: int,
    loss: str | Callable[..., float] = "square",
    *,
    range: tuple[float, float] | None = None,
    outcomes: int | None = None,
    quantile: float | None = None,
    kappa: float | None = None,
) -> Protocol:
    """Predict an outcome after hearing the experts' advice.

    Outcomes lie in `range`, by default [0, 1]. Under the zero-one, log and Brier losses they
    are instead the integers below `outcomes`, by default 2. A function of (prediction, outcome)
    is a loss for predictions in [0, 1] and outcomes 0 and 1.
    """
    experts = whole("experts", experts)
    scored = named_loss(loss, range=range, outcomes=outcomes, quantile=quantile, kappa=kappa)
    return Protocol(
        "expert-advice",
        moves=[
            Move("experts", "advice", scored.predictions.times(experts)),
            Move("statistician", "prediction", scored.predictions),
            Move("nature", "outcome", scored.outcomes),
        ],
        derived=[Derived("losses", ExpertLosses(scored), Losses(*scored.range, experts))],
        scores=[Score("statistician", scored, BestExpert())],
        parameters={"experts": experts, "loss": scored},
        resized=partial(expert_advice, loss=scored),
    )
