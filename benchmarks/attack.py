"""How much of the worst case `attack` finds with its default settings, and how soon."""

import time

import numpy as np

import arena
import players
import protocols
from tests.samples import MyHedge

#: The worst regrets with losses of 0 and 1, by dynamic programming.
EXACT = [
    ("Hedge", 2, players.Hedge(), 100, 5.5509062533),
    ("ExponentialWeights", 2, players.ExponentialWeights(), 1000, 25.0069210409),
    ("ExponentialWeights", 3, players.ExponentialWeights(), 100, 9.2422427638),
    ("plain Python Hedge", 2, MyHedge(np.sqrt(8 * np.log(2) / 100)), 100, 5.5509062533),
]


def best_construction(game, learner, rounds):
    """The best of the adaptive Natures, and of: two camps alternate, then one expert is spared."""
    experts, natures = game.experts, [players.Contrarian(), players.Greedy(), players.LeaderTrap()]
    camp = 1.0 * (np.arange(experts) < experts // 2)
    for turn in range(rounds + 1):
        for spared in 0, experts - 1:
            rows = np.where(np.arange(turn)[:, None] % 2, camp, 1 - camp)
            end = np.tile(1.0 * (np.arange(experts) != spared), (rounds - turn, 1))
            natures.append(players.Replay(losses=np.vstack([rows, end])))
    matches = (arena.play(game, rounds, **{game.learner: learner}, nature=one) for one in natures)
    return max(m.regret if m.mean_regret is None else m.mean_regret for m in matches)


def row(name, game, learner, rounds, reference):
    arena.attack(game, learner, rounds, plays=100)
    shares, times = [], []
    for seed in range(3):
        began = time.perf_counter()
        shares.append(arena.attack(game, learner, rounds, seed=seed).regret / reference)
        times.append(time.perf_counter() - began)
    size = f"{game.name}, T = {rounds}"
    print(f"  {name:<38}{size:<30}{reference:>9.4f} {min(shares):>8.2%} {max(times):>6.1f} s")


def main():
    print("The reference regret, the least share of it over 3 seeds, and the longest time.")
    for name, experts, learner, rounds, exact in EXACT:
        row(f"{name}, N = {experts}", protocols.allocation(experts), learner, rounds, exact)
    row("Hedge(5), N = 2", protocols.allocation(2), players.Hedge(5), 100, 42.2)
    for experts in 10, 100:
        for game, learner in [
            (protocols.allocation(experts), players.Hedge()),
            (protocols.allocation(experts), players.ExponentialWeights()),
            (protocols.follow_expert(experts), players.FollowTheLeader()),
            (protocols.follow_expert(experts), players.FollowThePerturbedLeader(exact_law=True)),
        ]:
            name = f"{type(learner).__name__}, N = {experts}"
            row(name, game, learner, 100, best_construction(game, learner, 100))
    # These bounds are met, or approached, so they are the reference.
    row(
        "AggregatingAlgorithm, log, N = 10",
        protocols.expert_advice(10, "log"),
        players.AggregatingAlgorithm(),
        100,
        np.log(10),
    )
    row(
        "AggregatingAlgorithm, square, N = 10",
        protocols.expert_advice(10),
        players.AggregatingAlgorithm(),
        100,
        np.log(10) / 2,
    )
    row("Laplace", protocols.sequence_prediction(), players.Laplace(), 100, np.log(101))
