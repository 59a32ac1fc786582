"""Calls a theorem's function, whether it is written for one round or for all of them at once."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from protocols.asking import asks
from protocols.numerics.marks import is_built_in

#: What is one number in a round. Everything else that a formula asks for is a history.
Numbers = frozenset[str]
CONSTANTS = {"rounds", "game"}


class Formula:
    """Written for one round, it gets that round's `t` and totals, and the history so far.

    Written for all rounds, it gets a row for each, and returns a row for each. That is much
    faster, so it is used whenever a trial shows that no row depends on later ones.
    """

    def __init__(
        self, function: Callable[..., Any], sample: Mapping[str, Any], numbers: Numbers
    ) -> None:
        self._function, self._numbers = function, numbers
        self.words = [word for word in asks(function) if word in sample]
        self._constant = set(self.words) <= CONSTANTS
        self.at_once, self.per_expert = True, False
        if not is_trusted(function):
            with np.errstate(all="ignore"):
                self._try_on(sample)

    def rows(
        self, values: Mapping[str, Any], only: Iterable[int] | None = None, rest: float = math.inf
    ) -> np.ndarray:
        """A row for each round. If only some are asked for, the others may be `rest`."""
        count = len(values["t"])
        if self.at_once or self._constant:
            result = np.asarray(self._function(**{w: values[w] for w in self.words}), dtype=float)
            whole = result.ndim and not self._constant
            return result if whole else np.broadcast_to(result, (count, *result.shape))
        found = {
            row: self._in_round(values, row) for row in (range(count) if only is None else only)
        }
        result = np.full((count, *np.shape(next(iter(found.values())))), rest)
        result[list(found)] = list(found.values())
        return result

    def _in_round(self, values: Mapping[str, Any], row: int) -> Any:
        given = {}
        for word in self.words:
            value = values[word]
            if word == "t":
                value = int(value[row])
            elif word not in CONSTANTS:
                value = value[row] if word in self._numbers else value[: row + 1]
            given[word] = value
        return np.asarray(self._function(**given), dtype=float)

    def _try_on(self, sample: Mapping[str, Any]) -> None:
        count = len(sample["t"])

        def on_first(rounds: int) -> np.ndarray:
            given = {w: sample[w] if w in CONSTANTS else sample[w][:rounds] for w in self.words}
            return np.asarray(self._function(**given), dtype=float)

        try:
            whole = on_first(count)
            self.at_once = whole.shape[:1] == (count,) and all(
                np.allclose(part := on_first(k), whole[:k], rtol=1e-9, atol=0, equal_nan=True)
                and len(part) == k
                for k in range(1, count)
            )
        except Exception:  # such as math.sqrt of an array; a real fault will show on real data
            self.at_once = False
        try:
            self.per_expert = self.rows(sample, only=[count - 1]).ndim == 2
        except Exception:
            self.per_expert = False


def is_trusted(function: Callable[..., Any]) -> bool:
    """Built-in formulas are all written for all rounds at once, and need no trial."""
    return is_built_in(getattr(function, "__wrapped__", function))


def sample_of(
    shapes: Mapping[str, tuple[int, ...]], discrete: set[str], rounds: int
) -> dict[str, Any]:
    """Made-up rounds to try a formula on. They spread ever wider, so that looking ahead shows."""
    sizes = {size for shape in shapes.values() for size in shape}
    count = min(rounds, next(n for n in range(6, 99) if n not in sizes))
    t = np.arange(1.0, count + 1)
    sample: dict[str, Any] = {"t": t}
    for word, shape in shapes.items():
        signs = np.cos(np.arange(count * math.prod(shape)) * 2.6).reshape(count, -1)
        rows = (0.5 + np.sign(signs) * (0.3 + 0.01 * abs(signs)) * t[:, None] / count).reshape(
            count, *shape
        )
        sample[word] = rows.round().astype(int) if word in discrete else rows
    return sample
