"""Outcomes under a likelihood with a monotone likelihood ratio: normal, binomial or Poisson.

Whatever the prior, the observations that support a claim then form one interval.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import ndtri

from priorlens.core.claim import Claim
from priorlens.core.distributions.point_mass import NULL_VALUE
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.conjugate import INTEGER_TOLERANCE, Conjugate
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.numerics import roots
from priorlens.core.numerics.rows import Array
from priorlens.core.outcomes.margin import make_margin_function
from priorlens.core.outcomes.shared_prior import interpolate_over_se

Region = tuple[Array, Array]  # an open interval; both bounds are inf if it is empty

_INTERPOLATION_TOLERANCE = 1e-6


def find_claim_region(prior: Prior, likelihood: Conjugate, claim: Claim) -> Region:
    """The observations that support the claim."""
    if prior.null_probability is not None and (is_certain := prior.null_probability == 1).any():
        # With null_probability = 1 the posterior is constant, so a search would not terminate.
        uncertain = replace(
            prior, null_probability=np.where(is_certain, 0.5, prior.null_probability)
        )
        low, high = find_claim_region(uncertain, likelihood, claim)
        low_if_certain = np.where(claim.contains(NULL_VALUE), -np.inf, np.inf)
        return np.where(is_certain, low_if_certain, low), np.where(is_certain, np.inf, high)
    if not isinstance(likelihood, Gaussian) or (
        prior.single_normal and not claim.is_two_sided_region
    ):
        return _solve_region(prior, likelihood, claim)

    def solve_standardized(prior: Prior, likelihood: Gaussian, claim: Claim) -> Array:
        return (np.stack(_solve_region(prior, likelihood, claim)) - claim.boundary) / likelihood.se

    bounds = interpolate_over_se(
        solve_standardized, prior, likelihood, claim, _INTERPOLATION_TOLERANCE
    )
    low, high = claim.boundary + bounds * likelihood.se
    return low, high


def _solve_region(prior: Prior, likelihood: Conjugate, claim: Claim) -> Region:
    find_critical_value = partial(_find_critical_observation, prior, likelihood)
    if not claim.is_two_sided_region:
        critical, upward = find_critical_value(claim), claim.side > 0
        return np.where(upward, critical, -np.inf), np.where(upward, np.inf, critical)

    # `within` needs both of its one-sided claims, and holds on a subinterval of their region.
    low, high = map(find_critical_value, claim.split_one_sided())
    start, stop = np.full((2, len(low)), np.inf)
    rows = np.flatnonzero(low < high)
    compute_margin = make_margin_function(prior, likelihood, claim)
    # Under one normal prior the claim is most probable at the midpoint.
    max_iterations = 1 if prior.single_normal else 24
    inside = roots.find_positive_point(compute_margin, rows, low[rows], high[rows], max_iterations)
    rows, inside = rows[~np.isnan(inside)], inside[~np.isnan(inside)]
    padding = 1e-5 * (high[rows] - low[rows])  # a root can equal a one-sided one
    start[rows], stop[rows] = (
        roots.find_bracketed_root(compute_margin, rows, bound, inside, 1e-8)
        for bound in (low[rows] - padding, high[rows] + padding)
    )
    return start, stop


def _find_critical_observation(prior: Prior, likelihood: Conjugate, claim: Claim) -> Array:
    normal = prior.single_normal
    if normal and isinstance(likelihood, Gaussian):
        precision_ratio = (likelihood.se / normal.sd) ** 2
        distance = claim.side * ndtri(claim.level) * likelihood.se * np.sqrt(1 + precision_ratio)
        critical = claim.boundary + distance - precision_ratio * (normal.mean - claim.boundary)
        return np.broadcast_to(critical, likelihood.observation.shape)
    expected = likelihood.with_observation(claim.boundary * likelihood.size)
    lowest, highest, step = expected.get_observation_range()
    side = np.broadcast_to(claim.side, likelihood.observation.shape)
    compute_margin = make_margin_function(prior, likelihood, claim)
    return roots.find_increasing_root(
        lambda observation, rows: side[rows] * compute_margin(observation, rows),
        np.clip(expected.observation + 2 * side * step, lowest, highest),
        step,
        (lowest, highest),
        roots.PROBIT_TOLERANCE,
    )


def find_nearest_bound(observation: Array, region: Region, is_discrete: bool) -> Array:
    """The nearest observation across a bound of `region`; NaN if it has no finite bound."""
    low, high = region
    at_low = np.abs(observation - low) < np.abs(observation - high)
    bound = np.where(at_low, low, high)
    if is_discrete:
        last_outside = np.where(
            at_low, np.floor(bound + INTEGER_TOLERANCE), np.ceil(bound - INTEGER_TOLERANCE)
        )
        inward = np.where(at_low, 1, -1)
        bound = last_outside + np.where(inward * (observation - last_outside) > 0, 0, inward)
    return np.where(np.isfinite(bound), bound, np.nan)
