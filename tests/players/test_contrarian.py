import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
import protocols
from players import Constant, Contrarian, FollowTheLeader, Hedge, WeightedMajority
from tests.samples import PAYOFFS


@given(st.lists(st.integers(0, 1), min_size=8, max_size=8))
def test_any_deterministic_forecaster_has_regret_of_half_the_rounds(table):
    class Automaton:
        history = 0

        def prediction(self):
            return table[self.history]

        def update(self, outcome):
            self.history = (2 * self.history + outcome) % 8

    game = protocols.expert_advice(2, "zero-one")
    for variant in game, game.hide("prediction", "nature"):
        match = arena.play(variant, 40, statistician=Automaton(), nature=Contrarian())
        assert (match.regret_curve >= match.curve_rounds / 2).all()


@pytest.mark.parametrize("learner", [FollowTheLeader(), WeightedMajority()])
@pytest.mark.parametrize("protocol", [protocols.expert_advice, protocols.randomized])
def test_built_in_deterministic_learners_are_always_wrong(protocol, learner):
    assert (
        arena.play(protocol(2, "zero-one"), 101, statistician=learner, nature=Contrarian()).loss
        == 101
    )


@pytest.mark.parametrize(
    ("game", "move", "answer"),
    [
        (protocols.expert_advice(2, range=(-3, 5)), 1.1, -3),
        (protocols.expert_advice(2, "pinball", quantile=0.9), 0.8, 1),
        (protocols.expert_advice(2, "brier", outcomes=3), [0.5, 0.2, 0.3], 1),
        (protocols.allocation(3), [0.2, 0.5, 0.3], [0, 1, 0]),
        (protocols.follow_expert(3), 2, [0, 0, 1]),
        (protocols.randomized(2), [0.4, 0.6], 0),
        (protocols.regression(2, bound=4), -0.1, 4),
        (protocols.smooth_logit(1), 0.3, 0),
        (protocols.matrix_game(PAYOFFS), [0.2, 0.8], [1, 0]),
        (protocols.matrix_game(PAYOFFS, pure=True), 0, 1),
        (protocols.portfolio(3), [0.5, 0.2, 0.3], [0, 1, 0]),
        (protocols.boosting([[0], [1], [2]], [1, 1, 0]), [0.2, 0.5, 0.3], [0, 1, 1]),
        (protocols.convex_concave(lambda x, y: 1 - (x - y) ** 2), 0.25, 0.25),
    ],
)
def test_it_answers_with_the_worst_outcome(game, move, answer):
    match = arena.play(game, 1, **{game.learner: Constant(move), game.adversary: Contrarian()})
    np.testing.assert_allclose(match[game.moves_of(game.adversary)[-1].name][0], answer)


def test_it_foresees_a_learner_that_moves_last():
    game = protocols.matrix_game(PAYOFFS, first="column", pure=True)
    match = arena.play(game, 3, row=lambda losses: losses.argmin(), column=Contrarian())
    assert match.loss == -3  # the pure upper value is 1


def test_it_needs_a_bounded_space():
    with pytest.raises(arena.ArenaError, match="finite range"):
        game = protocols.expert_advice(2, range=(-np.inf, np.inf))
        arena.play(game, 3, statistician=Hedge(), nature=Contrarian())


@pytest.mark.parametrize("forecast", [[0, 0], [1, 1], [0.2, 0.9]])
def test_it_tries_every_vertex_of_a_users_box(forecast):
    box = protocols.Interval(0, 1, 2)
    moves = [protocols.Move("learner", "x", box), protocols.Move("nature", "y", box)]
    score = protocols.Score("learner", lambda x, y: ((x - y) ** 2).sum(), lambda: 0.0)
    match = arena.play(
        protocols.Protocol("box", moves, [score]),
        1,
        learner=Constant(forecast),
        nature=Contrarian(),
    )
    assert match["y"][0].tolist() == [float(x < 0.5) for x in forecast]
