"""Sequences made of a few segments, each of which repeats a short pattern, and changes to them.

Worst cases tend to look like this: alternate for a while, and then single out one expert. Random,
greedy and beam search all miss that shape.
"""

import functools
import random
from typing import NamedTuple

import numpy as np

from arena.search.moves import Rows
from protocols.numerics.vectors import Array

_MOST_SEGMENTS = 12


class Segment(NamedTuple):
    length: int
    pattern: Array


Plan = list[Segment]


def unrolled(plan: Plan) -> Array:
    return np.concatenate(
        [pattern.take(_cycle(len(pattern), length), axis=0) for length, pattern in plan]
    )


@functools.lru_cache(maxsize=4096)
def _cycle(period: int, length: int) -> Array:
    return np.arange(length) % period


def cut(plan: Plan, at: int) -> tuple[Plan, Plan]:
    """The same sequence as two plans, the first of which has `at` rounds."""
    for index, (length, pattern) in enumerate(plan):
        if at == 0:
            return plan[:index], plan[index:]
        if at < length:
            turn = at % len(pattern)
            rest = Segment(
                length - at, np.concatenate([pattern[turn:], pattern[:turn]])[: length - at]
            )
            return [*plan[:index], Segment(at, pattern[:at])], [rest, *plan[index + 1 :]]
        at -= length
    return plan, []


