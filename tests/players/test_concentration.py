import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from players import concentration


@given(st.integers(1, 300), st.floats(0.01, 0.99), st.floats(0.1, 40))
def test_tails_bound_the_binomial(n, p, level):
    above, below = binom.sf(n * p + level, n, p), binom.cdf(np.ceil(n * p - level) - 1, n, p)
    assert above <= concentration.sum_tail(level, n) == pytest.approx(math.exp(-2 * level**2 / n))
    assert above + below <= concentration.mean_tail(level / n, n)
    assert binom.sf(level, n, p) <= concentration.markov_tail(n * p, level)


@given(st.floats(0, 1), st.floats(-20, 20))
def test_hoeffdings_lemma(p, s):
    assert math.log1p(p * math.expm1(s)) <= concentration.hoeffding_log_mgf(s, p, 1) + 1e-15


def test_deviations_invert_the_tail():
    assert concentration.sum_tail(concentration.deviation(50, 0.01), 50) == pytest.approx(0.01)
    risks = [
        concentration.sum_tail(concentration.anytime_deviation(t, 0.1), t) for t in range(1, 1000)
    ]
    assert sum(risks) == pytest.approx(0.1 * (1 - 1 / 1000))
