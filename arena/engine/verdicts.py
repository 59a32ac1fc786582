"""Checks theorems against a match, one chunk of rounds at a time."""

import enum
import sys
from collections.abc import Callable, Mapping
from typing import Any

import attrs
import numpy as np

from arena.engine.steps import Slot
from players.theorems import Kind, Theorem
from protocols.asking import asks, call_by_name
from protocols.errors import ArenaError, suggestion


class Status(enum.StrEnum):
    HOLDS = "holds"
    VIOLATED = "violated"
    DOES_NOT_APPLY = "does not apply"


@attrs.frozen
class Verdict:
    """What one match says about one theorem."""

    theorem: Theorem = attrs.field(repr=lambda theorem: repr(theorem.statement))
    status: Status
    #: The first round in which it was violated.
    round: int | None = None
    #: Why it does not apply.
    reason: str | None = None
    #: The bound, and the regret or other quantity that it limits, in the last round checked.
    bound: float | None = None
    value: float | None = None
    #: The bound at up to 1,000 rounds, and NaN where it is not stated.
    curve_rounds: np.ndarray | None = attrs.field(default=None, repr=False, eq=False)
    bound_curve: np.ndarray | None = attrs.field(default=None, repr=False, eq=False)
    #: True if a theorem about every round could be checked at the horizon only.
    in_part: bool = False

    @property
    def share(self) -> float | None:
        """The share of the bound that was used."""
        if self.value is None or self.bound is None or self.theorem.lower:
            return None
        return self.value / self.bound if 0 < self.bound < np.inf else None

    @property
    def summary(self) -> str:
        if self.status is Status.VIOLATED:
            return f"violated at round {self.round}"
        if self.in_part:
            return "holds at the horizon, the only round checked"
        return f"{self.status}, because {self.reason}" if self.reason else str(self.status)

    def __str__(self) -> str:
        return f"{self.theorem}: {self.summary}"


class Watch:
    """Follows one theorem through a match."""

    def __init__(self, theorem: Theorem, known: Mapping[str, Slot], rounds: int) -> None:
        """`known` has what the theorem may ask for, but no comparator found in hindsight."""
        known = {**known, **theorem.bindings}
        self.theorem, self._rounds = attrs.evolve(theorem, bindings={}), rounds
        self._at_horizon = theorem.horizon_only or "comparator" not in known
        loss = "mean_loss" if theorem.kind is Kind.MEAN else "loss"
        self._quantity = theorem.quantity or loss.replace("loss", "regret")
        wanted = {} if theorem.unmet else theorem.inputs | {theorem.quantity or "t": False}
        given = ["t", "rounds", "comparator", *theorem.sums]
        for word, optional in wanted.items():
            if not (optional or word in known or word in given):
                hint = suggestion(word, dict.fromkeys([*given, *known]))
                raise ArenaError(f"The theorem '{theorem.statement}' asks for '{word}'. {hint}")
        #: The values that must be recorded for it.
        self.needs = {word: known[word] for word in wanted if word in known}
        self.restart()

    def restart(self) -> None:
        self.followed = 0
        self._reason = self.theorem.unmet[0] if self.theorem.unmet else None
        self._violated: int | None = None
        self._last: tuple[float, float] | None = None
        self._sums: dict[str, Any] = dict.fromkeys(self.theorem.sums, 0.0)
        self._curve: list[np.ndarray] = []

    def follow(self, values: dict[str, Any], marked: np.ndarray) -> None:
        """Check the next rounds. `values` has a row for each, and `marked` selects the curve's."""
        self.followed += len(values["t"])
        if self._reason:
            return
        theorem, t = self.theorem, values["t"]
        values = {**values, "rounds": self._rounds}
        for name, term in theorem.sums.items():
            terms = np.array(self._rows(term, values), dtype=float)
            terms[0] += self._sums[name]
            values[name] = terms.cumsum(axis=0)
            self._sums[name] = values[name][-1].copy()
        bound, value = self._rows(theorem.bound, values), values[self._quantity]
        if bound.shape != t.shape:
            raise ArenaError(f"The bound '{theorem.statement}' must give one number a round.")
        # A comparator that is found in hindsight is known at the horizon only.
        first = len(t) - int(t[-1] == self._rounds) if self._at_horizon else 0
        rows = slice(first, self._assumed_until(values))
        within = value[rows] >= bound[rows] if theorem.lower else value[rows] <= bound[rows]
        if self._violated is None and not within.all():
            size = values[theorem.quantity or "loss"]
            self._judge(first + np.flatnonzero(~within), t, size, value, bound)
        if first < len(t):
            self._last = float(bound[-1]), float(value[-1])
        if len(marked):
            self._curve.append(np.where(marked < first * theorem.horizon_only, np.nan, bound[marked]))

    def verdict(self, marks: np.ndarray) -> Verdict:
        reason = self._reason or (None if self._last else "the horizon has not been reached")
        if self._violated is None and reason:
            return Verdict(self.theorem, Status.DOES_NOT_APPLY, reason=reason)
        status = Status.HOLDS if self._violated is None else Status.VIOLATED
        rounds, curve = (None, None) if self._reason else (marks, np.concatenate(self._curve))
        bound, value = self._last or (None, None)
        in_part = self._at_horizon and not self.theorem.horizon_only
        return Verdict(
            self.theorem, status, self._violated, None, bound, value, rounds, curve, in_part
        )

    def _rows(self, function: Callable[..., Any], values: Mapping[str, Any]) -> np.ndarray:
        who = f"The theorem '{self.theorem.statement}'"
        try:
            result = np.asarray(call_by_name(function, values, who))
        except (TypeError, ValueError):
            given = {word: values[word] for word in asks(function) if word in values}
            if any(np.ndim(value) > 1 for value in given.values()):
                raise
            # Written for one round at a time, with math.sqrt or an `if`.
            result = np.vectorize(function, otypes=[float])(**given)
        return result if result.ndim else np.broadcast_to(result, len(values["t"]))

    def _assumed_until(self, values: Mapping[str, Any]) -> int:
        """How many of these rounds meet the assumptions that depend on the play."""
        end = len(values["t"])
        assumed = {
            text: self._rows(test, values) != 0 for text, test in self.theorem.assumes.items()
        }
        if values["comparator"][-1] == np.inf:
            assumed["the comparator's loss is finite"] = values["comparator"] != np.inf
        for text, met in assumed.items():
            if not met[:end].all():
                end = int(met.argmin())
                self._reason = (
                    f"it assumes that {text}, which fails in round {values['t'][end]:.0f}"
                )
        return end

    def _judge(self, rows: np.ndarray, *columns: np.ndarray) -> None:
        """Decide the rounds that are past the bound. Some bounds are tight, up to rounding."""
        t, loss, regret, bound = (column[rows] for column in columns)
        size = abs(loss) + abs(bound)
        rounding = 1e-11 * size + 4 * sys.float_info.epsilon * t * abs(bound)
        past = ~(np.isfinite(size) & (abs(regret - bound) <= rounding))
        if past.any():
            first = past.argmax()
            if np.isnan(bound[first]):
                raise ArenaError(
                    f"The bound '{self.theorem.statement}' is NaN in round {int(t[first])}. "
                    "Give it a value in every round."
                )
            self._violated = int(t[first])