class Planner:
    """Makes random plans, and random neighbours of a plan with the same number of rounds."""

    def __init__(self, rows: Rows, seed: list[int]) -> None:
        self._rows, self._rng = rows, np.random.default_rng(seed)
        self.dice = random.Random(int(self._rng.integers(2**63)))
        shares = {
            self._shift: 26,
            self._repattern: 10,
            self._overwrite: 12,
            self._insert: 8,
            self._remove: 6,
            self._swap: 2,
            self._change_row: 8,
            self._regrow: 5,
            self._flip: 11,
            self._nudge: 9,
            self._rescale: 3,
        }
        fine = (self._nudge, self._rescale)
        self._changes = [
            c
            for c, share in shares.items()
            if rows.has_interior or c not in fine
            for _ in range(share)
        ]

    def random_plan(self, rounds: int) -> Plan:
        cuts = sorted(
            {0, rounds, *(self.dice.randrange(rounds) for _ in range(self.dice.randrange(4)))}
        )
        return [Segment(int(length), self._pattern()) for length in np.diff(cuts)]

    def neighbour(self, plan: Plan) -> Plan:
        plan = self.dice.choice(self._changes)(list(plan), self.dice.randrange(len(plan)))
        plan = [segment for segment in plan if segment.length]
        if (
            len(plan) > _MOST_SEGMENTS
        ):  # the two shortest neighbours become one, played as they were
            k = min(range(len(plan) - 1), key=lambda k: plan[k].length + plan[k + 1].length)
            joined = unrolled(plan[k : k + 2])
            plan[k : k + 2] = [Segment(len(joined), joined)]
        return self.neighbour(plan) if self.dice.random() < 0.25 else plan

    def _row(self) -> Array:
        return self._rows.random_row(self.dice, self._rng)

    def _pattern(self) -> Array:
        kind, first = self.dice.random(), self._row()
        if kind < 0.35:
            pattern = [first]
        elif kind < 0.7:
            pattern = [first, self._opposite(first)]
        elif kind < 0.8:  # the entries of one move take turns
            place = self._place()
            pattern = [first.copy() for _ in range(min(place.stop - place.start, 128))]
            for turn, row in enumerate(pattern):
                row[place] = np.roll(first[place], turn)
        else:
            pattern = [first, *(self._row() for _ in range(self.dice.randint(1, 3)))]
        return self._rows.legal(np.array(pattern))

    def _opposite(self, row: Array) -> Array:
        place, opposite = self._place(), row.copy()
        opposite[place] = self._rows.mirror(row)[place]
        return opposite

    def _place(self) -> slice:
        return self.dice.choice(list(self._rows.places.values()))

    def _amount(self, most: int) -> int:
        """From 1 to `most`, with every scale as likely as any other."""
        return min(most, int((most + 1) ** self.dice.random()))

    def _shift(self, plan: Plan, k: int) -> Plan:
        if len(plan) == 1:
            return self._overwrite(plan, k)
        other = (k + self.dice.choice([1, -1, self.dice.randrange(1, len(plan))])) % len(plan)
        amount = self._amount(plan[k].length)
        plan[k] = Segment(plan[k].length - amount, plan[k].pattern)
        plan[other] = Segment(plan[other].length + amount, plan[other].pattern)
        return plan

    def _repattern(self, plan: Plan, k: int) -> Plan:
        plan[k] = Segment(plan[k].length, self._pattern())
        return plan

    def _overwrite(self, plan: Plan, k: int) -> Plan:
        rounds = sum(segment.length for segment in plan)
        length = self._amount(rounds)
        before, rest = cut(
            plan, self.dice.choice([0, rounds - length, self.dice.randint(0, rounds - length)])
        )
        return [*before, Segment(length, self._pattern()), *cut(rest, length)[1]]

    def _insert(self, plan: Plan, k: int) -> Plan:
        length = self._amount(self._amount(plan[k].length))
        plan[k] = Segment(plan[k].length - length, plan[k].pattern)
        plan.insert(self.dice.randint(0, len(plan)), Segment(length, self._pattern()))
        return plan

    def _remove(self, plan: Plan, k: int) -> Plan:
        if len(plan) == 1:
            return self._repattern(plan, k)
        length = plan.pop(k).length
        heir = self.dice.randrange(len(plan))
        plan[heir] = Segment(plan[heir].length + length, plan[heir].pattern)
        return plan

    def _swap(self, plan: Plan, k: int) -> Plan:
        plan.insert(self.dice.randrange(len(plan)), plan.pop(k))
        return plan

    def _edited(self, plan: Plan, k: int, pattern: Array) -> Plan:
        plan[k] = Segment(plan[k].length, self._rows.legal(pattern))
        return plan

    def _some(self, pattern: Array) -> tuple[int | slice, int | slice]:
        """One row or all, and one entry or one whole move."""
        row = self.dice.randrange(len(pattern)) if self.dice.random() < 0.7 else slice(None)
        return row, self.dice.randrange(
            self._rows.width
        ) if self.dice.random() < 0.75 else self._place()

    def _change_row(self, plan: Plan, k: int) -> Plan:
        pattern, place = plan[k].pattern.copy(), self._place()
        pattern[self.dice.randrange(len(pattern)), place] = self._row()[place]
        return self._edited(plan, k, pattern)

    def _regrow(self, plan: Plan, k: int) -> Plan:
        pattern = plan[k].pattern
        at, kind = self.dice.randrange(len(pattern)), self.dice.random()
        if kind < 0.4 and len(pattern) > 1:
            parts = [pattern[:at], pattern[at + 1 :]]
        elif kind < 0.6:
            parts = [pattern[at:], pattern[:at]]
        else:
            parts = [
                pattern[:at],
                (self._row() if kind < 0.85 else pattern[at])[None],
                pattern[at:],
            ]
        return self._edited(plan, k, np.concatenate(parts))

    def _flip(self, plan: Plan, k: int) -> Plan:
        pattern = plan[k].pattern.copy()
        row, entry = self._some(pattern)
        end = self._rows.high if self.dice.random() < 0.5 else self._rows.low
        pattern[row, entry] = (
            self._rows.mirror(pattern)[row, entry] if self.dice.random() < 0.6 else end[entry]
        )
        return self._edited(plan, k, pattern)

    def _nudge(self, plan: Plan, k: int) -> Plan:
        pattern = plan[k].pattern.copy()
        row, entry = self._some(pattern)
        step = self.dice.choice(
            [0.5, -0.5, *(self.dice.gauss(0, 10 ** -(3 * self.dice.random())) for _ in "abc")]
        )
        pattern[row, entry] += step * (self._rows.high - self._rows.low)[entry]
        return self._edited(plan, k, pattern)

    def _rescale(self, plan: Plan, k: int) -> Plan:
        """Makes moves tiny, or in an unbounded space huge."""
        pattern, low = plan[k].pattern.copy(), self._rows.low
        row, entry = self._some(pattern)
        origin = np.maximum(low, 0) if self.dice.random() < 0.7 else self._rows.high
        factor = 10 ** self.dice.gauss(0, self.dice.choice([0.2, 1, 4]))
        pattern[row, entry] = origin[entry] + factor * (pattern[row, entry] - origin[entry])
        return self._edited(plan, k, pattern)
