"""Players and data that several test files use."""

import attrs
import numpy as np

import protocols

# The textbook's worked data.
VOTES = {
    "advice": [[0, 0, 1, 1], [1, 0, 1, 0], [1, 0, 1, 1], [0, 1, 0, 1]],
    "outcome": [0, 0, 0, 1],
}
LOSSES = [[1, 0, 0.5], [0, 0.5, 1], [1, 0, 0.25]]
ADVICE = {"advice": [[0.2, 0.9]] * 3, "outcome": [1, 0, 1]}
SIGNALS = {"signal": [[1, 0], [1, 1], [0, 2]], "outcome": [1, 2, -1]}
PAYOFFS = [[3, -1], [-2, 1]]


@attrs.define
class MyHedge:
    eta: float
    totals: np.ndarray = attrs.field(init=False)

    def start(self, game):
        self.totals = np.zeros(game.experts)

    def weights(self):
        weights = np.exp(-self.eta * (self.totals - self.totals.min()))
        return weights / weights.sum()

    def update(self, losses):
        self.totals += losses


def hit_the_favourite(weights):
    return np.eye(len(weights))[weights.argmax()]


def saddle(x, y):
    """Concave in x and convex in y. Its saddle point (0.6, 0.4) has the value 0.5."""
    return 0.5 + ((y - 0.4) ** 2 - (x - 0.6) ** 2 + (x - 0.6) * (y - 0.4)) / 2


def games(size=3):
    """Every protocol in each of its forms, by name."""
    rng = np.random.default_rng(0)
    payoffs = rng.normal(size=(size, size + 1))
    losses = ["square", "absolute", "log", "zero-one", "brier", "pinball"]
    return {f"advice-{loss}": protocols.expert_advice(size, loss) for loss in losses} | {
        "advice-log-3": protocols.expert_advice(size, "log", outcomes=3),
        "advice-wide": protocols.expert_advice(size, range=(-50, 30)),
        "allocation": protocols.allocation(size),
        "allocation-wide": protocols.allocation(size, range=(-2, 5)),
        "follow-expert": protocols.follow_expert(size),
        "randomized": protocols.randomized(size),
        "regression": protocols.regression(size, bound=2, penalty=0.5),
        "smooth-logit": protocols.smooth_logit(0.7, xi=1),
        "matrix": protocols.matrix_game(payoffs),
        "matrix-pure": protocols.matrix_game(payoffs, pure=True),
        "matrix-column-first": protocols.matrix_game(payoffs, first="column"),
        "portfolio": protocols.portfolio(size),
        "boosting": protocols.boosting(rng.normal(size=(size, 2)), np.arange(size) % 2),
        "convex-concave": protocols.convex_concave(saddle, grid=size + 1),
    }
