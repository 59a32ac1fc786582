"""Values worked out independently from V'yugin's rules."""

import numpy as np
import pytest

import arena
import players
import protocols
from tests.samples import ADVICE, LOSSES, PAYOFFS, SIGNALS, VOTES, saddle


def close(values):
    return pytest.approx(values, abs=6e-11)


def replayed(game, learner, **moves):
    record = players.Replay(**moves)
    others = {seat: record for seat in game.seats if seat not in (game.learner, "generator")}
    return arena.play(game, **{game.learner: learner}, **others)


def test_weighted_majority():
    match = replayed(protocols.expert_advice(4, "zero-one"), players.WeightedMajority(), **VOTES)
    assert match["prediction"].tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("learner", "weights", "loss"),
    [
        (players.Hedge(np.log(2)), [0.3203772410, 0.4530818393, 0.2265409197], 1.4239306316),
        (
            players.Hedge(np.log(2), prior=[2, 1, 1]),
            [0.4852813742, 0.3431457505, 0.1715728753],
            1.5990774993,
        ),
    ],
)
def test_exponential_weights(learner, weights, loss):
    match = replayed(protocols.allocation(3), learner, losses=LOSSES)
    assert [*match["weights"][2], match.loss] == close([*weights, loss])


def test_follow_the_leader():
    match = replayed(protocols.follow_expert(3), players.FollowTheLeader(), losses=LOSSES)
    assert match["choice"].tolist() == [0, 1, 1]


def test_the_perturbed_leader_follows_its_exact_law():
    game, law = protocols.follow_expert(3), [0.3159744389, 0.4458077269, 0.2382178342]
    seats = {
        "statistician": players.FollowThePerturbedLeader(),
        "nature": players.Replay(losses=LOSSES),
    }
    match = arena.Match(game, **seats).step(2)
    learner, rng = match.players["statistician"], np.random.default_rng(0)
    assert learner.law.of(learner.standings, learner.rate(3)) == close(law)
    drawn = np.bincount([learner.choice(3, rng) for _ in range(40_000)]) / 40_000
    assert drawn == pytest.approx(law, abs=0.01)  # four standard errors
    assert match.finish().mean_regret + match.comparator_loss == close(1.4198736619)


@pytest.mark.parametrize(
    ("loss", "learner", "predictions"),
    [
        ("square", players.Hedge(1), [0.55, 0.6567426235, 0.5255399384]),
        ("log", players.AggregatingAlgorithm(), [0.55, 0.7727272727, 0.452]),
        ("log", players.AggregatingAlgorithm(0.5), [0.5707106781, 0.7117647059, 0.5118429738]),
        ("square", players.AggregatingAlgorithm(), [0.5288690384, 0.7086177947, 0.4871287850]),
    ],
)
def test_predictions_from_constant_advice(loss, learner, predictions):
    assert replayed(protocols.expert_advice(2, loss), learner, **ADVICE)["prediction"] == close(
        predictions
    )


def test_the_square_loss_on_another_range():
    moves = {name: 2 * np.array(rows) - 1 for name, rows in ADVICE.items()}
    match = replayed(
        protocols.expert_advice(2, range=(-1, 1)), players.AggregatingAlgorithm(), **moves
    )
    assert match["prediction"] == close([0.0577380769, 0.4172355894, -0.0257424299])


@pytest.mark.parametrize(
    ("alpha", "first_weights", "wealth"),
    [
        (1, [0.5, 0.4444444444, 0.5, 0.4461538462], 1.175),
        (0.5, [0.5, 0.4166666667, 0.5, 0.4191176471], 1.130859375),
    ],
)
def test_universal_portfolio(alpha, first_weights, wealth):
    match = replayed(
        protocols.portfolio(2), players.UniversalPortfolio(alpha), returns=[[1, 2], [1, 0.5]] * 2
    )
    assert [*match["weights"][:, 0], np.exp(-match.loss)] == close([*first_weights, wealth])
    assert np.exp(-match.comparator_loss) == close(1.265625)


def test_aar():
    match = replayed(protocols.regression(2, bound=2), players.AAR(), **SIGNALS)
    assert match["prediction"] == close([0, 0.2, 0.3529411765])
    assert [match.comparator_loss, match.verdicts[0].bound / 4] == close(
        [2.8235294118, 2.8332133441]
    )


@pytest.mark.parametrize(
    ("game", "outcomes", "logits", "value"),
    [
        (
            protocols.smooth_logit(1),
            [1, 1, 0, 1],
            [0, 0.1182615804, 0.2172267200, -0.0124498117],
            0.2115885148,
        ),
        (
            protocols.smooth_logit(0.5, xi=[1, 2, 0.5, 1, 3]),
            [0, 1, 1, 1, 0],
            [0, -0.2181369022, 0.1548620078, 0.3468592110, 0.3559711630],
            0.5202069864,
        ),
        (
            protocols.smooth_logit(1, design=[[1, 0], [1, 1], [0, 1], [1, -1]]),
            [1, 1, 0, 1],
            [0, 0.1054019341, 0.1264648670, 0.1536351166],
            0.3019610247,
        ),
    ],
)
def test_minimax_smooth_logit(game, outcomes, logits, value):
    match = replayed(game, players.MinimaxSmoothLogit(), outcome=outcomes)
    assert [*match["prediction"], match.regret] == close([*logits, value])


def test_the_method_of_theorem_7_2_on_a_matrix():
    game = protocols.matrix_game((np.array(PAYOFFS) + 2) / 5, first="column")
    match = arena.play(game, 4, column=players.Hedge(), row=players.Contrarian())
    assert match.scores["column"].loss / 4 == close(0.5108756191)
    assert [*match["row"].mean(axis=0), *match["column"].mean(axis=0)] == close(
        [0.5, 0.5, 0.3643573238, 0.6356426762]
    )


@pytest.mark.parametrize("payoff", [saddle, arena.compiled(saddle)])
def test_the_method_of_theorem_7_2_on_a_function(payoff):
    game = protocols.convex_concave(payoff)
    match = arena.play(game, 300, minimiser=players.Hedge(), maximiser=players.Contrarian())
    assert 0.5 - 1e-3 <= match.loss / 300 <= 0.5 + np.sqrt(np.log(21) / 600)
    assert match["minimiser"][-1] == pytest.approx(0.4, abs=0.02)
