"""The default alternatives to a continuous prior."""

from typing import NamedTuple

import numpy as np

from priorlens.core.claim import Claim
from priorlens.core.distributions.prior import Prior
from priorlens.core.numerics.rows import Array
from priorlens.results.alternative import Alternative

HALF_WEIGHT = 0.5
VAGUE_WEIGHT = 0.2
ODDS_FACTOR = 3.0
SCALE_FACTOR = 2.0


class AlternativePrior(NamedTuple):
    prior: Prior
    exists: Array  # false in rows where it is undefined, or equals the specified prior


def build_default_priors(prior: Prior, claim: Claim | None) -> dict[Alternative, AlternativePrior]:
    if prior.null_probability is not None:
        return _build_point_mass_priors(prior, prior.null_probability)
    is_proper = prior.is_proper
    discounted = prior.apply_power(np.full(1, HALF_WEIGHT))
    priors = {Alternative("weight", HALF_WEIGHT): AlternativePrior(discounted, is_proper)}
    if claim:
        centre = prior.compute_centre_and_scale()[0]
        priors[Alternative("sceptical")] = AlternativePrior(
            prior.shift_mean(claim.get_nearest_boundary(centre)), is_proper & claim.contains(centre)
        )
    informative, vague = prior.split_robust()
    priors[Alternative("robust", VAGUE_WEIGHT)] = AlternativePrior(
        informative.add_vague_component(np.full(1, VAGUE_WEIGHT), vague),
        ~np.isclose(prior.get_part_weights()[-1], VAGUE_WEIGHT) if vague else is_proper,
    )
    return priors


def multiply_scale(prior: Prior, factor: Array) -> Prior:
    """Widens each component of a location-scale prior about its own mean."""
    return prior.with_components(prior.mixture.components.apply_power(factor**-2.0))


def _build_point_mass_priors(
    prior: Prior, probability: Array
) -> dict[Alternative, AlternativePrior]:
    priors = {}
    for factor in (1 / ODDS_FACTOR, ODDS_FACTOR):
        varied = prior.with_point_mass(
            factor * probability / (factor * probability + (1 - probability))
        )
        priors[Alternative("null_odds", factor)] = AlternativePrior(
            varied, (probability > 0) & (probability < 1)
        )
    for factor in (1 / SCALE_FACTOR, SCALE_FACTOR):
        varied = multiply_scale(prior, np.full(1, factor))
        priors[Alternative("scale", factor)] = AlternativePrior(
            varied, prior.is_proper & (probability < 1)
        )
    return priors
