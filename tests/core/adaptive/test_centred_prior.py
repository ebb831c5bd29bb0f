import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from priorlens.core.adaptive.centred_prior import fit_centred_prior
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.likelihoods.student_t import StudentT


def simulate_winners(rng, row_count):
    """The true effects, estimates and SEs of the discovery study's first hits at |z| > 3."""
    effects = rng.normal(0, 2, 20 * row_count)
    se = rng.uniform(0.7, 1.4, len(effects))
    estimates = rng.normal(effects, se)
    hits = np.flatnonzero(np.abs(estimates / se) > 3)[:row_count]
    return effects[hits], estimates[hits], se[hits]


@pytest.mark.parametrize(
    ("row_count", "se_ratio", "df", "repeat_count"),
    [
        (20, 1, None, 100),
        (100, 1, None, 25),
        (200, 1, None, 20),
        (600, 3, None, 30),
        (30, 1, 6, 25),
    ],
)
def test_intervals_cover_under_winners_curse(row_count, se_ratio, df, repeat_count):
    rng, is_covered = np.random.default_rng(row_count), []
    for _ in range(repeat_count):
        effects, means, sds = simulate_winners(rng, row_count)
        se = se_ratio * sds
        likelihood = Gaussian(rng.normal(effects, se), se)
        if df:
            estimates = effects + se * rng.standard_t(df, len(se))
            likelihood = StudentT(estimates, se, np.full(1, float(df)))
        with np.errstate(all="ignore"):
            posterior = likelihood.update(fit_centred_prior(likelihood, means, sds)[0])
            is_covered.extend(np.abs(posterior.cdf(effects) - 0.5) < 0.475)
    assert 0.91 < np.mean(is_covered) < 0.97


def test_small_table_posterior_matches_brute_force_integration():
    rng = np.random.default_rng(0)
    effects, means, se = simulate_winners(rng, 20)
    estimates = rng.normal(effects, se)
    slope, spread = np.meshgrid(np.linspace(-0.5, 2, 300), (np.arange(300) + 0.5) / 60)
    slope, spread = slope.reshape(-1, 1), spread.reshape(-1, 1)
    weights = np.exp(stats.norm.logpdf(estimates, slope * means, np.hypot(spread, se)).sum(axis=1))
    share = spread**2 / (spread**2 + se**2)
    expected = weights @ (share * estimates + (1 - share) * slope * means) / weights.sum()

    likelihood = Gaussian(estimates, se)
    prior, fit = fit_centred_prior(likelihood, means, np.ones(1))
    assert_allclose(likelihood.update(prior).compute_moments()[0], expected, atol=1e-4)
    assert fit.slope == pytest.approx(weights @ slope[:, 0] / weights.sum(), abs=1e-4)


def test_slope_is_recovered_despite_heavy_tails():
    rng = np.random.default_rng(1)
    means = rng.normal(0, 1, 5000)
    estimates = rng.normal(0.6 * means + 0.2 * rng.standard_cauchy(5000), 0.3)
    likelihood = Gaussian(estimates, np.full(5000, 0.3))
    fit = fit_centred_prior(likelihood, means, np.ones(1))[1]
    assert abs(fit.slope - 0.6) < 3 * fit.slope_se < 0.07
