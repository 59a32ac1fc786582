import _thread
import copy
import pickle
import threading
import tracemalloc

import numpy as np
import pytest

import arena
import protocols
from players import AAR, CoinFlip, Constant, Contrarian, FollowThePerturbedLeader, Hedge, Replay
from tests.samples import LOSSES, MyHedge, hit_the_favourite

GAME = protocols.allocation(2)


@pytest.mark.parametrize("engine", ["compiled", "python"])
@pytest.mark.parametrize(
    ("move", "message"),
    [
        ([0.7, 0.7], r"weights = \[0.7, 0.7\] in round 3, which is not in Δ2.*a sum is 1.4"),
        ([np.nan, 1], r"entry \[0\] is nan"),
        ([1.5, -0.5], r"entry \[0\] is 1.5"),
        (0.5, r"must be an array of shape \(2,\)"),
        ([0.5, 0.25, 0.25], "shape"),
        (None, "weights = None"),
        (["0.5", "0.5"], "shape"),
    ],
)
def test_an_illegal_move_names_player_round_value_and_space(move, message, engine):
    def cheat(t):
        return move if t == 3 else [1, 0]

    with pytest.raises(arena.IllegalMove, match=f"cheat gave .*{message}") as caught:
        arena.play(GAME, 5, allocator=cheat, nature=Constant([1, 0]), engine=engine)
    assert caught.value.match.loss_curve.tolist() == [1, 2]


@pytest.mark.parametrize("choice", [2, -1, 0.5, np.nan, np.inf])
def test_a_choice_is_an_index(choice):
    with pytest.raises(arena.IllegalMove, match=r"not in \{0, 1\}"):
        arena.play(protocols.follow_expert(2), 1, statistician=lambda: choice, nature=CoinFlip())


def test_rounding_is_forgiven_and_removed():
    game = protocols.expert_advice(1, "log")
    match = arena.play(game, 1, statistician=lambda: 1 + 2e-16 * 2, nature=lambda: 1)
    assert match["prediction"][0] == 1
    thirds = np.full(3, 1 / 3, dtype=np.float32)
    match = arena.play(
        protocols.allocation(3), 1, allocator=lambda: thirds, nature=lambda: [1, 1, 1]
    )
    assert match.loss == pytest.approx(1, abs=1e-15)


def test_a_users_exception_keeps_its_type_and_the_rounds_played():
    def fragile(t):
        return [1 / (3 - t) * 0, 1]

    with pytest.raises(ZeroDivisionError) as caught:
        arena.play(GAME, 9, allocator=Hedge(), nature=fragile)
    assert caught.value.__notes__ == ["fragile raised this in round 3."]
    assert len(caught.value.match["weights"]) == 2
    with pytest.raises(arena.ArenaError, match="broke off in round 3"):
        caught.value.match.step()


def test_the_transcript_as_arrays_and_as_a_frame():
    match = arena.play(
        protocols.allocation(3), allocator=lambda: [1, 0, 0], nature=Replay(losses=LOSSES)
    )
    assert match["losses"].tolist() == LOSSES
    frame = match.to_frame()
    assert frame.index.tolist() == [1, 2, 3]
    assert frame["losses_2"].tolist() == [0.5, 1, 0.25]
    assert frame["regret"].tolist() == [1, 0.5, 1.5]
    assert (match.loss, match.regret, match.comparator) == (2, 1.5, "the best expert")
    with pytest.raises(ValueError, match="read-only"):
        match["losses"][0] = 0


def test_derived_values_and_wrapped_rules_can_be_read():
    game, seats = protocols.expert_advice(3), {"statistician": Hedge(), "nature": CoinFlip()}
    match, whole = arena.play(game, 20, **seats), arena.play(game, 20, keep="all", **seats)
    expected = (match["advice"] - match["outcome"][:, None]) ** 2
    assert (match["losses"] == expected).all() and (whole["losses"] == expected).all()
    np.testing.assert_allclose(
        (whole["weights"] * whole["advice"]).sum(axis=1), match["prediction"]
    )
    with pytest.raises(arena.ArenaError, match='keep="all"'):
        match["weights"]


CASES = {
    "compiled": (protocols.follow_expert(3), FollowThePerturbedLeader(), Contrarian()),
    "drawn": (protocols.randomized(3), Hedge(prior=[1, 2, 3]), CoinFlip()),
    "python": (GAME, MyHedge(0.3), lambda rng, weights: rng.random(2) * weights),
    "regression": (protocols.regression(2), AAR(), Contrarian()),
}


@pytest.mark.parametrize("keep", ["moves", "curves"])
@pytest.mark.parametrize("case", CASES)
def test_stepping_forking_and_pickling_change_nothing(case, keep):
    game, learner, nature = CASES[case]
    settings = {game.learner: learner, "nature": nature, "seed": 5, "keep": keep}
    whole, live = arena.play(game, 60, **settings), arena.Match(game, 60, **settings)
    early = live.fork()
    for t in range(1, 21):
        assert live.step().regret == whole.regret_curve[t - 1]
    copies = [early, live.fork(), pickle.loads(pickle.dumps(live)), copy.deepcopy(live), live]
    for match in copies:
        assert match.t == (0 if match is early else 20)
        assert (match.finish().regret_curve == whole.regret_curve).all()
        assert [v.bound for v in match.verdicts] == [v.bound for v in whole.verdicts]
    with pytest.raises(arena.ArenaError, match="0 rounds left"):
        live.step()


def test_a_player_can_be_changed_between_steps():
    match = arena.Match(GAME, 3, allocator=Hedge(np.log(3)), nature=Constant([1, 0])).step()
    match.players["allocator"].eta = np.log(9)
    np.testing.assert_allclose(match.step()["weights"][1], [0.1, 0.9])


def test_curves_alone_agree_with_the_whole_transcript():
    seats = {"allocator": Hedge(), "nature": CoinFlip()}
    whole, brief = (arena.play(GAME, 30_001, keep=keep, **seats) for keep in ("moves", "curves"))
    assert len(brief.curve_rounds) == 1000 and brief.curve_rounds[-1] == 30_001
    assert (brief.regret_curve == whole.regret_at(brief.curve_rounds)).all()
    assert brief.largest_regret == whole.regret_curve.max()
    with pytest.raises(arena.ArenaError, match='keep="moves"'):
        brief["weights"]


def test_curves_alone_take_flat_memory():
    def peak(rounds):
        tracemalloc.start()
        arena.play(GAME, rounds, keep="curves", allocator=Hedge(), nature=Contrarian())
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(10)
    assert peak(40_000_000) < 4_000_000  # a tenth of a byte a round


def test_ctrl_c_stops_a_compiled_match_and_it_can_go_on():
    match = arena.Match(GAME, 10**12, keep="curves", allocator=Hedge(), nature=Contrarian()).step()
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        match.finish()
    played = caught.value.match.t
    assert 1 < played < 10**12
    assert match.step(2).comparator_loss == (played + 2) // 2


def test_the_python_engine_can_be_traced():
    import sys

    called = set()
    sys.setprofile(lambda frame, event, arg: called.add(frame.f_code.co_qualname))
    try:
        arena.play(GAME, 2, engine="python", allocator=Hedge(), nature=hit_the_favourite)
    finally:
        sys.setprofile(None)
    assert {"Hedge.weights", "BestExpert.__call__"} <= called
