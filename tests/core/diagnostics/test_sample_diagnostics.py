"""The vectorised diagnostics of draws, against arviz-stats, numpy and simulation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, stats
from scipy.special import softmax

from priorlens.core.claim import Claim
from priorlens.core.diagnostics import monte_carlo, power_scaling, savage_dickey
from priorlens.core.diagnostics.convergence import compute_rhat
from priorlens.core.distributions.sample import Sample

array_stats = pytest.importorskip("arviz_stats.base").array_stats
seeded = settings(derandomize=True, deadline=None, max_examples=15)
SEEDS = st.integers(0, 2**32)


def simulate_chains(rng, shape, autocorrelation):
    """Standard normal AR(1) series along the last axis."""
    noise = rng.normal(size=shape) * (1 - autocorrelation**2) ** 0.5
    return signal.lfilter([1], [1, -autocorrelation], noise)


@seeded
@given(SEEDS, st.integers(2, 4), st.integers(50, 200), st.sampled_from([0, 1, 8]))
def test_rhat_matches_arviz(seed, chain_count, length, decimals):
    rng = np.random.default_rng(seed)
    shifts, scales = (
        rng.normal(0, 0.3, (3, chain_count, 1)),
        rng.lognormal(0, 0.4, (3, chain_count, 1)),
    )
    draws = (shifts + scales * rng.standard_t(3, (3, chain_count, length))).round(decimals)
    assert compute_rhat(draws) == pytest.approx(array_stats.rhat(draws), rel=1e-12)


@seeded
@given(SEEDS, st.sampled_from([0.5, 5, 200]), st.sampled_from([1, 8]))
def test_sensitivity_matches_arviz(seed, density_scale, decimals):
    draws = np.random.default_rng(seed).standard_t(5, (2, 1, 300)).round(decimals)
    weights = [softmax((power - 1) * -density_scale * draws[0] ** 2) for power in (0.99, 1.01)]
    actual = power_scaling.compute_sensitivity(
        Sample.from_draws(draws[:, 0]), tuple(column.T for column in weights)
    )
    expected = [float(array_stats.power_scale_sense(row, *weights, 0.99, 1.01)) for row in draws]
    assert actual == pytest.approx(expected, rel=1e-5)


def test_sensitivity_of_weighted_draws_matches_repeated_draws():
    rng = np.random.default_rng(0)
    draws, counts = rng.normal(size=200), rng.integers(0, 4, 200)

    def compute(values, weights=None):
        power_weights = tuple(np.exp((1 - power) * values[:, None] ** 2) for power in (0.99, 1.01))
        return power_scaling.compute_sensitivity(
            Sample.from_draws(values[None], weights), power_weights
        )

    assert compute(draws, counts / counts.sum()) == pytest.approx(compute(draws.repeat(counts)))


@seeded
@given(SEEDS, st.booleans(), st.sampled_from([0.025, 0.5, 0.975]))
def test_quantile_matches_numpy(seed, is_weighted, probability):
    rng = np.random.default_rng(seed)
    draws = rng.normal(size=(3, 400))
    weights = rng.dirichlet(np.ones(400)) if is_weighted else np.full(400, 1 / 400)
    expected = np.quantile(draws, probability, axis=1, weights=weights, method="inverted_cdf")
    assert Sample.from_draws(draws, weights).quantile(probability).tolist() == expected.tolist()


@pytest.mark.parametrize("autocorrelation", [0, 0.8])
def test_probability_se_is_the_sd_between_runs(autocorrelation):
    sample = Sample.from_draws(
        simulate_chains(np.random.default_rng(0), (300, 4000), autocorrelation)
    )
    claim = Claim.from_kind("above", -1.5, 0.975)
    se = monte_carlo.compute_probability_se(sample, claim)
    assert se.mean() == pytest.approx(sample.probability(claim).std(), rel=0.12)


@pytest.mark.parametrize("prior", [stats.norm(0, 1), stats.cauchy(0, 0.7), stats.laplace(0, 1)])
def test_bayes_factor_error_covers_the_exact_value(prior):
    rng, grid = np.random.default_rng(0), np.linspace(-4, 4, 8001)
    joint = prior.pdf(grid) * stats.norm.pdf(0.5, grid, 0.3)
    exact = np.log(np.trapezoid(joint, grid) / stats.norm.pdf(0.5, 0, 0.3))
    quantiles = stats.norm.cdf(simulate_chains(rng, (60, 4000), 0.5))
    estimate, error = savage_dickey.compute_log_bayes_factor(
        Sample.from_draws(prior.rvs((60, 4000), random_state=rng)),
        Sample.from_draws(np.interp(quantiles, joint.cumsum() / joint.sum(), grid)),
    )
    assert np.mean(np.abs(estimate - exact) < 2 * error) >= 0.9
    assert error.mean() < 0.15
