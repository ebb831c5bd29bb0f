import numpy as np
import pytest

from priorlens.core.adaptive.ridge_prior import recover_ridge_sd

RANDOM = np.random.default_rng(0)
SE = np.exp(RANDOM.normal(-1.5, 0.7, 500))
ESTIMATE = RANDOM.normal(0, np.hypot(0.4, SE))
SHRINKAGE = 0.4**2 / (0.4**2 + SE**2)


def test_ridge_sd_is_recovered_from_rounded_sandwich_errors():
    shrunken = (np.round(SHRINKAGE * values, 3) for values in (ESTIMATE, SE))
    assert recover_ridge_sd(ESTIMATE, SE, *shrunken) == pytest.approx(0.4, rel=0.01)


def test_posterior_sd_is_not_taken_for_a_sandwich_error():
    assert recover_ridge_sd(ESTIMATE, SE, SHRINKAGE * ESTIMATE, np.sqrt(SHRINKAGE) * SE) is None


def test_unshrunken_table_has_no_ridge_prior():
    assert recover_ridge_sd(ESTIMATE, SE, ESTIMATE, SE) is None
