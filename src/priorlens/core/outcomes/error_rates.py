"""The false-claim rate, the power and the tipping result, under each kind of likelihood."""

from collections.abc import Callable
from functools import partial

import numpy as np

from priorlens.core.claim import Claim
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.conjugate import Conjugate
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.likelihoods.likelihood import Likelihood
from priorlens.core.likelihoods.normal_mixture import NormalMixtureLikelihood
from priorlens.core.likelihoods.student_t import StudentT
from priorlens.core.numerics.rows import Array, Columns
from priorlens.core.outcomes import grid_search, monotone, t_sampling, t_tipping


def compute_power(prior: Prior, likelihood: Likelihood, claim: Claim, theta: Array) -> Array:
    """P(the claim is supported | θ), on either side for `beyond`."""
    rates = [_compute_side_power(prior, likelihood, side, theta) for side in _list_sides(claim)]
    return np.minimum(sum(rates, np.zeros(1)), 1)


def compute_outcome_columns(prior: Prior, likelihood: Likelihood, claim: Claim) -> Columns:
    """`false_claim_rate` and `tipping_result`."""
    counts_both_sides = claim.threshold == 0 and len(_list_sides(claim)) > 1  # both are false at 0
    if claim.is_either_side and isinstance(likelihood, Gaussian | StudentT) and prior.is_symmetric:
        # By reflection, every row needs only the upper side.
        reflected = likelihood.with_observation(claim.side * likelihood.observation)
        rate, tipping = _compute_side_outcomes(prior, reflected, claim.with_side(1))
        rate, tipping = (1 + counts_both_sides) * rate, claim.side * tipping
    else:
        rate, tipping = _compute_side_outcomes(prior, likelihood, claim)
        if counts_both_sides:
            opposite = claim.with_side(-claim.side)
            if isinstance(likelihood, StudentT):
                rate = rate + t_sampling.compute_boundary_rate(
                    prior, likelihood, opposite, claim.boundary
                )
            else:
                rate = rate + _compute_side_power(prior, likelihood, opposite, claim.boundary)
    return {"false_claim_rate": np.minimum(rate, 1), "tipping_result": tipping}


def _compute_side_outcomes(
    prior: Prior, likelihood: Likelihood, claim: Claim
) -> tuple[Array, Array]:
    """The false-claim rate on the claim's own side, and the tipping result."""
    compute_rate: Callable[[Array], Array]
    if isinstance(likelihood, Conjugate):
        region = monotone.find_claim_region(prior, likelihood, claim)
        compute_rate = partial(likelihood.compute_interval_probability, *region)
        bound = monotone.find_nearest_bound(likelihood.observation, region, likelihood.is_discrete)
        tipping = bound / likelihood.size
    elif isinstance(likelihood, StudentT):
        compute_rate = partial(t_sampling.compute_boundary_rate, prior, likelihood, claim)
        tipping = t_tipping.find_tipping_estimate(prior, likelihood, claim)
    else:
        crossings = grid_search.find_crossings(prior, _require_mixture(likelihood), claim)
        compute_rate, tipping = crossings.compute_power, crossings.find_nearest()
    rate = compute_rate(claim.boundary)
    if claim.is_two_sided_region and not (isinstance(likelihood, StudentT) and prior.is_symmetric):
        rate = np.maximum(rate, compute_rate(-claim.boundary))
    return rate, tipping


def _list_sides(claim: Claim) -> list[Claim]:
    """The claim on its own side, and on the opposite one if that would also be reported."""
    if claim.is_either_side and not claim.side_from_prior:
        return [claim, claim.with_side(-claim.side)]
    return [claim]


def _compute_side_power(prior: Prior, likelihood: Likelihood, claim: Claim, theta: Array) -> Array:
    if isinstance(likelihood, Conjugate):
        region = monotone.find_claim_region(prior, likelihood, claim)
        return likelihood.compute_interval_probability(*region, theta)
    if isinstance(likelihood, StudentT):
        return t_sampling.compute_power(prior, likelihood, claim, theta)
    return grid_search.find_crossings(prior, _require_mixture(likelihood), claim).compute_power(
        theta
    )


def _require_mixture(likelihood: Likelihood) -> NormalMixtureLikelihood:
    if not isinstance(likelihood, NormalMixtureLikelihood):
        raise TypeError(f"no sampling distribution is defined for {type(likelihood).__name__}")
    return likelihood
