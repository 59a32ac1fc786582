import numpy as np
import pytest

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
