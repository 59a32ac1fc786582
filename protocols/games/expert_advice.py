from protocols.comparators.best_expert import BestExpert
from protocols.errors import whole
from protocols.losses import ExpertLosses, Loss, named_loss
from protocols.spaces import Losses
from protocols.spec import Derived, Move, Protocol, Score


def expert_advice(
    experts: int,
    loss: str | Loss = "square",
    *,
    range: tuple[float, float] | None = None,
    outcomes: int | None = None,
    quantile: float | None = None,
    kappa: float | None = None,
) -> Protocol:
    """Predict an outcome after hearing the experts' advice.

    Outcomes lie in `range`, by default [0, 1]. Under the zero-one, log and Brier losses they
    are instead the integers below `outcomes`, by default 2.
    """
    experts = whole("experts", experts)
    loss = named_loss(loss, range=range, outcomes=outcomes, quantile=quantile, kappa=kappa)
    return Protocol(
        "expert-advice",
        moves=[
            Move("experts", "advice", loss.predictions.times(experts)),
            Move("statistician", "prediction", loss.predictions),
            Move("nature", "outcome", loss.outcomes),
        ],
        derived=[Derived("losses", ExpertLosses(loss), Losses(*loss.range, experts))],
        scores=[Score("statistician", loss, BestExpert())],
        parameters={"experts": experts, "loss": loss},
    )
