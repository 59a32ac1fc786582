"""Concentration inequalities (V'yugin, section 4.7)."""

import math


def azuma_deviation(squared_widths: float, delta: float) -> float:
    """The level that a martingale ever exceeds with probability at most δ.

    `squared_widths` is Σ c_i², where step i lies in an interval of width c_i fixed by the past.
    """
    return math.sqrt(squared_widths * math.log(1 / delta) / 2)
