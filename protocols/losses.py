"""Loss functions λ(prediction, outcome), each with the spaces that it is defined on."""

import math
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from protocols.asking import asks
from protocols.errors import ArenaError, between, ends, shown, suggestion, whole
from protocols.numerics.marks import compiled
from protocols.numerics.vectors import Array, dot
from protocols.spaces import Choice, Interval, Simplex, Space


class Loss:
    __slots__ = ()
    name: str
    predictions: Space
    outcomes: Space
    #: Convex in the prediction, so that averaging advice loses no more than the average loss.
    convex = True

    def __call__(self, prediction: Any, outcome: Any) -> float:
        raise NotImplementedError

    @property
    def range(self) -> tuple[float, float]:
        """The least and the greatest loss."""
        raise NotImplementedError


@attrs.frozen
class _OnInterval(Loss):
    low: float = 0.0
    high: float = 1.0

    @property
    def predictions(self) -> Space:  # type: ignore[override]
        return Interval(self.low, self.high)

    outcomes = predictions

    @property
    def range(self) -> tuple[float, float]:
        return 0.0, max(self(self.low, self.high), self(self.high, self.low))


@compiled
@attrs.frozen
class SquareLoss(_OnInterval):
    name = "square"

    def __call__(self, prediction: float, outcome: float) -> float:
        return (outcome - prediction) * (outcome - prediction)


@compiled
@attrs.frozen
class AbsoluteLoss(_OnInterval):
    name = "absolute"

    def __call__(self, prediction: float, outcome: float) -> float:
        return abs(outcome - prediction)


@compiled
@attrs.frozen
class PinballLoss(_OnInterval):
    quantile: float = 0.5
    name = "pinball"

    def __call__(self, prediction: float, outcome: float) -> float:
        error = outcome - prediction
        return max(self.quantile * error, (self.quantile - 1) * error)


@compiled
@attrs.frozen
class ZeroOneLoss(Loss):
    options: int = 2
    name = "zero-one"
    convex = False
    range = (0.0, 1.0)

    def __call__(self, prediction: int, outcome: int) -> float:
        return 1.0 if prediction != outcome else 0.0

    @property
    def outcomes(self) -> Space:  # type: ignore[override]
        return Choice(self.options)

    predictions = outcomes


@attrs.frozen
class _OnDistributions(Loss):
    options: int = 2

    @property
    def predictions(self) -> Space:  # type: ignore[override]
        return Simplex(self.options)

    @property
    def outcomes(self) -> Space:  # type: ignore[override]
        return Choice(self.options)


@compiled
@attrs.frozen
class BrierLoss(_OnDistributions):
    name = "brier"
    range = (0.0, 2.0)

    def __call__(self, prediction: Array, outcome: int) -> float:
        total = 0.0
        for option in range(self.options):
            total += (prediction[option] - (option == outcome)) ** 2
        return total


@compiled
@attrs.frozen
class LogLoss(_OnDistributions):
    """−(1/κ) ln of the probability given to the outcome."""

    kappa: float = 1.0
    name = "log"
    range = (0.0, math.inf)

    def __call__(self, prediction: Array, outcome: int) -> float:
        return surprise(prediction[outcome]) / self.kappa


@compiled
@attrs.frozen
class BinaryLogLoss(LogLoss):
    """The log loss on two outcomes, where a prediction is the probability of 1."""

    predictions = Interval()

    def __call__(self, prediction: Any, outcome: int) -> float:
        return surprise(prediction if outcome == 1 else 1 - prediction) / self.kappa


@compiled
def surprise(probability: float) -> float:
    return 0.0 - math.log(probability) if probability > 0 else np.inf


@compiled
def mixed_loss(weights: Array, losses: Array) -> float:
    """p·ℓ: the loss of spreading oneself over the experts."""
    return dot(weights, losses)


@compiled
def chosen_loss(choice: int, losses: Array) -> float:
    """The loss of the one expert followed."""
    return losses[choice]


@compiled
@attrs.frozen
class ExpertLosses:
    """Each expert's loss: λ(advice_i, outcome)."""

    loss: Callable[[Any, Any], float]

    def __call__(self, advice: Array, outcome: Any, out: Array) -> None:
        for i in range(len(advice)):
            out[i] = self.loss(advice[i], outcome)


def _pinball(range: tuple[float, float] = (0.0, 1.0), quantile: float = 0.5) -> Loss:
    return PinballLoss(*range, quantile)


def _log(outcomes: int = 2, kappa: float = 1.0) -> Loss:
    return (BinaryLogLoss if outcomes == 2 else LogLoss)(outcomes, kappa)


_BY_NAME: dict[str, Callable[..., Loss]] = {
    "square": lambda range=(0.0, 1.0): SquareLoss(*range),
    "absolute": lambda range=(0.0, 1.0): AbsoluteLoss(*range),
    "pinball": _pinball,
    "zero-one": lambda outcomes=2: ZeroOneLoss(outcomes),
    "brier": lambda outcomes=2: BrierLoss(outcomes),
    "log": _log,
}
_CHECKS: dict[str, Callable[[Any], Any]] = {
    "range": lambda value: ends("range", value),
    "outcomes": lambda value: whole("outcomes", value, 2, 4096),
    "quantile": lambda value: between("quantile", value, 0, 1),
    "kappa": lambda value: between("kappa", value),
}


def named_loss(loss: str | Loss, **settings: Any) -> Loss:
    """The loss of that name. A setting that it has no use for is refused, not dropped."""
    given = {key: _CHECKS[key](value) for key, value in settings.items() if value is not None}
    if isinstance(loss, Loss):
        make: Callable[..., Loss] = lambda: loss  # noqa: E731
    elif isinstance(loss, str) and (name := loss.lower().replace("_", "-")) in _BY_NAME:
        make = _BY_NAME[name]
    else:
        raise ArenaError(f"There is no loss {shown(loss)}. {suggestion(str(loss), _BY_NAME)}")
    for key in given.keys() - asks(make).keys():
        takes = " and ".join(asks(make)) or "no setting"
        raise ArenaError(f"The {getattr(loss, 'name', loss)} loss takes {takes}. Remove {key}=.")
    return make(**given)
