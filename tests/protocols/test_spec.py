import pickle
import subprocess
import sys

import attrs
import networkx
import pytest

import protocols
from protocols import ArenaError, BestExpert, Choice, Derived, Interval, Move, Protocol, Score
from tests.samples import PAYOFFS, games


@pytest.mark.parametrize("name", games())
def test_a_spec_is_a_frozen_value_with_an_acyclic_graph(name):
    game = games()[name]
    assert (
        game
        == games.__wrapped__()[name]
        == pickle.loads(pickle.dumps(game))
        != games(4)["randomized"]
    )
    assert hash(game) == hash(games.__wrapped__()[name])
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        game.name = "another"
    with pytest.raises(TypeError):
        game.parameters["experts"] = 7
    assert networkx.is_directed_acyclic_graph(game.graph)


@pytest.mark.parametrize(
    ("name", "order"),
    [
        ("advice-square", "experts:advice statistician:prediction nature:outcome"),
        ("allocation", "allocator:weights nature:losses"),
        ("follow-expert", "statistician:choice nature:losses"),
        ("randomized", "experts:advice statistician:weights nature:outcome generator:choice"),
        ("regression", "nature:signal statistician:prediction nature:outcome"),
        ("smooth-logit", "statistician:prediction nature:outcome"),
        ("matrix-column-first", "column:column row:row"),
        ("portfolio", "investor:weights market:returns"),
        ("boosting", "booster:weights weak_learner:hypothesis"),
        ("convex-concave", "minimiser:minimiser maximiser:maximiser"),
    ],
)
def test_order_of_moves(name, order):
    assert " ".join(f"{move.seat}:{move.name}" for move in games()[name].moves) == order


def test_the_graph_says_who_knows_what():
    graph = protocols.randomized(2).graph
    assert set(graph.predecessors("outcome")) == {"advice", "weights"}
    assert set(graph.predecessors("choice")) == {"weights"}
    hidden = protocols.follow_expert(2).graph
    assert not hidden.has_edge("choice", "losses")
    assert hidden.has_edge("choice", "nature.update")


def test_a_value_derived_from_a_sealed_move_is_sealed():
    assert protocols.matrix_game(PAYOFFS).visible("column", before="column") == ()
    in_turn = protocols.matrix_game(PAYOFFS, first="row")
    assert in_turn.visible("column", before="column") == ("row", "column_losses")


def test_variants_are_new_protocols():
    game = protocols.randomized(2)
    early = game.reorder("advice", "weights", "choice", "outcome")
    assert "choice" in early.visible("nature", before="outcome")
    assert "choice" not in game.visible("nature", before="outcome")
    assert "choice" not in early.hide("choice", "nature").visible("nature", before="outcome")
    assert "choice" not in early.hide("choice", "nature", for_good=True).visible("nature")
    assert early.hide("choice", "nature").reveal("choice", "nature") == early


def two_moves(**changes):
    moves = [Move("a", "choice", Choice(2)), Move("b", "losses", Interval(0, 1, 2))]
    scores = [Score("a", protocols.chosen_loss, BestExpert())]
    return Protocol("test", **{"moves": moves, "scores": scores, **changes})


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: protocols.allocation(0), "experts must be a whole number from 1.*not 0"),
        (lambda: protocols.allocation(2.5), "not 2.5"),
        (lambda: protocols.expert_advice(2, "sqare"), "Did you mean 'square'"),
        (lambda: protocols.expert_advice(2, "log", range=(0, 2)), "Remove range="),
        (lambda: protocols.expert_advice(2, range=(1, 0)), "low < high"),
        (lambda: protocols.regression(2, penalty=0), "penalty must be"),
        (lambda: protocols.matrix_game([[1, 2], [3]]), "equal rows"),
        (lambda: protocols.matrix_game([[1, float("nan")]]), r"nan at \[0, 1\]"),
        (lambda: protocols.boosting([[0], [1]], [-1, 1]), "0 or 1, not -1"),
        (lambda: protocols.allocation(2).reorder("weights"), "each move once"),
        (lambda: protocols.allocation(2).hide("weights", "natur"), "Did you mean 'nature'"),
        (
            lambda: protocols.randomized(2).reorder("choice", "advice", "weights", "outcome"),
            "drawn from",
        ),
        (lambda: two_moves(scores=[Score("a", lambda choise: 0, BestExpert())]), "mean 'choice'"),
        (lambda: two_moves(derived=[Derived("x", lambda x: x, Interval())]), "from itself"),
        (lambda: two_moves(derived=[Derived("t", lambda: 0, Interval())]), "'t' is taken"),
    ],
)
def test_a_bad_spec_is_refused(build, message):
    with pytest.raises(ArenaError, match=message):
        build()


def test_heavy_libraries_wait_until_they_are_used():
    code = "import sys, arena, players; print({'numba', 'scipy', 'networkx'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
