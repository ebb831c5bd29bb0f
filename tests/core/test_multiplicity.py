"""Adjustments across rows, against their definitions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

from priorlens.core import multiplicity
from priorlens.core.presence_offset import fit_offset
from support.analyses import approx

# Few distinct values, so that ties are frequent.
PROBABILITIES = st.lists(
    st.sampled_from([0.0, 0.01, 0.5, 1.0, np.nan]) | st.floats(0, 1), max_size=12
).map(np.array)
PROPERTY = settings(derandomize=True, max_examples=60, deadline=None)


@PROPERTY
@given(PROBABILITIES, st.integers(0, 50))
def test_benjamini_hochberg_matches_scipy_with_omitted_tests(p_values, omitted_count):
    tested = p_values[~np.isnan(p_values)]
    expected = np.full(len(p_values), np.nan)
    padded = np.r_[tested, np.ones(omitted_count)]
    expected[~np.isnan(p_values)] = stats.false_discovery_control(padded)[: len(tested)]
    actual = multiplicity.adjust_benjamini_hochberg(p_values, len(padded))
    np.testing.assert_allclose(actual, expected, atol=1e-300)


@PROPERTY
@given(PROBABILITIES)
def test_s_value_is_mean_rate_of_rows_at_least_as_certain(rates):
    expected = [np.nan if np.isnan(rate) else rates[rates <= rate].mean() for rate in rates]
    np.testing.assert_allclose(multiplicity.compute_s_values(rates), expected, atol=1e-300)


@pytest.mark.parametrize(
    ("p_values", "expected"),
    [
        (np.geomspace(1e-9, 0.049, 20), 0.05),
        (np.linspace(1e-4, 0.04, 20), 0.05),
        (np.linspace(0, 0.0099, 300), 0.01),
        (np.geomspace(1e-40, 4.9e-8, 50), 5e-8),
        (np.r_[np.linspace(0, 0.05, 200), 0.055], 0.05),
        (np.geomspace(1e-9, 0.049, 19), None),
        (np.geomspace(1e-9, 0.04, 20), None),
        (np.linspace(0, 0.06, 200), None),
        (np.linspace(0, 1, 200), None),
        (np.full(100, 0.046), None),
        (np.geomspace(1e-40, 1e-12, 50), None),
    ],
)
def test_detect_cutoff_finds_conventional_levels(p_values, expected):
    assert multiplicity.detect_cutoff(p_values) == expected


def test_infer_test_count_recovers_size_of_full_table():
    rng = np.random.default_rng(0)
    p_values = np.sort(stats.norm.sf(np.r_[rng.normal(4, 1, 500), rng.normal(0, 1, 4500)]))
    adjusted = stats.false_discovery_control(p_values)
    assert multiplicity.infer_test_count(p_values[:300], adjusted[:300], False) == approx(
        5000, 0.02
    )
    bonferroni = np.minimum(5000 * p_values[:600], 1)
    assert multiplicity.infer_test_count(p_values[:600], bonferroni, True) == 5000


@pytest.mark.parametrize("true_offset", [-3.0, 0.0, 1.5])
def test_fit_offset_maximises_likelihood(true_offset):
    rng = np.random.default_rng(1)
    prior = rng.normal(-1, 1.5, 2000)
    is_present = rng.random(2000) < special.expit(prior + true_offset)
    log_ratios = rng.normal(np.where(is_present, 2, -2), 2)

    def compute_deviance(offset):
        probability = special.expit(prior + offset)
        return -2 * np.log(probability * np.exp(log_ratios) + 1 - probability).sum()

    expected = optimize.minimize_scalar(compute_deviance, bounds=(-8, 8))
    fit = fit_offset(prior, log_ratios)
    assert fit.offset == approx(expected.x, abs=1e-4)
    assert fit.deviance == approx(compute_deviance(0) - expected.fun, abs=1e-5)
    assert fit.fitted_count == approx(is_present.sum(), abs=3 * is_present.sum() ** 0.5)


@pytest.mark.parametrize(("log_ratio", "count"), [(-1, 0), (-np.inf, 0), (1, 30), (np.inf, 30)])
def test_fit_offset_is_infinite_for_unanimous_evidence(log_ratio, count):
    fit = fit_offset(np.zeros(30), np.full(30, float(log_ratio)))
    assert fit.offset == np.sign(log_ratio) * np.inf
    assert (fit.expected_count, fit.fitted_count) == approx((15, count), abs=1e-9)
