"""Players that take any seat and look at nothing."""

from typing import Any

import attrs
import numpy as np

from players.natures.replay import Recorded
from protocols.errors import ArenaError, frozen_array, probability, shown
from protocols.fields import setting
from protocols.numerics.marks import compiled
from protocols.numerics.vectors import Array
from protocols.spaces import Interval, Space
from protocols.spec import Move


@attrs.define
class Constant:
    """Makes the same move in every round. By default, experts are spread over their space."""

    value: Any = None

    def start(self, moves: tuple[Move, ...]) -> Any:
        return {move.name: Recorded(self._row(move)) for move in moves}

    def _row(self, move: Move) -> Array:
        if self.value is None:
            return move.space.spread()[None]
        row = move.space.from_records(frozen_array("value", [self.value]))
        if row.shape[1:] != move.space.shape:
            raise ArenaError(
                f"Constant has the value {shown(self.value)}, but '{move.name}' lies in "
                f"{move.space}. Give a value of shape {move.space.shape}."
            )
        return row


@attrs.define
class Alternating:
    """Goes round the corners of its space: outcomes 0 and 1, or a loss for each expert in turn."""

    def start(self, moves: tuple[Move, ...]) -> Any:
        return {move.name: Recorded(_tame(move.space).corners()) for move in moves}


@attrs.define
class CoinFlip:
    """Sets each entry of its move by a coin: to the top of its range with probability `bias`.

    Where the entries are not free, or have more than two values, it picks a corner uniformly.
    """

    bias: float = setting(0.5, probability)

    def start(self, moves: tuple[Move, ...]) -> Any:
        return {move.name: self._for(_tame(move.space)) for move in moves}

    def _for(self, space: Space) -> Any:
        if space.independent_entries and (not space.discrete or space.high == 1):
            if not space.shape:
                return _Coin(space.low, space.high, self.bias)
            return Coins(
                space.low, space.high, np.full(space.shape, self.bias), np.zeros(space.shape)
            )
        if self.bias != 0.5:
            raise ArenaError(f"A coin's bias means nothing in {space}. Remove bias={self.bias}.")
        return Dice(space.corners())


@compiled
@attrs.define
class _Coin:
    low: float
    high: float
    bias: float

    def __call__(self, rng: np.random.Generator) -> float:
        return self.high if rng.random() < self.bias else self.low


@compiled
@attrs.define
class Coins:
    low: float
    high: float
    biases: Array
    move: Array

    def __call__(self, rng: np.random.Generator) -> Array:
        biases, move = self.biases, self.move
        for i in range(move.size):
            move.flat[i] = self.high if rng.random() < biases.flat[i] else self.low
        return move


@compiled
@attrs.define
class Dice:
    faces: Array

    def __call__(self, rng: np.random.Generator) -> Any:
        return self.faces[int(rng.random() * len(self.faces))]


def _tame(space: Space) -> Space:
    """An unbounded interval has no corners, so its part nearest to [−1, 1] stands in."""
    return space.window() if type(space) is Interval else space
