import numpy as np
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st
from hypothesis.database import InMemoryExampleDatabase

import arena
import players
import protocols
from arena import strategies
from tests.protocols.test_bandit import bandit
from tests.samples import games

GAMES = {**games(), "bandit": bandit(3)}
TWO = protocols.allocation(2)


@pytest.mark.parametrize("name", GAMES)
@settings(max_examples=8)
@given(st.data())
def test_whatever_is_drawn_is_legal(name, data):
    game = GAMES[name]
    learner = players.Constant(
        data.draw(strategies.moves(game, game.moves_of(game.learner)[0].name))
    )
    for strategy in strategies.sequences, strategies.natures:
        assert (
            arena.play(
                game, 6, **{game.learner: learner, game.adversary: data.draw(strategy(game, 6))}
            ).t
            == 6
        )


def regret(nature):
    return arena.play(TWO, 20, allocator=players.FollowTheLeader(), nature=nature).regret


def test_a_sequence_shrinks_to_plain_moves_and_prints_as_code():
    nature = find(
        strategies.sequences(TWO, 20),
        lambda nature: regret(nature) > 3,
        settings=settings(max_examples=500),
    )
    assert np.isin(nature.records["losses"], [0, 1]).all() and len(repr(nature)) < 80
    assert regret(eval(f"players.{nature!r}")) == regret(nature)


def test_an_adaptive_nature_finds_what_needs_adapting_to():
    def always_wrong(nature):
        forecaster = lambda t: hash((t, 7)) >> 9 & 1  # noqa: E731
        return arena.play(game, 40, statistician=forecaster, nature=nature).loss == 40

    game = protocols.expert_advice(2, "zero-one")
    nature = find(strategies.natures(game, 40), always_wrong, settings=settings(max_examples=500))
    assert nature.phases == [(40, ("worst", [0, 1]))]


def test_a_failure_is_tried_first_the_next_time():
    tried = []

    @settings(database=InMemoryExampleDatabase(), derandomize=False, max_examples=2000)
    @given(strategies.sequences(TWO, 20))
    def claim(nature):
        tried.append(regret(nature))
        assert tried[-1] <= 3

    for _ in range(2):
        tried.clear()
        with pytest.raises(AssertionError):
            claim()
    assert tried[0] > 3
