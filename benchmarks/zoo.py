"""How many planted faults `check` catches, and plain Hypothesis given the same time for each."""

import contextlib
import time

import numpy as np
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

import arena
import players
from arena import strategies
from tests import zoo


class Finished(BaseException):
    """Ends a Hypothesis run."""


def check_catches(game, make):
    try:
        arena.check(game, make(), zoo.ROUNDS)
    except arena.Refuted:
        return True
    return False


def hypothesis_catches(game, make, seconds):
    """Each round is drawn by itself. A crash, an illegal move or a violated theorem counts."""
    opposing = [m.name for m in game.moves if m.seat != game.learner and not m.drawn_from]
    lists = {
        name: st.lists(strategies.moves(game, name), min_size=zoo.ROUNDS, max_size=zoo.ROUNDS)
        for name in opposing
    }
    deadline, learner = time.perf_counter() + seconds, make()

    @seed(0)
    @settings(
        max_examples=10**9,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.fixed_dictionaries(lists))
    def claim(moves):
        if time.perf_counter() > deadline:
            raise Finished
        match = arena.play(game, **{game.learner: learner, game.adversary: players.Replay(**moves)})
        assert all(verdict.status != "violated" for verdict in match.verdicts)

    try:
        with contextlib.suppress(Finished), np.errstate(all="ignore"):
            claim()
    except Exception:
        return True
    return False


def main():
    caught = []
    for game, make, _ in zoo.FAULTS:
        with contextlib.suppress(arena.Refuted):
            arena.check(game, make(), zoo.ROUNDS, plays=1)  # compiles
        began = time.perf_counter()
        ours = check_catches(game, make)
        seconds = time.perf_counter() - began
        caught.append((ours, hypothesis_catches(game, make, seconds)))
        print(
            f"  {make.__name__:<26}{game.name:<21}{seconds:>5.1f} s  check {ours}, Hypothesis "
            f"{caught[-1][1]}"
        )
    ours, theirs = np.sum(caught, axis=0)
    print(f"Of {len(caught)} faults, check catches {ours} and plain Hypothesis {theirs}.")
