import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_moons
from sklearn.ensemble import AdaBoostClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import arena
import players
import protocols
from tests.samples import replayed

X, Y = make_moons(300, noise=0.15, random_state=0)
NEW_X, NEW_Y = make_moons(1000, noise=0.15, random_state=1)


@given(st.integers(0, 10**6))
def test_the_stump_is_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    x, y, weights = rng.integers(4, size=(9, 3)), rng.integers(2, size=9), rng.dirichlet(np.ones(9))
    match = arena.play(
        protocols.boosting(x, y),
        1,
        booster=players.Constant(weights),
        weak_learner=players.Stumps(),
    )
    errors = [
        weights @ ((x[:, j] > cut) != (y == side))
        for j in range(3)
        for cut in range(-1, 4)
        for side in (0, 1)
    ]
    assert 1 - match.loss == pytest.approx(min(errors), abs=1e-12)
    assert (match.players["weak_learner"].classify(x, 1) == match["hypothesis"][0]).all()


def test_the_last_hypothesis_is_made_worthless():
    match = arena.play(
        protocols.boosting(X, Y), 20, booster=players.AdaBoost(), weak_learner=players.Stumps()
    )
    assert (match["weights"][1:] * match["losses"][:-1]).sum(axis=1) == pytest.approx([0.5] * 19)


def test_the_same_weak_learner_gives_scikit_learns_classifier():
    peer = AdaBoostClassifier(n_estimators=25, random_state=0).fit(X, Y)
    ours = arena.boost(X, Y, 25, peer.estimator_)
    assert ours.match.players["booster"].alphas == pytest.approx(peer.estimator_weights_)
    assert (ours.predict(NEW_X) == peer.predict(NEW_X)).all()


@pytest.mark.parametrize(
    "weak",
    [
        None,
        players.Stumps(resample=True),
        SVC(C=0.1),
        KNeighborsClassifier(25),
        players.ScikitLearner(resample=True),
    ],
)
def test_the_classifier_predicts_on_new_data(weak):
    names = np.array(["cat", "dog"])
    classifier = arena.boost(X, names[Y], 60, weak)
    assert np.mean(classifier.predict(NEW_X) == names[NEW_Y]) > 0.93
    assert np.mean(classifier.predict(X) != names[Y]) == pytest.approx(
        classifier.match.verdicts[0].value
    )
    assert {verdict.status for verdict in classifier.match.verdicts} == {"holds"}


def test_resampling_draws_from_the_weights():
    game, weights = protocols.boosting(np.zeros((4, 1)), [0, 1, 0, 1]), np.array([0.1, 0, 0.6, 0.3])
    stumps = arena.Match(
        game, 1, booster=players.AdaBoost(), weak_learner=players.Stumps()
    ).players["weak_learner"]
    rng, counts = np.random.default_rng(0), []
    for _ in range(10_000):
        stumps.count_draws(weights, rng)
        counts.append(stumps.signed.copy())
    assert np.mean(counts, axis=0) == pytest.approx(4 * weights, abs=0.04)
    assert np.var(counts, axis=0) == pytest.approx(4 * weights * (1 - weights), abs=0.05)


@pytest.mark.parametrize("decisive", [[1, 0, 1], [0, 1, 0]])
def test_a_hypothesis_with_no_error_or_no_hit_decides_alone(decisive):
    game = protocols.boosting(np.zeros((3, 1)), [1, 0, 1])
    match = replayed(game, players.AdaBoost(), hypothesis=[[1, 1, 1], decisive, [0, 0, 0]])
    assert match.curve("training_error") == pytest.approx([1 / 3, 0, 0])
    assert match.verdicts[0].status == "holds"


def test_separable_data():
    assert arena.boost([[1], [2], [5]], [-1, -1, 1], 5).predict([[3.4], [3.6]]).tolist() == [-1, 1]


def test_a_given_edge_is_enough_and_no_more_is_given():
    rounds = math.floor(math.log(len(Y)) / (2 * 0.05**2)) + 1
    match = arena.boost(X, Y, rounds, players.EdgeAdversary(0.05)).match
    assert match.players["booster"].errors == pytest.approx([0.45] * rounds)
    assert match.curve("training_error")[-1] == 0 < match.curve("training_error")[10]
