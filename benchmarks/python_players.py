"""A plain Python learner in the arena, against the same code in a hand-written loop."""

from functools import partial

import numpy as np

import arena
import players
import protocols
from benchmarks.timing import per_round, report


class PlainHedge:
    def start(self, game):
        self.totals = np.zeros(game.experts)

    def weights(self):
        weights = np.exp(-0.1 * (self.totals - self.totals.min()))
        return weights / weights.sum()

    def update(self, losses):
        self.totals += losses


def hit_the_favourite(weights):
    losses = np.zeros(len(weights))
    losses[weights.argmax()] = 1.0
    return losses


def by_hand(game, rounds):
    learner, loss, totals = PlainHedge(), 0.0, np.zeros(game.experts)
    learner.start(game)
    for _ in range(rounds):
        weights = learner.weights()
        losses = hit_the_favourite(weights)
        loss += weights @ losses
        totals += losses
        learner.update(losses)
    return loss - totals.min()


def in_arena(game, nature, rounds, keep="moves"):
    return arena.play(game, rounds, keep=keep, allocator=PlainHedge(), nature=nature).regret


def main():
    for experts in 10, 1000:
        game = protocols.allocation(experts)
        np.testing.assert_allclose(by_hand(game, 500), in_arena(game, hit_the_favourite, 500))
        contenders = {
            "hand-written loop": (partial(by_hand, game), 20_000),
            "arena, built-in Nature": (partial(in_arena, game, players.Contrarian()), 20_000),
            "arena, Python Nature": (partial(in_arena, game, hit_the_favourite), 20_000),
            'the same, keep="curves"': (
                partial(in_arena, game, hit_the_favourite, keep="curves"),
                20_000,
            ),
        }
        report(f"{experts} experts", per_round(contenders))
