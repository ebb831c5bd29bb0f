"""Power-scaling sensitivity (Kallioinen et al. 2024), for many parameters at once.

It is the cumulative Jensen-Shannon distance between the posterior and the posterior with a density
raised to a power α, divided by |log₂ α|. arviz-stats computes it for one parameter at a time and
for unweighted draws only; the tests compare the two.
"""

import numpy as np

from priorlens.core.distributions.sample import Sample
from priorlens.core.numerics.rows import Array

POWERS = (0.99, 1.01)
_MAX_SERIES_SQUARE = 1e-3  # below this, three terms have a relative error under 4e-11

# For each of POWERS, (draws, 1) importance weights. Empty if the density is constant.
type PowerWeights = tuple[Array, ...]


def _compute_squared_distance(total: Array, difference: Array, gaps: Array) -> Array:
    """From the sum and the difference of two distribution functions, at each gap between draws.

    With d = difference / total, the divergence's integrand is total / 2 × f(d), where
    f(d) = (1 + d) ln(1 + d) + (1 − d) ln(1 − d) = d² + d⁴/6 + d⁶/15 + ...
    """
    squares = np.square(difference / total)
    integrand = ((squares * (1 / 15) + 1 / 6) * squares + 1) * squares
    if (is_large := squares > _MAX_SERIES_SQUARE).any():
        d = np.sqrt(np.minimum(squares[is_large], 1 - 1e-15))
        integrand[is_large] = (1 + d) * np.log1p(d) + (1 - d) * np.log1p(-d)
    areas = total * gaps
    return np.vecdot(areas, integrand) / (areas.sum(axis=1) * 2 * np.log(2))


def _compute_chunk_sensitivity(posterior: Sample, power_weights: PowerWeights) -> Array:
    def compute_cdf(weights: Array) -> Array:
        return posterior.sort_by_draws(weights)[:, :-1].cumsum(axis=1)

    gaps = np.diff(posterior.sort_by_draws(posterior.draws), axis=1)
    twice_cdf = 2 * compute_cdf(posterior.weights)
    gradients = []
    for power, importance_weights in zip(POWERS, power_weights, strict=True):
        weights = posterior.weights * importance_weights
        difference = compute_cdf(weights / weights.sum() - posterior.weights)
        # Draws of weight 0 can make both distribution functions 0, or both 1.
        total = np.clip(twice_cdf + difference, 1e-14, 2 - 1e-14)
        # The distance is not symmetric under θ → −θ, so the larger of the two is taken.
        squares = [_compute_squared_distance(x, difference, gaps) for x in (total, 2 - total)]
        gradients.append(np.sqrt(np.maximum(*squares)) / abs(np.log2(power)))
    return np.mean(gradients, axis=0)


def compute_sensitivity(posterior: Sample, power_weights: PowerWeights | None) -> Array:
    """NaN if the density is unknown, and for a constant parameter."""
    if not power_weights:
        return np.full(posterior.draws.shape[1], np.nan if power_weights is None else 0.0)
    return posterior.map_chunks(lambda chunk, _: _compute_chunk_sensitivity(chunk, power_weights))
