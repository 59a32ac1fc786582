import functools
import math
from typing import Any

import attrs
import numpy as np

from players.theorems import Kind, Opposition, Theorem, probable
from players.wrappers import wrapped
from protocols.errors import between, flag
from protocols.fields import setting, state
from protocols.losses import chosen_loss
from protocols.numerics.marks import compiled, primitive
from protocols.numerics.standings import Standings
from protocols.numerics.vectors import Array, decay, dot
from protocols.spec import Protocol

#: The exact law costs N² a round, so it is worked out by default only up to this many experts.
_CHEAP_LAW = 16
_legendre = functools.lru_cache(np.polynomial.legendre.leggauss)


@compiled
@attrs.define
class FollowThePerturbedLeader:
    """Follows argmin L_i − B z_i/ε_t, with z exponential and ε_t = a/√t (Hutter and Poland 2005).

    By default a = √(½ ln N), and the noise is `fresh` in each round. With `exact_law`, the match
    also keeps the mean loss under the law of the choice.
    """

    a: Any = setting(None, between)
    fresh: bool = setting(True, flag)
    exact_law: Any = setting(None, flag)
    standings: Standings = state()
    noise: Array = state()
    width: float = state()
    law: "ChoiceLaw" = state()

    def start(self, game: Protocol, seat: str, rng: np.random.Generator) -> Any:
        if wrapper := wrapped(self, "choice", game, seat):
            return wrapper
        width = game.space("losses", seat).width
        self.width = width if width < math.inf else 1.0
        self.a = self.a or math.sqrt(math.log(game.experts) / 2) or 1.0
        self.standings, self.noise = (
            Standings.level(game.experts),
            rng.exponential(size=game.experts),
        )
        if self.exact_law is None:
            self.exact_law = game.experts <= _CHEAP_LAW
        self.law = ChoiceLaw.over(game.experts if self.exact_law else 1)

    def rate(self, t: int) -> float:
        return self.a / (self.width * math.sqrt(t))

    def choice(self, t: int, rng: np.random.Generator) -> int:
        if self.fresh:
            for i in range(len(self.noise)):
                self.noise[i] = rng.standard_exponential()
        return _perturbed_leader(self.standings.totals, self.noise, 1 / self.rate(t))

    def update(self, losses: Array) -> None:
        self.standings.add(losses)

    def mean_loss(self, losses: Array, t: int) -> float:
        return dot(self.law.of(self.standings, self.rate(t)), losses)

    @property
    def knows_mean_loss(self) -> bool:
        return self.exact_law

    def theorems(self, game: Protocol, seat: str, rounds: int) -> list[Theorem]:
        losses = game.space("losses", seat)
        factor = self.width * (2 * self.a + math.log(game.experts) / self.a)
        mean = Theorem(
            "R_t ≤ B(2a + ln N/a)√t",
            lambda t: factor * np.sqrt(t),
            "V'yugin, Theorem 4.5",
            kind=Kind.MEAN,
            opposition=Opposition.BLIND if self.fresh else Opposition.OBLIVIOUS,
        )
        mean = mean.about(game, seat, chosen_loss).unless(
            losses.width == math.inf, "the losses are unbounded"
        )
        if not self.fresh:
            return [mean]
        return [mean] * self.exact_law + [probable(mean, losses, rounds)]


@compiled
@attrs.define
class ChoiceLaw:
    """P(I = i) = a_i ∫₀¹ Π_{j≠i}(1 − a_j u) du, where a_i = exp(−ε(L_i − L*)).

    The integrand is a polynomial, so Gauss-Legendre nodes give it exactly and without cancelling.
    """

    nodes: Array
    masses: Array
    closeness: Array
    probabilities: Array

    @classmethod
    def over(cls, experts: int) -> "ChoiceLaw":
        nodes, masses = _legendre((experts + 1) // 2)
        return cls((nodes + 1) / 2, masses / 2, np.zeros(experts), np.zeros(experts))

    def of(self, standings: Standings, rate: float) -> Array:
        lead, a = standings.least, self.closeness
        _integrate(standings.totals, lead, rate, a, self.nodes, self.masses, self.probabilities)
        return self.probabilities


@primitive
def _perturbed_leader(totals: Array, noise: Array, scale: float) -> int:
    leader, least = 0, np.inf
    for i in range(len(noise)):
        if totals[i] - scale * noise[i] < least:
            leader, least = i, totals[i] - scale * noise[i]
    return leader


@primitive
def _integrate(
    totals: Array, lead: float, rate: float, a: Array, nodes: Array, masses: Array, out: Array
) -> None:
    for i in range(len(a)):
        a[i], out[i] = decay(rate * (totals[i] - lead)), 0.0
    for k in range(len(nodes)):
        u, product = nodes[k], masses[k]
        for i in range(len(a)):
            product *= 1 - a[i] * u
        for i in range(len(a)):
            out[i] += product * a[i] / (1 - a[i] * u)
