"""Standard errors and degrees of freedom, against the distributions that generated the input."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from priorlens.core import degrees_of_freedom, standard_errors

pytestmark = pytest.mark.filterwarnings("ignore:divide by zero", "ignore:invalid value")


def make_bounds(values, relative_error=1e-9):
    return values * (1 - relative_error), values * (1 + relative_error)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.floats(1.1, 500), st.sampled_from([None, 0.9, 0.95]))
def test_fit_common_df_inverts_t_test(df, level):
    t = np.array([0.1, 0.7, 1.5, 3, 8])
    observed = t if level is None else t / stats.t.ppf((1 + level) / 2, df)
    p_value = make_bounds(2 * stats.t.sf(t, df))
    actual = degrees_of_freedom.fit_common_df(make_bounds(observed), p_value, level)
    assert actual == pytest.approx(df, rel=1e-3)


def test_fit_common_df_prefers_integer_within_rounding():
    t = np.array([0.5, 2, 4.0])
    p_value = make_bounds(2 * stats.t.sf(t, 6), 0.01)
    assert degrees_of_freedom.fit_common_df(make_bounds(t, 0.001), p_value) == 6


def test_fit_common_df_rejects_single_outlier():
    t, df = np.linspace(0.5, 6, 1000), np.full(1000, 4)
    df[501] = 3
    p_value = make_bounds(2 * stats.t.sf(t, df))
    assert degrees_of_freedom.fit_common_df(make_bounds(t), p_value) is None


def test_infer_row_df_uses_median_for_imprecise_row():
    t, df = np.array([0.4, 2, 9, 0.01]), np.array([3, 8.3, 12.6, 200])
    p_value = make_bounds(2 * stats.t.sf(t, df), np.array([1e-9, 1e-9, 1e-9, 0.005]))
    actual = degrees_of_freedom.infer_row_df(make_bounds(t), p_value)
    assert actual == pytest.approx([3, 8.3, 12.6, 8.3], rel=1e-4)


def test_se_from_interval_and_p_value_use_t_quantile():
    df = np.array([4, np.inf])  # the 97.5% quantiles are 2.776445 and 1.959964
    expected = pytest.approx([1 / 2.776445, 1 / 1.959964])
    assert (
        standard_errors.compute_se_from_interval(np.zeros(1), np.full(1, 2), 0.95, df) == expected
    )
    assert standard_errors.compute_se_from_p_value(-np.ones(1), np.full(1, 0.05), df) == expected


def test_set_mean_variance_matches_covariance_matrix():
    se, estimates = np.array([0.1, 0.3, 0.5, 0.7]), np.array([1.0, 2, 6, 4])
    covariance = np.outer(se[:3], se[:3]) * (0.2 + 0.8 * np.eye(3))
    means, errors = standard_errors.compute_set_means(np.array([0, 0, 0, 1]), estimates, se, 2, 0.2)
    assert (*means, *errors) == pytest.approx((3, 4, covariance.sum() ** 0.5 / 3, 0.7))
