import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

import arena
import players
import protocols
from tests.samples import replayed


def laplacian(x, other):
    return np.exp(-np.abs(x - other).sum())


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"kernel": "polynomial", "degree": 3}, {"kernel": "poly", "degree": 3, "gamma": 1}),
        ({"kernel": "gaussian", "width": 0.5}, {"kernel": "rbf", "gamma": 2}),
        ({"kernel": laplacian}, {"kernel": "laplacian", "gamma": 1}),
        ({"kernel": arena.compiled(laplacian)}, {"kernel": "laplacian", "gamma": 1}),
        ({"intercept": True}, {"kernel": "poly", "degree": 1, "gamma": 1}),
    ],
)
def test_both_learners_agree_with_scikit_learn(ours, theirs):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(40, 3)), rng.uniform(-1, 1, 40)
    game, peer = protocols.regression(3, penalty=0.3, **ours), KernelRidge(alpha=0.3, **theirs)
    ridge, aar = peer.fit(x[:-1], y[:-1]).predict(x[-1:]), peer.fit(x, [*y[:-1], 0]).predict(x[-1:])
    primal = [(players.OnlineRidge(), ridge), (players.AAR(), aar)] * ("kernel" not in ours)
    for learner, expected in [(players.KernelRidge(), ridge), (players.KernelAAR(), aar), *primal]:
        match = replayed(game, learner, signal=x, outcome=y)
        assert match["prediction"][-1] == pytest.approx(expected[0], rel=1e-9)
    assert match.comparator_loss == pytest.approx(0.3 * y @ peer.fit(x, y).dual_coef_)


def test_accuracy_after_a_million_ill_conditioned_rounds():
    """The condition number of A is near 1e16. The reference is an orthogonal factorisation."""
    rng, rounds, n = np.random.default_rng(0), 10**6, 5
    rotation = np.linalg.qr(rng.normal(size=(n, n)))[0]
    x = rng.normal(size=(rounds, n)) * np.logspace(5, -3, n) @ rotation
    y = np.tanh(x @ rotation.T @ np.logspace(-5, 3, n) / 3 + rng.normal(size=rounds) / 10)
    match = replayed(protocols.regression(n), players.AAR(), signal=x, outcome=y)

    def solve(targets):
        r = np.linalg.qr(np.block([[x, targets[:, None]], [np.eye(n), np.zeros((n, 1))]]), mode="r")
        return x[-1] @ np.linalg.solve(r[:n, :n], r[:n, n]), r[n, n] ** 2

    assert match["prediction"][-1] == pytest.approx(solve(np.append(y[:-1], 0))[0], abs=1e-7)
    assert match.comparator_loss == pytest.approx(solve(y)[1], rel=1e-8)
    assert match.verdicts[0].status == "holds"


def test_unclipped_ridge_breaks_the_bound_that_clipped_ridge_keeps():
    moves, game = {"signal": [[1], [10]], "outcome": [1, -1]}, protocols.regression(1)
    loose, clipped = (
        replayed(game, players.OnlineRidge(clip=clip), **moves) for clip in (False, True)
    )
    assert (loose.loss, loose.verdicts[0].reason) == (pytest.approx(37), "it needs clip=True")
    assert round(clipped.comparator_loss + clipped.verdicts[0].bound, 2) == 19.71
    assert clipped.verdicts[0].status == "holds"


def test_aar_may_predict_outside_the_range():
    moves = {"signal": [[1]] * 100 + [[10]], "outcome": [1] * 101}
    last = [
        replayed(protocols.regression(1), players.AAR(clip=clip), **moves)["prediction"][-1]
        for clip in (False, True)
    ]
    assert last == pytest.approx([4.975, 1], abs=5e-4)


def test_adversarial_signals_hurt_ridge_far_more_than_random_ones():
    def regret(nature):
        return arena.play(
            protocols.regression(5), 200, statistician=players.OnlineRidge(), nature=nature
        ).regret

    assert regret(players.AdversarialSignals()) > 3 * regret(players.CoinFlip())


@pytest.mark.parametrize("learner", [players.AAR(penalty=2), players.KernelAAR(kernel="gaussian")])
def test_another_comparator_than_the_games_has_no_verdict(learner):
    match = replayed(protocols.regression(1), learner, signal=[[1]], outcome=[1])
    assert "is not the comparator's" in match.verdicts[0].reason


@pytest.mark.parametrize(
    ("kernel", "scale"), [(lambda x, other: -x @ other, 1), ("polynomial", 1e5)]
)
def test_a_kernel_that_cannot_be_trusted_is_refused(kernel, scale):
    with pytest.raises(arena.ArenaError, match="not positive semidefinite, or is too ill"):
        replayed(
            protocols.regression(1, kernel=kernel),
            players.KernelAAR(),
            signal=[[scale]] * 3,
            outcome=[1] * 3,
        )


def test_signals_keep_to_their_range():
    with pytest.raises(arena.IllegalMove, match=r"round 2, which is not in \[0, 1\]"):
        replayed(
            protocols.regression(1, signal_range=(0, 1)),
            players.AAR(),
            signal=[[1], [2]],
            outcome=[1, 1],
        )
