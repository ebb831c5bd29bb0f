"""The moderated t of limma's `lmFit` and `eBayes`, for two groups with optional blocks.

Each row's residual variance has the prior s₀² · d₀ / χ²(d₀). The hyperparameters match the mean
and variance of the log residual variances, as `fitFDist` in limma 3.54 does.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, polygamma

from priorlens.core.experiments.group_comparison import Contrast
from priorlens.core.numerics.rows import Array

_MIN_RELATIVE_VARIANCE = 1e-5  # of the median, so that a constant row has a finite logarithm


class VariancePrior(NamedTuple):
    variance: float
    df: float  # infinite if the rows' variances differ no more than sampling explains


class LinearFit(NamedTuple):
    estimate: Array
    unscaled_variance: Array  # of the estimate, for a residual variance of 1
    residual_variance: Array  # 0 where `residual_df` is 0
    residual_df: Array
    residuals: Array  # (rows, samples), 0 where a value is missing


def fit_group_effect(values: Array, is_treatment: Array, block_indices: Array) -> LinearFit:
    """Least squares for value ~ block + group on each row of `values` (rows, samples).

    NaN marks a missing value. An unpaired design is one block.
    """
    membership = np.equal.outer(block_indices, np.unique(block_indices)).astype(float)
    is_observed = ~np.isnan(values)
    block_sizes = is_observed @ membership

    def subtract_block_means(matrix: Array) -> Array:
        matrix = np.where(is_observed, matrix, 0.0)
        means = matrix @ membership / np.maximum(block_sizes, 1)
        return np.where(is_observed, matrix - means @ membership.T, 0.0)

    response, predictor = subtract_block_means(values), subtract_block_means(is_treatment)
    information = (predictor**2).sum(axis=1)
    is_estimable = information > 0
    unscaled_variance = 1 / np.where(is_estimable, information, np.nan)
    estimate = (predictor * response).sum(axis=1) * unscaled_variance
    residuals = response - np.nan_to_num(estimate)[:, None] * predictor
    df = is_observed.sum(axis=1) - (block_sizes > 0).sum(axis=1) - is_estimable
    variance = np.where(df > 0, (residuals**2).sum(axis=1) / np.maximum(df, 1), 0.0)
    return LinearFit(estimate, unscaled_variance, variance, df.astype(float), residuals)


def fit_variance_prior(fit: LinearFit) -> VariancePrior:
    """At least one row must have residual degrees of freedom."""
    has_variance = fit.residual_df > 0
    variance, half_df = fit.residual_variance[has_variance], fit.residual_df[has_variance] / 2
    if len(variance) == 1:
        return VariancePrior(float(variance[0]), 0.0)
    variance = np.maximum(variance, _MIN_RELATIVE_VARIANCE * (np.median(variance) or 1.0))
    log_variance = np.log(variance) - digamma(half_df) + np.log(half_df)
    distinct_half_df, counts = np.unique(half_df, return_counts=True)
    sampling_variance = np.average(polygamma(1, distinct_half_df), weights=counts)
    excess_variance = log_variance.var(ddof=1) - sampling_variance
    if excess_variance <= 0:
        return VariancePrior(float(variance.mean()), np.inf)
    half_prior_df = _invert_trigamma(excess_variance)
    log_scale = log_variance.mean() + digamma(half_prior_df) - np.log(half_prior_df)
    return VariancePrior(float(np.exp(log_scale)), 2 * half_prior_df)


def compute_moderated_contrast(fit: LinearFit, prior: VariancePrior) -> Contrast:
    df = fit.residual_df + prior.df
    with np.errstate(invalid="ignore"):
        own_share = fit.residual_df / df
    variance = own_share * fit.residual_variance + (1 - own_share) * prior.variance
    se = np.sqrt(variance * fit.unscaled_variance)
    return Contrast(fit.estimate, se, np.minimum(df, fit.residual_df.sum()))


def compute_shared_variance(fit: LinearFit) -> float:
    """The share of the rows' standardised residual variance that one pattern of samples explains.

    Near 1 the rows' variances agree only because they share their errors, and the variance prior,
    which takes them as independent, adds too many degrees of freedom.
    """
    norms = np.linalg.norm(fit.residuals, axis=1)
    if not norms.any():
        return 0.0
    standardized = fit.residuals[norms > 0] / norms[norms > 0, None]
    return float(np.linalg.norm(standardized, 2) ** 2 / len(standardized))


def _invert_trigamma(value: float) -> float:
    """Newton's method on 1 / ψ′, which is convex and nearly linear."""
    root = 0.5 + 1 / value
    for _ in range(50):
        trigamma = polygamma(1, root)
        step = trigamma * (1 - trigamma / value) / polygamma(2, root)
        root += step
        if abs(step) < 1e-12 * root:
            break
    return float(root)
