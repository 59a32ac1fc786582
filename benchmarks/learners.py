"""AAR against a NumPy loop, and AdaBoost with stumps against scikit-learn."""

from functools import partial

import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier

import arena
import players
import protocols
from benchmarks.timing import per_round, report


def aar_in_numpy(signals, outcomes, rounds):
    """Sherman and Morrison's update. Unlike the arena, it does not work out the comparator."""
    inverse, moment, loss = np.eye(signals.shape[1]), np.zeros(signals.shape[1]), 0.0
    for x, y in zip(signals[:rounds], outcomes[:rounds], strict=True):
        direction = inverse @ x
        gain = direction / (1 + x @ direction)
        inverse -= np.outer(gain, direction)
        loss += (y - moment @ gain) ** 2
        moment += y * x
    return loss


def aar_in_arena(features, nature, rounds):
    return arena.play(
        protocols.regression(features), rounds, statistician=players.AAR(), nature=nature
    ).loss


def main():
    rng = np.random.default_rng(0)
    for features, rounds in (3, 10**6), (10, 10**6), (30, 200_000), (100, 50_000):
        signals, outcomes = rng.normal(size=(rounds, features)), rng.uniform(-1, 1, rounds)
        by_hand = partial(aar_in_numpy, signals, outcomes)
        ours = partial(aar_in_arena, features, players.Replay(signal=signals, outcome=outcomes))
        np.testing.assert_allclose(by_hand(500), ours(500))
        report(
            f"AAR, {features} features",
            per_round({"NumPy loop": (by_hand, 10_000), "arena.play": (ours, rounds)}),
        )

    x, y = make_classification(10_000, 20, random_state=0)
    contenders = {
        "scikit-learn": (lambda rounds: AdaBoostClassifier(n_estimators=rounds).fit(x, y), 200),
        "arena.boost": (partial(arena.boost, x, y), 200),
    }
    report("AdaBoost, 200 stumps on 10,000 × 20", per_round(contenders, repeats=2))
