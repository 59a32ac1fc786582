"""Makes a failing sequence short and plain."""

import itertools
from collections.abc import Callable

import numpy as np

from arena.search.climbing import climb
from arena.search.exhaustive import exhaust
from arena.search.judge import Judge
from arena.search.moves import Rows
from protocols.numerics.vectors import Array

#: Plays rows, and gives the round in which they fail, if they do.
Fails = Callable[[Array], int | None]
_MOST_TRIES = 1500


def shortest_violation(judge: Judge, plays: int) -> Array:
    """Cutting rounds out gets stuck, so each shorter length is also searched afresh."""
    assert judge.earliest is not None
    witness = shrink(judge.earliest, judge.violated_at, judge.target.rows)

    def found_shorter() -> bool:
        return judge.earliest is not witness

    for _ in range(4):
        if len(witness) == 1 or (len(witness) == judge.target.rounds and judge.at_horizon):
            break
        judge.earliest, shorter = witness, len(witness) - 1
        if not exhaust(judge, plays // 4, shorter):
            climb(judge, [], plays // 4, shorter, stop=found_shorter)
        if judge.earliest is witness:
            break
        witness = shrink(judge.earliest, judge.violated_at, judge.target.rows)
    return witness


def shrink(rows: Array, fails: Fails, space: Rows) -> Array:
    tries = itertools.count()

    def attempt(candidate: Array) -> bool:
        nonlocal rows
        failed = len(candidate) and next(tries) < _MOST_TRIES and fails(candidate)
        if failed:
            rows = candidate[:failed]
        return bool(failed)

    for size in sorted({*(len(rows) >> k for k in range(1, 20)), 3, 2, 1} - {0}, reverse=True):
        start = 0
        while start + size <= len(rows) and next(tries) < _MOST_TRIES // 2:
            if not attempt(np.delete(rows, slice(start, start + size), axis=0)):
                start += size if size > 3 else 1
    corners: Array = np.where(rows - space.low < space.high - rows, space.low, space.high)
    any(attempt(space.legal(plain)) for plain in (corners, rows.round(1), rows.round(3)))
    for row, entry in itertools.product(range(len(rows)), range(space.width)):
        if next(tries) >= _MOST_TRIES or row >= len(rows):
            break
        value = rows[row, entry]
        for plain in (space.low[entry], space.high[entry], round(value, 1), float(f"{value:.3g}")):
            candidate = rows.copy()
            candidate[row, entry] = plain
            if plain == value or attempt(space.legal(candidate)):
                break
    return rows
