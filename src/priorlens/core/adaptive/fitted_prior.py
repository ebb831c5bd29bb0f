"""Fits an adaptive prior of either kind, and computes what the documents plot of it."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from priorlens.core.adaptive.centred_prior import fit_centred_prior
from priorlens.core.adaptive.scale_mixture import (
    fit_zero_centred_mixture,
    sample_rows,
)
from priorlens.core.claim import Claim
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.estimate import EstimateLikelihood
from priorlens.core.numerics.rows import Array
from priorlens.results.adaptive import (
    AdaptivePrior,
    CentreBins,
    CentredFit,
    TailCurves,
    ZeroCentredFit,
)

_MAX_BIN_COUNT = 20
_MIN_BIN_SIZE = 15
_MAX_UNBINNED_ROW_COUNT = 100
_QUARTILES = (0.25, 0.5, 0.75)
_MEDIAN_SE_PER_IQR = 0.929  # times 1 / √n, for a normal sample
_CURVE_POINT_COUNT = 40
_CURVE_ROW_COUNT = 50


class FittedPrior(NamedTuple):
    prior: Prior
    fit: ZeroCentredFit | CentredFit


def fit_prior(
    likelihood: EstimateLikelihood,
    specified: Prior | None = None,
    max_row_count: int | None = None,
    is_slope_positive: bool = False,
) -> FittedPrior:
    """Centred on a multiple of the means of `specified`, or on 0 if it is None.

    A table of more than `max_row_count` rows is fitted on a weighted sample.
    """
    if specified is not None:
        mixture, fit = fit_centred_prior(
            likelihood, *specified.compute_centre_and_scale(), max_row_count, is_slope_positive
        )
        return FittedPrior(Prior.from_hierarchy(mixture), fit)
    row_count = len(likelihood.observation)
    sample = sample_rows(likelihood.observation / likelihood.se, max_row_count or row_count)
    result = fit_zero_centred_mixture(likelihood.take(sample.rows), sample.weights)
    weights, sds = result.weights[result.sds > 0], result.sds[result.sds > 0]
    description = ZeroCentredFit(
        row_count, result.null_probability, tuple(weights.tolist()), tuple(sds.tolist())
    )
    if not len(sds):  # the continuous part has no mass, but must still be a distribution
        weights, sds = np.ones(1), np.full(1, np.median(likelihood.se))
    components = Normal(np.zeros((len(sds), 1)), sds[:, None])
    prior = Prior.from_hierarchy(Mixture.from_log_weights(np.log(weights)[:, None], components))
    return FittedPrior(prior.with_point_mass(np.full(1, result.null_probability)), description)


def describe_fit(
    fitted: FittedPrior, likelihood: EstimateLikelihood, specified: Prior | None, interval: float
) -> AdaptivePrior:
    fit = fitted.fit
    if isinstance(fit, ZeroCentredFit):
        return AdaptivePrior(fit, tails=_compute_tail_curves(fitted.prior, specified, likelihood))
    assert specified is not None
    margin = float(ndtri((1 + interval) / 2)) * fit.slope_se
    lower = fit.slope - margin
    centres = specified.compute_centre_and_scale()[0]
    return AdaptivePrior(
        centred=fit,
        slope_interval=(max(lower, 0) if fit.is_slope_positive else lower, fit.slope + margin),
        centre_bins=_bin_by_centre(centres, likelihood) if np.ptp(centres) else None,
    )


def _bin_by_centre(centres: Array, likelihood: EstimateLikelihood) -> CentreBins:
    """Medians, which discount outliers as the fit does. A small table is not binned."""
    estimates = likelihood.observation
    if len(centres) <= _MAX_UNBINNED_ROW_COUNT:
        return CentreBins(
            centres, estimates, np.broadcast_to(likelihood.se, estimates.shape), False
        )
    bins = np.array_split(np.argsort(centres), min(len(centres) // _MIN_BIN_SIZE, _MAX_BIN_COUNT))
    lower, median, upper = np.array([np.quantile(estimates[rows], _QUARTILES) for rows in bins]).T
    return CentreBins(
        np.array([np.median(centres[rows]) for rows in bins]),
        median,
        _MEDIAN_SE_PER_IQR * (upper - lower) / np.sqrt(len(bins[0])),
        is_binned=True,
    )


def _compute_tail_curves(
    fitted: Prior, specified: Prior | None, likelihood: EstimateLikelihood
) -> TailCurves:
    largest = np.quantile(np.abs(likelihood.observation), 0.995)
    if specified is not None:
        last_row = len(likelihood.observation) - 1
        specified = specified.take(np.linspace(0, last_row, _CURVE_ROW_COUNT).astype(int))
        largest = max(largest, 2.5 * np.median(specified.compute_centre_and_scale()[1]))
    magnitudes = (largest or 1.0) * np.linspace(0, 1, _CURVE_POINT_COUNT) ** 2

    def compute_curve(prior: Prior) -> Array:
        claims = (Claim.from_kind("above", magnitude, 0.5) for magnitude in magnitudes)
        return np.array([2 * prior.probability(claim).mean() for claim in claims])

    return TailCurves(
        magnitudes, compute_curve(fitted), None if specified is None else compute_curve(specified)
    )
