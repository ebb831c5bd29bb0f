"""Scale mixtures of normals fitted by penalised maximum likelihood (Stephens 2017).

The zero-centred fit is that of `ashr::ash(estimate, se, mixcompdist = "normal")`: the same grid
of SDs, and the same penalty in favour of the point mass.
"""

from typing import NamedTuple

import numpy as np

from priorlens.core.adaptive.mixture_weights import fit_mixture_weights
from priorlens.core.distributions.normal import Normal
from priorlens.core.likelihoods.estimate import EstimateLikelihood
from priorlens.core.numerics.rows import Array, select_rows

NULL_PSEUDO_COUNT = 9.0  # a Dirichlet parameter of 10 on the point mass
_WARM_START_ROW_COUNT = 4000
_CHUNK_SIZE = 2048
_MAX_GRID_SIZE = 120


class ScaleMixture(NamedTuple):
    """The components of positive weight. An SD of 0 is the point mass."""

    weights: Array
    sds: Array
    log_likelihood: float  # with the penalty, if there is a point mass

    @property
    def null_probability(self) -> float:
        return float(self.weights[self.sds == 0].sum())


class RowSample(NamedTuple):
    rows: Array
    weights: Array  # how many of the table's rows each one represents


def sample_rows(scores: Array, size: int) -> RowSample:
    """The rows of largest |score|, and the rest evenly by rank, whatever the table's order."""
    if len(scores) <= size:
        return RowSample(np.arange(len(scores)), np.ones(len(scores)))
    tail_size = size // 4
    by_magnitude = np.argpartition(np.abs(scores), -tail_size)
    bulk, tail = by_magnitude[:-tail_size], by_magnitude[-tail_size:]
    bulk = bulk[np.argsort(scores[bulk])]
    stride = (len(scores) - tail_size) / (size - tail_size)
    ranks = ((np.arange(size - tail_size) + 0.5) * stride).astype(int)
    return RowSample(
        np.concatenate([bulk[ranks], tail]),
        np.repeat([stride, 1.0], [size - tail_size, tail_size]),
    )


def build_sd_grid(residuals: Array, se: Array) -> Array:
    """SDs in a ratio of √2, from a tenth of the smallest SE to twice the largest excess."""
    smallest = se.min() / 10
    excess = np.max(residuals**2 - se**2)
    largest = 2 * np.sqrt(excess) if excess > 0 else 8 * smallest
    step_count = max(int(np.ceil(2 * np.log2(largest / smallest) - 1e-9)), 0)
    grid = largest * np.sqrt(2) ** np.arange(-step_count, 1)
    # One extreme SE or estimate would otherwise add a component for every factor of √2.
    if len(grid) > _MAX_GRID_SIZE:
        return np.geomspace(grid[0], grid[-1], _MAX_GRID_SIZE)
    return grid


def fit_scale_mixture(
    likelihood: EstimateLikelihood,
    centres: Array,
    spread_units: Array,
    row_weights: Array,
    sds: Array,
) -> ScaleMixture:
    """Row i has the prior Σₖ πₖ N(centres[i], (sds[k] · spread_units[i])²)."""
    row_count = len(likelihood.observation)
    has_point_mass = bool(sds[0] == 0)
    matrix = np.zeros((len(sds), row_count + has_point_mass))
    log_scale = 0.0
    for start in range(0, row_count, _CHUNK_SIZE):
        rows = slice(start, min(start + _CHUNK_SIZE, row_count))
        components = Normal(
            select_rows(centres, rows)[None], sds[:, None] * select_rows(spread_units, rows)
        )
        log_likelihoods = likelihood.take(rows).log_marginal_likelihood(components)
        maxima = log_likelihoods.max(axis=0)
        # The floor avoids subnormal numbers, which are slow.
        np.exp(np.maximum(log_likelihoods - maxima, -200), out=matrix[:, rows])
        log_scale += row_weights[rows] @ maxima
    if has_point_mass:
        # The penalty acts as further rows that only the point mass explains.
        matrix[0, -1] = 1
        row_weights = np.append(row_weights, NULL_PSEUDO_COUNT)

    initial_weights = None
    if row_count > 2 * _WARM_START_ROW_COUNT:
        scores = (likelihood.observation - centres) / likelihood.se
        sample = sample_rows(np.append(scores, [np.inf] * has_point_mass), _WARM_START_ROW_COUNT)
        initial_weights = fit_mixture_weights(
            matrix[:, sample.rows], sample.weights * row_weights[sample.rows]
        )
    weights = fit_mixture_weights(matrix, row_weights, initial_weights)
    log_likelihood = log_scale + row_weights @ np.log(weights @ matrix)
    return ScaleMixture(weights[weights > 0], sds[weights > 0], float(log_likelihood))


def fit_zero_centred_mixture(
    likelihood: EstimateLikelihood, row_weights: Array | None = None
) -> ScaleMixture:
    sds = np.append(0.0, build_sd_grid(likelihood.observation, likelihood.se))
    if row_weights is None:
        row_weights = np.ones(len(likelihood.observation))
    return fit_scale_mixture(likelihood, np.zeros(1), np.ones(1), row_weights, sds)
