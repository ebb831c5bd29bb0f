import numpy as np
import pytest
from numpy.testing import assert_allclose

from oracles.genomics_inputs import MATRIX_CASES, STORED_ROW_COUNT, load_expected, simulate_matrix
from priorlens.core.experiments import moderated_t, set_scores


@pytest.mark.parametrize("case", MATRIX_CASES)
def test_moderated_contrast_matches_limma(case):
    fit = moderated_t.fit_group_effect(*simulate_matrix(case))
    contrast = moderated_t.compute_moderated_contrast(fit, moderated_t.fit_variance_prior(fit))
    expected = load_expected("limma", case)
    for name, actual in contrast._asdict().items():
        assert_allclose(actual[:STORED_ROW_COUNT], expected[name], 1e-9, 1e-12, err_msg=name)


def test_variance_prior_of_one_row_adds_no_degrees_of_freedom():
    values = np.array([[1.0, 2.0, 3.0, 5.0, 6.0, 7.0]])
    fit = moderated_t.fit_group_effect(values, np.repeat([0, 1], 3), np.zeros(6))
    contrast = moderated_t.compute_moderated_contrast(fit, moderated_t.fit_variance_prior(fit))
    assert_allclose(np.ravel(contrast), [4, np.sqrt(2 / 3), 4])


def test_size_factors_ignore_genes_with_a_zero_count():
    counts = np.array([[10.0, 40.0], [20.0, 80.0], [5.0, 500.0], [0.0, 9.0]])
    assert_allclose(set_scores.compute_size_factors(counts), [0.5, 2])


def test_set_score_is_not_shifted_by_a_missing_member():
    values = np.array([[2.0, 2.0, 2.0], [12.0, np.nan, 12.0], [1.0, 2.0, 6.0]])
    scores = set_scores.compute_set_scores(
        values, np.array([0, 0, 1, 1]), np.array([0, 1, 0, 2]), set_count=3
    )
    assert_allclose(scores, [[7, 7, 7], [1.5, 2, 4], [np.nan] * 3])
