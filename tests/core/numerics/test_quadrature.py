import numpy as np
import pytest
from scipy import stats

from priorlens.core.numerics.quadrature import integrate_exp

ROW_COUNT = 300


@pytest.mark.parametrize("distribution", [stats.norm, stats.logistic, stats.laplace])
def test_integrate_exp_finds_narrow_peak_far_from_breakpoints(distribution):
    rng = np.random.default_rng(0)
    centres, scales = rng.uniform(-40, 40, ROW_COUNT), 10 ** rng.uniform(-5, 0, ROW_COUNT)

    def log_integrand(x, rows):
        scores = np.clip((x - centres[rows]) / scales[rows], -500, 500)
        excess = np.abs((x - centres[rows]) / scales[rows] - scores)  # scipy underflows out there
        return distribution.logpdf(scores) - excess - np.log(scales[rows]) - 5000

    with np.errstate(all="ignore"):
        integral = integrate_exp(log_integrand, np.tile([[-70.0], [3], [70]], ROW_COUNT))
    assert integral.log_value == pytest.approx(-5000, abs=2e-4)
    assert integral.cdf(centres + 0.7 * scales) == pytest.approx(distribution.cdf(0.7), abs=2e-4)
    mean, variance = integral.compute_moments(np.asarray)
    assert (mean - centres) / scales == pytest.approx(distribution.mean(), abs=1e-3)
    assert variance / scales**2 == pytest.approx(distribution.var(), rel=1e-3)
