"""The estimate at which a claim's support changes, under a t likelihood.

The probability is not monotone in the estimate: a prior with lighter tails than the likelihood's
discounts an extreme estimate, so the posterior returns to the prior. The tipping result is the
first crossing from the data view's own critical value. A further one is used only for an estimate
that lies beyond it.
"""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from priorlens.core.claim import Claim
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.student_t import StudentT
from priorlens.core.numerics import roots
from priorlens.core.numerics.rows import Array
from priorlens.core.outcomes.margin import make_margin_function
from priorlens.core.outcomes.monotone import find_nearest_bound
from priorlens.core.outcomes.shared_prior import interpolate_over_se
from priorlens.core.outcomes.t_sampling import MAX_DF

_SCAN_GRID = tuple(np.linspace(1, 0, 10))
_INTERPOLATION_TOLERANCE = 1e-5


def find_tipping_estimate(prior: Prior, likelihood: StudentT, claim: Claim) -> Array:
    observation, se = (
        likelihood.observation,
        np.broadcast_to(likelihood.se, likelihood.observation.shape),
    )
    capped = replace(likelihood, df=np.minimum(likelihood.df, MAX_DF))
    bounds = interpolate_over_se(_find_region, prior, capped, claim, _INTERPOLATION_TOLERANCE)
    low, high = claim.boundary + bounds * se
    tipping = find_nearest_bound(observation, (low, high), is_discrete=False)

    compute_margin = make_margin_function(prior, likelihood, claim)
    is_supported = compute_margin(observation, np.arange(len(observation))) > 0
    is_inside = (low < observation) & (observation < high)
    if len(rows := np.flatnonzero(is_supported != is_inside)):
        target = np.where(np.isnan(tipping), claim.get_nearest_boundary(observation), tipping)
        distance = (target - observation)[rows]
        nearer = _find_sign_change(
            compute_margin, rows, observation[rows], distance, np.abs(distance) / 4
        )
        tipping[rows] = np.where(np.isnan(nearer), tipping[rows], nearer)
    return tipping


def _find_region(prior: Prior, likelihood: StudentT, claim: Claim) -> Array:
    """The bounds of the supporting estimates, in SEs from the claim's boundary."""
    if claim.is_two_sided_region:
        low, high = (_find_crossing(prior, likelihood, claim, side) for side in (1, -1))
    else:
        crossing, upward = _find_crossing(prior, likelihood, claim, claim.side), claim.side > 0
        low, high = np.where(upward, crossing, -np.inf), np.where(upward, np.inf, crossing)
    return np.where(low < high, (np.stack([low, high]) - claim.boundary) / likelihood.se, np.inf)


def _find_crossing(prior: Prior, likelihood: StudentT, claim: Claim, inward: Array | int) -> Array:
    """The crossing at which support begins in the direction `inward`; ±inf if there is none."""
    rows, se = np.arange(len(likelihood.observation)), likelihood.se
    centre, scale = prior.mixture.components.compute_centre_and_scale()
    extent = (np.abs(centre - claim.boundary) + 3 * np.where(np.isinf(scale), 0, scale)).max(axis=0)
    # An estimate's influence on the posterior is greatest √df SEs away.
    search_radius = 3 * (extent + (np.sqrt(likelihood.df) + 3) * se)
    offset = stdtrit(likelihood.df, claim.level) * se
    if claim.is_two_sided_region:
        start = -inward * np.maximum(claim.threshold - offset, 0)
    else:
        start = claim.boundary + inward * offset
    start = np.broadcast_to(start, rows.shape)
    compute_margin = make_margin_function(prior, likelihood, claim)
    direction = np.where(compute_margin(start, rows) > 0, -inward, inward)
    crossing = _find_sign_change(
        compute_margin, rows, start, direction * (search_radius + offset), se
    )
    if claim.is_two_sided_region:
        # The interval can lie wholly outward of the start, where the prior is off centre.
        missed = np.flatnonzero(np.isnan(crossing) & (direction == inward))
        distance, unit = (
            np.broadcast_to(x, rows.shape)[missed] for x in (-inward * search_radius, se)
        )
        entry = _find_sign_change(compute_margin, missed, start[missed], distance, unit)
        missed, entry, distance, unit = (
            x[~np.isnan(entry)] for x in (missed, entry, distance, unit)
        )
        exit_ = _find_sign_change(
            compute_margin, missed, entry - inward * 1e-3 * unit, distance, unit
        )
        crossing[missed] = np.where(np.isnan(exit_), -inward * np.inf, exit_)
    return np.where(np.isnan(crossing), direction * np.inf, crossing)


def _find_sign_change(
    compute_margin: roots.RowFunction, rows: Array, start: Array, distance: Array, unit: Array
) -> Array:
    """The first sign change within `distance` of `start`, by steps that grow from about `unit`."""
    if not len(rows):
        return np.empty(0)
    extent, signed_unit = np.arcsinh(np.abs(distance) / unit), np.copysign(unit, distance)

    def to_estimate(remaining: Array, index: Array | slice) -> Array:
        return start[index] + signed_unit[index] * np.sinh((1 - remaining) * extent[index])

    remaining = roots.find_first_sign_change(
        lambda remaining, index: compute_margin(to_estimate(remaining, index), rows[index]),
        len(rows),
        _SCAN_GRID,
        roots.PROBIT_TOLERANCE,
        peak_iterations=9,
    )
    return to_estimate(remaining, slice(None))
