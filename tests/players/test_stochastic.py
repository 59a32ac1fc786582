import numpy as np
import pytest

import arena
import players
import protocols


def losses_of(nature, rounds=40_000):
    return arena.play(protocols.allocation(4), rounds, allocator=players.Constant(), nature=nature)[
        "losses"
    ]


@pytest.mark.parametrize(
    ("nature", "means"),
    [
        (players.CoinFlip(0.3), [0.3] * 4),
        (players.StochasticGap(0.2), [0.3, 0.5, 0.5, 0.5]),
        (players.SmallLoss(0.02, 0.3), [0.02, 0.3, 0.3, 0.3]),
        (players.LowVariance(0.4), [0.46, 0.5, 0.5, 0.5]),
    ],
)
def test_means(nature, means):
    assert np.sort(losses_of(nature).mean(axis=0)) == pytest.approx(
        means, abs=0.01
    )  # four standard errors


def test_low_variance_stays_within_its_spread():
    assert np.ptp(losses_of(players.LowVariance(0.01))) <= 0.01


@pytest.mark.parametrize("nature", [players.Switching(3), players.Drifting()])
def test_each_expert_leads_for_a_quarter(nature):
    quarters = np.roll(losses_of(nature), 1000, axis=0).reshape(4, -1, 4).mean(axis=1)
    assert sorted(quarters.argmin(axis=1)) == [0, 1, 2, 3]


def test_a_volatile_market_pays_only_those_who_rebalance():
    seats = {"investor": players.UniversalPortfolio(), "market": players.VolatileMarket()}
    match = arena.play(protocols.portfolio(2), 200, **seats)
    assert match["returns"].prod(axis=0).tolist() == [1, 1]
    assert match.comparator_loss == pytest.approx(-100 * np.log(9 / 8))
    assert match.loss < -9
