import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from priorlens.core.experiments import group_comparison


def summarize(values):
    return group_comparison.summarize_groups(values, np.zeros(len(values), int), 1)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(2, 30), st.integers(2, 30), st.floats(0.01, 100), st.integers(0, 1000))
def test_welch_contrast_matches_scipy(treatment_size, control_size, sd_ratio, seed):
    random = np.random.default_rng(seed)
    treatment = random.normal(1e4, sd_ratio, treatment_size)
    control = random.normal(1e4, 1, control_size)
    actual = group_comparison.compute_welch_contrast(summarize(treatment), summarize(control))
    expected = stats.ttest_ind(treatment, control, equal_var=False)
    assert_allclose(actual.estimate / actual.se, expected.statistic, 1e-7)
    assert_allclose(actual.df, expected.df, 1e-7)


def test_paired_contrast_matches_scipy():
    treatment, control = np.random.default_rng(0).normal(size=(2, 5))
    actual = group_comparison.compute_paired_contrast(summarize(treatment - control))
    expected = stats.ttest_rel(treatment, control)
    assert_allclose(actual.estimate / actual.se, expected.statistic)
    assert actual.df == 4
