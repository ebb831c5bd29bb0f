"""Priors centred on another study: θᵢ = slope · meanᵢ + a deviation of fitted spread.

The spread is either common to all rows or proportional to the other study's SDs, whichever
has the higher likelihood.
"""

from typing import NamedTuple

import numpy as np

from priorlens.core.adaptive.scale_mixture import (
    build_sd_grid,
    fit_scale_mixture,
    sample_rows,
)
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.normal import Normal
from priorlens.core.likelihoods.estimate import EstimateLikelihood
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.numerics.rows import Array, logsumexp, select_rows
from priorlens.results.adaptive import CentredFit

MIN_ROWS_FOR_MIXTURE = 200
MIN_ROWS_FOR_SLOPE = 20
_MAX_SLOPE_ROW_COUNT = 6000
_MAX_SLOPE_ITERATIONS = 30
_SPREAD_NODE_COUNT = 32
_SLOPE_NODE_COUNT = 32
_SLOPE_GRID_LIMIT = 3.6  # asinh of the distance in SEs
_LOG_EVIDENCE_RANGE = 12.0


class _Regression(NamedTuple):
    """Weighted least squares under a normal likelihood, one element for each spread."""

    slope: Array
    slope_se: Array
    log_evidence: Array  # with the slope integrated out


def fit_centred_prior(
    likelihood: EstimateLikelihood,
    means: Array,
    sds: Array,
    max_row_count: int | None = None,
    is_slope_positive: bool = False,
) -> tuple[Mixture, CentredFit]:
    """Each row's prior, and its description. At least one of `means` must differ from 0.

    The mixture is fitted on a weighted sample of at most `max_row_count` rows. With
    `is_slope_positive`, every prior keeps the sign of its mean.
    """
    means = np.broadcast_to(means, likelihood.observation.shape)
    spread_units = _choose_spread_units(likelihood, means, sds)
    if len(means) < MIN_ROWS_FOR_MIXTURE:
        return _integrate_hyperparameters(likelihood, means, spread_units, is_slope_positive)
    max_row_count = max_row_count or len(means)
    slope, slope_se = _fit_slope(
        Gaussian(likelihood.observation, likelihood.se), means, spread_units
    )
    if is_slope_positive:
        slope = max(slope, slope_se / 100)
    centres = slope * means
    rows, weights = sample_rows((likelihood.observation - centres) / likelihood.se, max_row_count)
    sample = likelihood.take(rows), centres[rows], select_rows(spread_units, rows), weights
    grid = _build_resolvable_grid(*sample)
    fit = fit_scale_mixture(*sample, grid)
    # The additions allow for the uncertainty of the fitted spread, and of the slope.
    spreads = np.hypot(fit.sds, grid[0])
    component_sds = np.hypot(spreads[:, None] * spread_units, slope_se * means)
    components = Normal(np.broadcast_to(centres, component_sds.shape), component_sds)
    return Mixture(np.log(fit.weights)[:, None], components), CentredFit(
        len(means),
        slope,
        slope_se,
        float(np.sqrt(fit.weights @ spreads**2)),
        is_spread_proportional=len(spread_units) > 1,
        is_integrated=False,
        is_slope_positive=is_slope_positive,
    )


def _choose_spread_units(likelihood: EstimateLikelihood, means: Array, sds: Array) -> Array:
    """Each row's spread relative to a typical row's, or one element if it is common."""
    common = np.ones(1)
    if np.ptp(sds) == 0:
        return common

    def compute_evidence(spread_units: Array) -> float:
        spreads = _build_spread_grid(likelihood, means, spread_units)
        return _regress(likelihood, means, spreads, spread_units).log_evidence.max()

    return max(common, sds / np.median(sds), key=compute_evidence)


def _build_resolvable_grid(
    likelihood: EstimateLikelihood, centres: Array, spread_units: Array, row_weights: Array
) -> Array:
    """Starts at a variance of half its own standard error, which is indistinguishable from 0.

    Maximum likelihood often selects a narrower component if there is one. With imprecise data,
    95% intervals then cover as little as 80% on average.
    """
    se = np.broadcast_to(likelihood.se / spread_units, row_weights.shape)
    grid = build_sd_grid((likelihood.observation - centres) / spread_units, se)
    variance_se = se.min() ** 2 * np.sqrt(2 / (row_weights @ (se.min() / se) ** 4))
    smallest = np.sqrt(variance_se / 2)
    return np.append(smallest, grid[grid > smallest])


