"""The Monte Carlo error of a probability estimated from weighted draws."""

import math
from typing import NamedTuple

import numpy as np

from priorlens.core.claim import Claim
from priorlens.core.distributions.sample import Sample
from priorlens.core.numerics.rows import Array

_STANDARD_ERRORS = 2
# Less than 3/n of a distribution lies beyond the most extreme of n draws, with 95% confidence.
_EDGE_DRAW_COUNT = 3


def compute_standard_error(terms: Array) -> Array:
    """The SE of the sum of (draws, rows) terms that are centred on 0.

    Batch means allow for autocorrelation. The SE for independent draws is a lower limit.
    """
    batch_count = math.isqrt(len(terms))
    starts = np.linspace(0, len(terms), batch_count, endpoint=False).astype(int)
    batch_variance = (np.add.reduceat(terms, starts) ** 2).sum(axis=0) / (1 - 1 / batch_count)
    return np.sqrt(np.maximum(batch_variance, np.einsum("ij,ij->j", terms, terms)))


class _Tail(NamedTuple):
    mass: Array  # the weight of the outermost draws, as an estimate of the mass beyond them
    starts_inside: Array  # the claim contains the most extreme draw
    ends_inside: Array  # the claim extends to infinity


def _list_tails(sample: Sample, claim: Claim) -> list[_Tail]:
    return [
        _Tail(
            sample.weights[order[:_EDGE_DRAW_COUNT], 0].sum(axis=0),
            claim.contains(np.take_along_axis(sample.draws, order[:1], axis=0)[0]),
            claim.contains(np.full(1, limit)),
        )
        for order, limit in ((sample.order, -np.inf), (sample.order[::-1], np.inf))
    ]


def compute_probability_se(sample: Sample, claim: Claim) -> Array:
    """If no draw crosses the boundary, it is the weight that one draw beyond it would have."""
    is_inside = claim.contains(sample.draws)
    se = compute_standard_error((is_inside - sample.compute_mean(is_inside)) * sample.weights)
    for mass, starts_inside, ends_inside in _list_tails(sample, claim):
        se = np.maximum(se, mass / _EDGE_DRAW_COUNT * (starts_inside != ends_inside))
    return np.maximum(se, 1 / (sample.effective_size + 1))


def bound_probability(sample: Sample, claim: Claim) -> tuple[Array, Array]:
    """Lower and upper bounds on P(claim), given the Monte Carlo error.

    Besides two SEs it allows for the mass beyond the extreme draws, which no SE can show, and
    which is large where the weights grow towards a tail.
    """
    probability = sample.compute_mean(claim.contains(sample.draws))
    margin = _STANDARD_ERRORS * compute_probability_se(sample, claim)
    unsampled_inside, unsampled_outside = np.zeros((2, len(probability)))
    for mass, starts_inside, ends_inside in _list_tails(sample, claim):
        unsampled_inside += mass * (starts_inside | ends_inside)
        unsampled_outside += mass * ~(starts_inside & ends_inside)
    lower = (probability - margin) / (1 + unsampled_outside)
    return lower, (probability + margin + unsampled_inside) / (1 + unsampled_inside)


def flag_unresolved(data: Sample, posterior: Sample, claim: Claim) -> Array:
    """True where the draws do not determine whether the data view meets the claim's level."""

    def flag_side(one_sided: Claim) -> Array:
        bounds = data.map_chunks(lambda chunk, _: np.array(bound_probability(chunk, one_sided)))
        return (bounds[0] <= claim.level) & (claim.level < bounds[1])

    def flag_supported(one_sided: Claim) -> Array:
        return posterior.map_chunks(lambda chunk, _: claim.is_supported(chunk.log_odds(one_sided)))

    if not claim.is_either_side:
        return flag_side(claim)
    # A side that the posterior supports is the one that is assessed.
    above, below = claim.with_side(1), claim.with_side(-1)
    return (flag_side(above) & ~flag_supported(below)) | (flag_side(below) & ~flag_supported(above))
