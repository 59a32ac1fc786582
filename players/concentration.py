"""Concentration inequalities (V'yugin, section 4.7).

`squared_widths` is Σ c_i², where term i of a sum lies in an interval of width c_i. The terms are
independent (Hoeffding), or martingale differences whose intervals are fixed by the past (Azuma).
"""

import math


def markov_tail(mean: float, level: float) -> float:
    """A bound on P(X > level), for X ≥ 0."""
    return min(1.0, mean / level)


def hoeffding_log_mgf(s: float, mean: float, squared_widths: float) -> float:
    """A bound on ln E exp(sS), for a sum S with that mean (Lemmas 4.5 and 4.6)."""
    return s * mean + s * s * squared_widths / 8


def sum_tail(level: float, squared_widths: float, *, two_sided: bool = False) -> float:
    """A bound on the chance that a centred sum ever exceeds `level` (Corollaries 4.4, 4.5, 4.7)."""
    s = 4 * max(level, 0.0) / squared_widths  # the best s for Markov's inequality on exp(sS)
    return min(
        1.0, (1 + two_sided) * math.exp(hoeffding_log_mgf(s, 0.0, squared_widths) - s * level)
    )


def mean_tail(error: float, terms: int, width: float = 1.0) -> float:
    """A bound on the chance that a mean is off by more than `error` (Corollaries 4.6 and 4.8)."""
    return sum_tail(terms * error, terms * width**2, two_sided=True)


def deviation(squared_widths: float, delta: float) -> float:
    """The level at which `sum_tail` is δ. High-probability verdicts add it to a mean bound."""
    return math.sqrt(squared_widths * math.log(1 / delta) / 2)


def anytime_deviation(t: int, delta: float, width: float = 1.0) -> float:
    """A level for round t that, with no horizon, is ever exceeded with probability at most δ."""
    return deviation(t * width**2, delta / (t * (t + 1)))
