"""Prior-data conflict, by the prior predictive p-value."""

from collections.abc import Sequence

import numpy as np

from priorlens.core.distributions.point_mass import NULL_VALUE
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.likelihood import Likelihood
from priorlens.core.numerics.rows import Array, stack_components


def _compute_two_sided_p(lower_tail: Array, upper_tail: Array) -> Array:
    return np.minimum(1, 2 * np.minimum(lower_tail, upper_tail))


def compute_predictive_p(prior: Prior, likelihood: Likelihood, level: float = 0.0) -> Array:
    """The two-sided prior predictive p-value. `level` is as in `combine_part_tails`."""
    parts = map(prior.mixture.select_components, prior.part_slices)
    weights, tails = prior.get_part_weights(), list(map(likelihood.compute_mixture_tails, parts))
    if (null_probability := prior.null_probability) is not None:
        weights = [*((1 - null_probability) * weight for weight in weights), null_probability]
        tails.append(likelihood.compute_tails(NULL_VALUE))
    lower_tails, upper_tails = zip(*tails, strict=True)
    p_value = combine_part_tails(weights, lower_tails, upper_tails, level)
    return np.where(prior.is_proper, p_value, np.nan)


def combine_part_tails(
    weights: Sequence[Array],
    lower_tails: Sequence[Array],
    upper_tails: Sequence[Array],
    level: float,
) -> Array:
    """A mixture's two-sided predictive p-value, from its parts' weights and predictive tails.

    Data between two modes are in neither tail of the mixture. So where every part alone gives
    p < `level`, the largest of those p-values is used if it is smaller.
    """
    if len(weights) == 1:
        return _compute_two_sided_p(lower_tails[0], upper_tails[0])
    lower_tail, upper_tail = (
        sum((weight * tail for weight, tail in zip(weights, tails, strict=True)), np.zeros(1))
        for tails in (lower_tails, upper_tails)
    )
    p_value = _compute_two_sided_p(lower_tail, upper_tail)
    by_part = [
        np.where(weight > 0, _compute_two_sided_p(lower_tail, upper_tail), 0)[None]
        for weight, lower_tail, upper_tail in zip(weights, lower_tails, upper_tails, strict=True)
    ]
    largest = stack_components(by_part).max(axis=0)
    return np.where(largest < level, np.minimum(largest, p_value), p_value)
