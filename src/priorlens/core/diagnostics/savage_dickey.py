"""The Savage-Dickey Bayes factor against θ = 0: prior density over posterior density at 0.

It assumes that the other parameters' prior at θ = 0 is also their prior under the null model.
"""

import numpy as np

from priorlens.core.diagnostics.monte_carlo import compute_standard_error
from priorlens.core.distributions.sample import Sample
from priorlens.core.numerics.rows import Array

_MIN_DRAWS_PER_SIDE = 5
_MAX_FRACTION_AT_ZERO = 0.02  # more than rounding explains, so 0 is a point mass
_MAX_LOG_SE = 0.5


def _fit_log_density(sample: Sample, bandwidth: Array) -> tuple[Array, Array]:
    """The log density at 0 and its SE, by local likelihood with a log-quadratic model.

    The density times a normal kernel is then a normal curve, with the draws' kernel-weighted mass,
    mean and variance. Unlike a plain kernel estimate, this is unbiased in a normal tail.
    """
    z = sample.draws / bandwidth
    kernel = np.exp(-0.5 * z**2) * sample.weights
    mass = kernel.sum(axis=0)
    shares = kernel / mass
    mean = (shares * z).sum(axis=0)
    variance = (shares * (z - mean) ** 2).sum(axis=0)
    squared_score = mean**2 / variance
    log_density = np.log(mass / bandwidth) - 0.5 * (np.log(2 * np.pi * variance) + squared_score)
    # Each draw's influence, by the delta method.
    on_variance = 0.5 * (squared_score - 1) * ((z - mean) ** 2 / variance - 1)
    influence = shares * (1 - mean * (z - mean) / variance + on_variance) - sample.weights
    return log_density, compute_standard_error(influence)


def _estimate_log_density(sample: Sample) -> tuple[Array, Array]:
    """The error includes the change when the bandwidth is doubled, as an estimate of the bias."""
    scale = (sample.quantile(0.75) - sample.quantile(0.25)) / 1.349
    bandwidth = 0.75 * scale * sample.effective_size ** (-1 / 9)
    log_density, se = _fit_log_density(sample, bandwidth)
    bias = _fit_log_density(sample, 2 * bandwidth)[0] - log_density
    side_count = np.minimum((sample.draws < 0).sum(axis=0), (sample.draws > 0).sum(axis=0))
    is_continuous = (sample.draws == 0).mean(axis=0) <= _MAX_FRACTION_AT_ZERO
    is_estimable = is_continuous & (side_count >= _MIN_DRAWS_PER_SIDE)
    return np.where(is_estimable, log_density, np.nan), np.hypot(se, bias)


def compute_log_bayes_factor(prior: Sample, posterior: Sample) -> tuple[Array, Array]:
    """The estimate and its error; NaN where the density at 0 cannot be estimated reliably."""
    prior_density, prior_error = _estimate_log_density(prior)
    posterior_density, posterior_error = _estimate_log_density(posterior)
    estimate, error = prior_density - posterior_density, np.hypot(prior_error, posterior_error)
    is_reliable = np.isfinite(estimate) & (error <= _MAX_LOG_SE)
    return np.where(is_reliable, estimate, np.nan), np.where(is_reliable, error, np.nan)
