import itertools

import numpy as np
import pytest
from scipy.optimize import minimize

import arena
import players
import protocols
from tests.samples import replayed


def seated(game, rounds):
    seats = {"statistician": players.MinimaxSmoothLogit(), "nature": players.CoinFlip()}
    return arena.Match(game, rounds, **seats).players["statistician"]


def by_the_notes(smoothness, xi, design):
    """The cubic recursion: R_T, the value R*, and the largest φ_t‖b_t‖₁."""
    rounds = len(xi)
    phi = np.array([np.tanh(x / 2) / (4 * x) if x else 1 / 8 for x in xi])
    k = 2 * np.eye(rounds) - np.eye(rounds, k=1) - np.eye(rounds, k=-1)
    g = np.linalg.inv(k) * (design @ design.T) / smoothness
    whole = r = np.linalg.solve(np.eye(rounds) + g * phi, g)
    value = reach = 0.0
    for t in reversed(range(rounds)):
        b = r[:t, t]
        value, reach = value + r[t, t] / 16, max(reach, phi[t] * abs(b).sum())
        r = r[:t, :t] + phi[t] * np.outer(b, b)
    return whole, value, reach


def test_the_regret_is_r_star_on_all_4096_sequences():
    xi = np.linspace(-2, 3, 12)
    game, value = protocols.smooth_logit(0.4, xi=xi), by_the_notes(0.4, xi, np.ones((12, 1)))[1]
    regrets = [
        replayed(game, players.MinimaxSmoothLogit(), outcome=y).regret
        for y in itertools.product([0, 1], repeat=12)
    ]
    assert regrets == pytest.approx([value] * 4096, abs=1e-12)


@pytest.mark.parametrize("features", [1, 3])
def test_features_agree_with_the_cubic_recursion(features):
    verdicts = set()
    for seed in range(30):
        rng = np.random.default_rng(seed)
        xi, design = rng.choice([0.0, 2, 30], 12), rng.normal(size=(12, features))
        if seed % 2:
            xi, design = [30] * 11 + [0], (1 + design / 100) / features**0.5
        game, y = protocols.smooth_logit(1 / 8, xi=xi, design=design), rng.integers(2, size=12)
        whole, value, reach = by_the_notes(1 / 8, xi, design)
        match = replayed(game, players.MinimaxSmoothLogit(), outcome=y)
        assert match.regret == pytest.approx(value, rel=1e-10)
        assert game.scores[0].comparator.logits(y) == pytest.approx(whole @ (y - 0.5) / 2, rel=1e-8)
        assert match.players["statistician"].is_minimax() == (reach <= 1)
        verdicts.add(bool(reach <= 1))
    assert verdicts == {True, False}


def test_r_star_is_not_always_minimax():
    learner = seated(protocols.smooth_logit(1 / 8, xi=[30] * 11 + [0]), 12)
    assert (learner.value, learner.is_minimax()) == (pytest.approx(9.5379694904, abs=6e-11), False)
    assert seated(protocols.smooth_logit(1 / 8, xi=30), 12).is_minimax()


def test_r_star_does_not_bound_the_logistic_regret():
    game = protocols.smooth_logit(0.05)
    matches = [
        replayed(game, players.MinimaxSmoothLogit(), outcome=(0, *y))
        for y in itertools.product([0, 1], repeat=9)
    ]
    regrets = [match.scores["logistic"].regret for match in matches]  # the other half mirror these
    assert [matches[0].regret, min(regrets), max(regrets)] == pytest.approx(
        [3.1690, 3.1914, 4.3821], abs=5e-5
    )
    assert all(match.scores["logistic"].loss <= match.loss for match in matches)
    assert (
        "quadratic" in matches[0].comparator
        and "logistic" in matches[0].scores["logistic"].comparator
    )


def test_the_logistic_smoother_with_features():
    rng = np.random.default_rng(0)
    design, y = rng.normal(size=(6, 2)), rng.integers(2, size=6)

    def objective(flat):
        w = np.pad(flat.reshape(6, 2), [(1, 1), (0, 0)])
        a = (w[1:-1] * design).sum(axis=1)
        return (np.logaddexp(0, a) - y * a).sum() + 0.1 * (np.diff(w, axis=0) ** 2).sum()

    match = replayed(
        protocols.smooth_logit(0.1, design=design), players.MinimaxSmoothLogit(), outcome=y
    )
    assert match.scores["logistic"].comparator_loss == pytest.approx(
        minimize(objective, np.zeros(12)).fun, abs=1e-8
    )


@pytest.mark.parametrize("smoothness", [1e-3, 1, 1e9])
def test_a_million_rounds_still_equalise(smoothness):
    seats = {"statistician": players.MinimaxSmoothLogit(), "nature": players.Drifting()}
    match = arena.play(protocols.smooth_logit(smoothness), 10**6, **seats)
    assert [verdict.status for verdict in match.verdicts] == ["holds", "holds"]
