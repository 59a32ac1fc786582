import numpy as np
import pandas
import pytest
from sklearn.datasets import load_svmlight_file

import arena
import players
import protocols


def test_tennis(data):
    table = np.loadtxt(data / "odds/tennis1.txt")
    record = players.Replay(advice=table[:, 3:], outcome=table[:, 1:3])
    game = protocols.expert_advice(4, loss="brier")
    match = arena.play(
        game, experts=record, statistician=players.AggregatingAlgorithm(), nature=record
    )
    figures = [match.loss, match.largest_regret, match.regret, *match["losses"].sum(axis=0)]
    expected = [3944.6768, 1.2021, 0.6604, 3957.7481, 3944.0164, 3957.3340, 3945.1000]
    assert figures == pytest.approx(expected, abs=5e-5)
    assert (match.verdicts[0].status, match.verdicts[0].bound) == (
        "holds",
        pytest.approx(np.log(4)),
    )


def test_football(data):
    season = pandas.read_csv(data / "odds/premier_2005-06.csv").dropna(subset="FTR")
    books = ["B365", "BW", "GB", "IW", "LB", "SB", "SJ", "VC"]
    inverse = 1 / np.stack([season[[book + result for result in "HDA"]] for book in books], axis=1)
    record = players.Replay(
        advice=inverse / inverse.sum(axis=2, keepdims=True), outcome=season["FTR"].map("HDA".index)
    )
    game = protocols.expert_advice(8, "brier", outcomes=3)
    match = arena.play(
        game, experts=record, statistician=players.AggregatingAlgorithm(), nature=record
    )
    figures = [match.loss, match.comparator_loss, match.largest_regret]
    assert figures == pytest.approx([211.1821, 210.4052, 0.8615], abs=5e-5)
    assert books[match["losses"].sum(axis=0).argmin()] == "VC"


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        (["iroqu", "kinar"], [8.9151, 73.6190, 38.6727, 73.7012, 40.3065]),
        (["comme", "kinar"], [52.0203, 144.0035, 78.4742, 144.0085, 81.0672]),
    ],
)
def test_covers_tables(data, pair, expected):
    market = players.Replay(returns=pandas.read_csv(data / "nyse/nyse_o_six.csv")[pair])
    stocks, grid, exact = (
        arena.play(
            protocols.portfolio(2), investor=players.UniversalPortfolio(grid=grid), market=market
        )
        for grid in (1, 20, None)
    )
    losses = [
        stocks.curve("best_member")[-1],
        grid.curve("best_member")[-1],
        grid.loss,
        exact.comparator_loss,
        exact.loss,
    ]
    assert np.exp(-np.array(losses)) == pytest.approx(expected, abs=5e-5)
    assert {match.verdicts[0].status for match in (stocks, grid, exact)} == {"holds"}


@pytest.mark.parametrize(
    "learners",
    [(players.OnlineRidge(), players.AAR()), (players.KernelRidge(), players.KernelAAR())],
)
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("housing_scale", [12841.0624, 15113.2651, 21445.4050, 55.3168]),
        ("heart_scale", [125.6828, 161.0847, 150.7650, 58.2985]),
    ],
)
def test_libsvm(data, name, expected, learners):
    signals, outcomes = load_svmlight_file(data / "libsvm" / name)
    game = protocols.regression(13, bound=abs(outcomes).max())
    nature = players.Replay(signal=signals.toarray(), outcome=outcomes)
    ridge, aar = (arena.play(game, statistician=learner, nature=nature) for learner in learners)
    figures = [aar.comparator_loss, ridge.loss, aar.loss, aar.curve("log_determinant")[-1]]
    assert figures == pytest.approx(expected, abs=5e-5)