def _fit_slope(likelihood: Gaussian, means: Array, spread_units: Array) -> tuple[float, float]:
    """The slope and its SE, by parabolic steps on the likelihood profiled over the mixture.

    A normal likelihood is used for a t too, since the mixture absorbs its heavier tails.
    """
    spreads = _build_spread_grid(likelihood, means, spread_units)
    regression = _regress(likelihood, means, spreads, spread_units)
    best = regression.log_evidence.argmax()
    slope, slope_se = float(regression.slope[best]), float(regression.slope_se[best])

    scale = np.hypot(likelihood.se, spreads[best] * spread_units)
    scale = np.broadcast_to(scale, means.shape)
    # Stratifying by each row's influence on the slope removes most of the sampling error.
    residuals = likelihood.observation - slope / 2 * means
    influences = means * residuals / (likelihood.se**2 + residuals**2 / 2)
    rows, weights = sample_rows(influences, _MAX_SLOPE_ROW_COUNT)
    likelihood, means = likelihood.take(rows), means[rows]
    spread_units = np.broadcast_to(spread_units, scale.shape)[rows]
    grid = _build_resolvable_grid(likelihood, slope * means, spread_units, weights)

    def compute_profile(slope: float) -> float:
        fit = fit_scale_mixture(likelihood, slope * means, spread_units, weights, grid)
        return fit.log_likelihood

    # A sample adds its own error to the slope's.
    information = weights * (means / scale[rows]) ** 2
    inflation = np.sqrt(np.average(weights, weights=information))
    step = 2 * slope_se * inflation
    # Rows without an effect bias the slope towards 0, which can give the profile two modes.
    starts = slope * np.array([1, 0.7, 0.4, 0.1])
    centre, slope = max((compute_profile(start), start) for start in starts)
    for _ in range(_MAX_SLOPE_ITERATIONS):
        below, above = compute_profile(slope - step), compute_profile(slope + step)
        curvature = 2 * centre - below - above
        # The vertex of the parabola, but at most 4 steps away.
        vertex = (above - below) / (2 * max(curvature, abs(above - below) / 8, 1e-9))
        candidate = slope + step * vertex
        if abs(vertex) < 1 and curvature > 0:
            slope_se = step / np.sqrt(curvature) * inflation
            if step < 4 * slope_se:
                return float(candidate), float(slope_se)
            step = max(2 * slope_se, step / 8)  # outliers made the initial step too coarse
        if (at_candidate := compute_profile(candidate)) > centre:
            slope, centre = candidate, at_candidate
        elif abs(vertex) >= 1:
            slope, centre = slope + step * np.sign(vertex), max(below, above)
    return float(slope), float(slope_se)


def _regress(
    likelihood: EstimateLikelihood, means: Array, spreads: Array, spread_units: Array
) -> _Regression:
    estimates = likelihood.observation
    results = []
    for spread in spreads:
        precision = np.broadcast_to(
            1 / (likelihood.se**2 + (spread * spread_units) ** 2), estimates.shape
        )
        information = precision @ means**2
        slope = precision @ (means * estimates) / information
        deviance = precision @ (estimates - slope * means) ** 2 - np.log(precision).sum()
        results.append((slope, information**-0.5, -0.5 * (deviance + np.log(information))))
    return _Regression(*np.array(results).T)


def _build_spread_grid(likelihood: EstimateLikelihood, means: Array, spread_units: Array) -> Array:
    """Midpoints from 0 to where the spread's posterior has fallen by `_LOG_EVIDENCE_RANGE`."""
    largest = 10 * np.max((np.abs(likelihood.observation) + likelihood.se) / spread_units)
    candidates = np.geomspace(np.min(likelihood.se / spread_units) / 10, largest, 40)
    log_evidence = _regress(likelihood, means, candidates, spread_units).log_evidence
    last = int(np.flatnonzero(log_evidence > log_evidence.max() - _LOG_EVIDENCE_RANGE)[-1])
    upper = candidates[min(last + 1, len(candidates) - 1)]
    return upper * (np.arange(_SPREAD_NODE_COUNT) + 0.5) / _SPREAD_NODE_COUNT


def _build_slope_grid(centre: float, se: float, is_positive: bool) -> tuple[Array, Array]:
    """Midpoints and widths, of shape (nodes, 1), that are densest at `centre`."""
    lowest = -_SLOPE_GRID_LIMIT
    if is_positive:
        centre = max(centre, 0.0)
        lowest = max(lowest, np.arcsinh(-centre / se))
    step = (_SLOPE_GRID_LIMIT - lowest) / _SLOPE_NODE_COUNT
    nodes = lowest + step * (np.arange(_SLOPE_NODE_COUNT)[:, None] + 0.5)
    return centre + se * np.sinh(nodes), se * np.cosh(nodes) * step


def _integrate_hyperparameters(
    likelihood: EstimateLikelihood, means: Array, spread_units: Array, is_slope_positive: bool
) -> tuple[Mixture, CentredFit]:
    """Flat hyperpriors. Each row's prior is its predictive distribution given the other rows.

    Given the spread, the slope's posterior is replaced by the normal with the same moments,
    which is exact under a normal likelihood.
    """
    spreads = _build_spread_grid(likelihood, means, spread_units)
    regression = _regress(likelihood, means, spreads, spread_units)
    nodes = []
    for spread, centre, width in zip(spreads, *regression[:2], strict=True):
        slopes, widths = _build_slope_grid(centre, width, is_slope_positive)
        components = Normal(slopes * means, (spread * spread_units)[None])
        by_row = likelihood.log_marginal_likelihood(components)
        joint = np.log(widths) + by_row.sum(axis=1, keepdims=True)
        # The last column leaves out no row.
        log_weights = np.concatenate([joint - by_row, joint], axis=1)
        log_mass = logsumexp(log_weights)
        shares = np.exp(log_weights - log_mass)
        mean = (shares * slopes).sum(axis=0)
        nodes.append((log_mass, mean, (shares * (slopes - mean) ** 2).sum(axis=0)))
    log_mass, slope_mean, slope_variance = np.stack(nodes, axis=1)

    sds = np.sqrt((spreads[:, None] * spread_units) ** 2 + slope_variance[:, :-1] * means**2)
    mixture = Mixture.from_log_weights(log_mass[:, :-1], Normal(slope_mean[:, :-1] * means, sds))
    slope_nodes = Normal(slope_mean[:, -1:], np.sqrt(slope_variance[:, -1:]))
    slope_posterior = Mixture.from_log_weights(log_mass[:, -1:], slope_nodes)
    slope, slope_se = slope_posterior.compute_moments()
    return mixture, CentredFit(
        len(means),
        float(slope[0]),
        float(slope_se[0]),
        float(slope_posterior.average(spreads[:, None])[0]),
        is_spread_proportional=len(spread_units) > 1,
        is_integrated=True,
        is_slope_positive=is_slope_positive,
    )
