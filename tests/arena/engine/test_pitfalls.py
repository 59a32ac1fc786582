"""Kinds of fault that users have met in similar libraries."""

import numpy as np
import pytest

import arena
import protocols
from players import AAR, AggregatingAlgorithm, CoinFlip, Constant, Hedge, Replay
from tests.samples import MyHedge

GAME = protocols.allocation(2)


def test_weights_do_not_underflow():
    losses = [[1, 1]] * 800 + [[0, 1], [0, 0]]
    match = arena.play(GAME, allocator=Hedge(1), nature=Replay(losses=losses))
    np.testing.assert_allclose(match["weights"][-1], [0.7311, 0.2689], atol=5e-5)


def test_an_expert_far_behind_can_lead_again():
    losses = [[0, 1]] * 2000 + [[1, 0]] * 2002
    match = arena.play(GAME, allocator=Hedge(1), nature=Replay(losses=losses))
    np.testing.assert_allclose(match["weights"][-1], [0.2689, 0.7311], atol=5e-5)


def test_an_expert_with_no_prior_weight_is_absent():
    losses = [[0, 1, 1]] * 800 + [[0, 0, 1], [0, 0, 0]]
    match = arena.play(
        protocols.allocation(3), allocator=Hedge(1, prior=[0, 1, 1]), nature=Replay(losses=losses)
    )
    np.testing.assert_allclose(match["weights"][-1], [0, 0.7311, 0.2689], atol=5e-5)


def test_one_huge_signal_does_not_spoil_later_rounds():
    def play(huge):
        nature = Replay(signal=[[1, 0], [huge, 1]] + [[0, 1]] * 99, outcome=[1] * 101)
        return arena.play(protocols.regression(2), statistician=AAR(), nature=nature)

    with pytest.raises(arena.IllegalMove, match=r"1e\+200.* in round 2"):
        play(1e200)
    assert play(1e100)["prediction"][-1] == pytest.approx(98 / 100)


@pytest.mark.parametrize("learner", [Hedge(), AggregatingAlgorithm()])
def test_an_expert_with_infinite_log_loss(learner):
    seats = {"statistician": learner, "experts": Constant([0, 0.5, 1]), "keep": "all"}
    match = arena.play(protocols.expert_advice(3, "log"), nature=Replay(outcome=[1, 0, 1]), **seats)
    assert match["weights"][-1].tolist() == [0, 1, 0]
    assert match.regret == pytest.approx(np.log(3))


def test_when_every_expert_has_infinite_loss_the_verdict_says_so():
    seats = {"statistician": AggregatingAlgorithm(), "experts": Constant([0, 1]), "keep": "all"}
    match = arena.play(protocols.expert_advice(2, "log"), nature=Replay(outcome=[1, 0, 1]), **seats)
    assert match["weights"][-1].tolist() == [0.5, 0.5]
    assert "finite, which fails in round 2" in match.verdicts[0].reason


def vandal(weights):
    weights[:] = 7.0
    return np.array([1.0, 0.0])


@pytest.mark.parametrize("nature", [vandal, arena.compiled(vandal)])
def test_tampering_touches_nobody_else(nature):
    match = arena.play(GAME, 5, allocator=Hedge(1), nature=nature)
    honest = arena.play(GAME, 5, allocator=Hedge(1), nature=Constant([1, 0]))
    assert (match["weights"] == honest["weights"]).all() and match.loss == honest.loss


def test_stored_vectors_stay_as_they_were():
    class Keeper:
        def start(self):
            self.kept = []

        def weights(self):
            return [1, 0]

        def update(self, losses):
            self.kept.append(losses)

    match = arena.play(GAME, 20, allocator=Keeper(), nature=CoinFlip())
    assert (np.array(match.players["allocator"].kept) == match["losses"]).all()


def test_replayed_data_is_safe_from_later_changes():
    losses = np.array([[1.0, 0.0]])
    nature = Replay(losses=losses)
    losses[0, 0] = 0
    assert arena.play(GAME, allocator=Hedge(), nature=nature).loss == 0.5


def test_the_loss_setting_is_not_dropped():
    game = protocols.expert_advice(1, loss="absolute")
    match = arena.play(game, 1, statistician=Constant(0.5), nature=Constant(1))
    assert match.loss == match.to_frame()["total_loss"][1] == match.fork().loss == 0.5


def test_a_round_is_charged_before_it_is_learnt_from():
    match = arena.play(GAME, 1, allocator=Hedge(np.log(3)), nature=Constant([1, 0]))
    assert match.loss == 0.5
    np.testing.assert_allclose(match.players["allocator"].weights(), [0.25, 0.75])


def test_regret_names_its_comparator_and_is_never_clipped():
    class FixedShare(MyHedge):
        def update(self, losses):
            kept = self.weights() * np.exp(-self.eta * losses)
            self.totals = -np.log(0.02 / 2 + 0.98 * kept / kept.sum()) / self.eta

    match = arena.play(
        GAME, allocator=FixedShare(1), nature=Replay(losses=[[0, 1]] * 50 + [[1, 0]] * 50)
    )
    assert (round(match.regret, 2), match.comparator) == (-43.23, "the best expert")
