import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from oracles.genomics_inputs import TABLE_CASES, load_expected, simulate_table
from priorlens.core.adaptive import scale_mixture
from priorlens.core.likelihoods.gaussian import Gaussian


@pytest.mark.parametrize("case", TABLE_CASES)
def test_zero_centred_fit_reaches_the_penalized_likelihood_of_ashr(case):
    fit = scale_mixture.fit_zero_centred_mixture(Gaussian(*simulate_table(case)))
    expected = load_expected("ashr", case)
    gain = fit.log_likelihood - expected["penalized_log_likelihood"][0]
    assert -1e-9 < gain < 1e-3
    assert fit.null_probability == pytest.approx(expected["null_weight"][0], abs=1e-3)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.sampled_from([200, 1500, 12_000]),
    st.floats(0, 1),
    st.floats(-3, 6),
    st.floats(0, 3),
    st.integers(0, 1000),
)
def test_zero_centred_fit_satisfies_the_optimality_conditions(
    row_count, effect_share, log_effect_scale, log_se_spread, seed
):
    random = np.random.default_rng(seed)
    se = np.exp(random.normal(0, log_se_spread, row_count))
    effects = np.exp(log_effect_scale) * random.standard_cauchy(row_count)
    estimate = random.normal(effects * (random.random(row_count) < effect_share), se)
    fit = scale_mixture.fit_zero_centred_mixture(Gaussian(estimate, se))

    def compute_densities(sds):
        return stats.norm.pdf(estimate, 0, np.hypot(sds[:, None], se))

    grid = np.append(0, scale_mixture.build_sd_grid(estimate, se))
    gradient = (compute_densities(grid) / (fit.weights @ compute_densities(fit.sds))).sum(axis=1)
    gradient[0] += 9 / fit.null_probability
    # At the maximum, no component's directional derivative is positive.
    assert gradient.max() / (row_count + 9) == pytest.approx(1, abs=1e-6)


def test_row_sample_does_not_depend_on_row_order():
    scores = np.random.default_rng(0).normal(size=5000)
    forward, backward = (scale_mixture.sample_rows(order, 400) for order in (scores, scores[::-1]))
    assert set(scores[forward.rows]) == set(scores[::-1][backward.rows])
    assert forward.weights.sum() == pytest.approx(5000)
