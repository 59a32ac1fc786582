"""Hedge averages constant experts under the square loss, against Contrarian."""

import math
from functools import partial

import numba
import numpy as np

import arena
import players
import protocols
from benchmarks.timing import per_round, report


def numpy_loop(experts, rounds):
    """Tight: it checks no move and no theorem, and keeps only the totals."""
    advice, totals, loss = np.linspace(0, 1, experts), np.zeros(experts), 0.0
    eta = math.sqrt(8 * math.log(experts) / rounds)
    for _ in range(rounds):
        weights = np.exp(-eta * (totals - totals.min()))
        weights /= weights.sum()
        prediction = weights @ advice
        outcome = 1.0 if prediction < 0.5 else 0.0
        loss += (prediction - outcome) ** 2
        totals += (advice - outcome) ** 2
    return loss - totals.min()


def checking_loop(experts, rounds):
    """The same loop, checking what the arena checks: legal moves, and regret against the bound."""
    advice, totals, loss = np.linspace(0, 1, experts), np.zeros(experts), 0.0
    log_n, eta, least = math.log(experts), math.sqrt(8 * math.log(experts) / rounds), 0.0
    for t in range(1, rounds + 1):
        assert advice.min() >= 0 and advice.max() <= 1
        weights = np.exp(-eta * (totals - least))
        weights /= weights.sum()
        prediction = weights @ advice
        outcome = 1.0 if prediction < 0.5 else 0.0
        assert 0 <= prediction <= 1 and 0 <= outcome <= 1
        loss += (prediction - outcome) ** 2
        totals += (advice - outcome) ** 2
        least = totals.min()
        assert loss - least <= log_n / eta + eta * t / 8
    return loss - least


@numba.njit
def fused_loop(experts, rounds):
    advice, totals, loss, least = np.linspace(0, 1, experts), np.zeros(experts), 0.0, 0.0
    eta = math.sqrt(8 * math.log(experts) / rounds)
    for _ in range(rounds):
        mass, prediction = 0.0, 0.0
        for i in range(experts):
            weight = math.exp(-eta * (totals[i] - least))
            mass += weight
            prediction += weight * advice[i]
        prediction /= mass
        outcome = 1.0 if prediction < 0.5 else 0.0
        loss += (prediction - outcome) ** 2
        least = np.inf
        for i in range(experts):
            totals[i] += (advice[i] - outcome) ** 2
            least = min(least, totals[i])
    return loss - least


def in_arena(experts, keep, rounds):
    game, learner = protocols.expert_advice(experts), players.Hedge()
    match = arena.play(game, rounds, keep=keep, statistician=learner, nature=players.Contrarian())
    assert all(verdict.status == "holds" for verdict in match.verdicts)
    return match.regret


def main():
    for experts, rounds in (2, 10**6), (10, 10**6), (37, 10**6), (1000, 50_000):
        regrets = [play(experts, 1000) for play in (numpy_loop, checking_loop, fused_loop)]
        np.testing.assert_allclose(regrets, in_arena(experts, "moves", 1000), rtol=1e-6)
        contenders = {
            "NumPy loop": (partial(numpy_loop, experts), 20_000),
            "NumPy loop with checks": (partial(checking_loop, experts), 20_000),
            "hand-fused Numba loop": (partial(fused_loop, experts), rounds),
            "arena.play": (partial(in_arena, experts, "moves"), rounds),
            'arena.play, keep="curves"': (partial(in_arena, experts, "curves"), rounds),
        }
        report(f"{experts} experts", per_round(contenders))
    short = {
        "NumPy loop": (partial(numpy_loop, 10), 100),
        "arena.play": (partial(in_arena, 10, "moves"), 100),
    }
    report("10 experts, 100 rounds, with the set-up", per_round(short, repeats=100))
