"""Integration over a hierarchical model's hyperparameters, by the midpoint rule.

The lattice is refined until it resolves every row's prior and posterior, and extended until its
ends carry no mass for any row. Its first dimension is the dispersion, which starts at 0. The
likelihood is even in the dispersion, so the rule converges quickly at 0 too.
"""

from collections.abc import Callable
from itertools import product

import numpy as np

from priorlens.core.distributions.family import Family
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.prior import BetweenStudySd
from priorlens.core.likelihoods.likelihood import Likelihood
from priorlens.core.numerics.rows import Array, logsumexp
from priorlens.errors import NumericalError

_MAX_STEP = 0.25
_CELLS_PER_SD = 1.0
_MAX_COORDINATE = 300.0
_BATCH_ELEMENTS = 1 << 16

# Lattice points (dimensions, nodes) to their log weights and components, each (nodes, rows).
NodeFunction = Callable[[Array], tuple[Array, Family]]


def summarize_between_sd(sds: Array, log_weights: Array) -> BetweenStudySd:
    order = np.argsort(sds)
    weights = np.exp(log_weights[order] - logsumexp(log_weights))
    quantiles = np.interp([0.5, 0.025, 0.975], weights.cumsum() - weights / 2, sds[order])
    return BetweenStudySd(*map(float, quantiles))


def _stack_prior_and_posterior(log_weights: Array, components: Family, data: Likelihood) -> Array:
    return np.concatenate(
        [log_weights, log_weights + data.log_marginal_likelihood(components)], axis=1
    )


def build_lattice(
    evaluate_nodes: NodeFunction, data: Likelihood, dimensions: int, depth: float
) -> tuple[Array, Array]:
    """Cells within `depth` log units of any row's prior or posterior maximum; and the step."""

    def compute_log_weights(cells: Array) -> Array:
        points = ((cells + 0.5) * step).T
        batch = max(_BATCH_ELEMENTS // len(data.estimate), 1)
        batches = np.split(points, range(batch, len(cells), batch), axis=1)
        return np.concatenate(
            [
                _stack_prior_and_posterior(*evaluate_nodes(batch_points), data)
                for batch_points in batches
            ]
        )

    step = np.full(dimensions, 8 * _MAX_STEP)
    cells = np.array(list(product(range(4), *[range(-2, 2)] * (dimensions - 1))))
    for _ in range(40):
        cells, weights = _flood_fill(cells, compute_log_weights, depth, step)
        widths = _compute_min_conditional_sd(cells, np.exp(weights, out=weights))
        # A fixed target width keeps the node count, and so the cost of a row, about constant.
        target_step = np.minimum(step * np.clip(widths / _CELLS_PER_SD, 0.25, 1), _MAX_STEP)
        if np.all(target_step > 0.9 * step):
            return cells, step
        target_step = np.maximum(target_step, step / 4)
        cells, step = (
            np.unique(((cells + 0.5) * step // target_step).astype(int), axis=0),
            target_step,
        )
    raise NumericalError("the grid for a learned prior could not be made fine enough")


def prune_components(
    log_weights: Array, components: Family, data: Likelihood, depth: float
) -> Mixture:
    """Keeps each row's components of largest weight, which differ for an outlier."""
    parameters = list(vars(components).values())
    if log_weights.shape[1] > 1:
        weights = _stack_prior_and_posterior(log_weights, components, data)
        relevance = np.maximum(*np.split(weights - weights.max(axis=0), 2, axis=1))
        count = int((relevance > -depth).sum(axis=0).max())
        if count < 0.8 * len(relevance):
            kept = np.argsort(-relevance, axis=0)[:count]
            log_weights, *parameters = (
                np.take_along_axis(np.broadcast_to(value, relevance.shape), kept, axis=0)
                for value in (log_weights, *parameters)
            )
    return Mixture.from_log_weights(log_weights, type(components)(*parameters))


def _flood_fill(
    cells: Array, compute_log_weights: Callable[[Array], Array], depth: float, step: Array
) -> tuple[Array, Array]:
    """Adds neighbours until no cell that carries mass lacks one, and keeps those that carry it."""
    visited = set(map(tuple, cells.tolist()))
    offsets = np.array(list(product((-1, 0, 1), repeat=cells.shape[1])))
    blocks, frontier, best = [], cells, np.full(1, -np.inf)
    while len(frontier):
        if np.abs(frontier * step).max() > _MAX_COORDINATE:
            raise NumericalError("a learned prior is improper for these data")
        weights = compute_log_weights(frontier)
        if np.isnan(weights).any():
            raise NumericalError("a learned prior could not be computed for these data")
        blocks.append((frontier, weights))
        best = np.maximum(best, weights.max(axis=0))
        neighbours = (frontier[(weights > best - depth).any(axis=1)][:, None] + offsets).reshape(
            -1, len(step)
        )
        new = sorted({cell for cell in map(tuple, neighbours.tolist()) if cell[0] >= 0} - visited)
        visited.update(new)
        frontier = np.array(new)
    has_mass = [(weights > best - depth).any(axis=1) for _, weights in blocks]
    pairs = list(zip(blocks, has_mass, strict=True))
    cells = np.concatenate([block[0][keep] for block, keep in pairs])
    return cells, np.concatenate([block[1][keep] - best for block, keep in pairs])


def _compute_min_conditional_sd(cells: Array, mass: Array) -> Array:
    """In each dimension, the least SD in cells of any row's weights, the others held fixed."""
    total = mass.sum(axis=0)
    offsets = (cells - cells[0]).astype(float)
    mean = offsets.T @ mass / total
    products = (offsets[:, :, None] * offsets[:, None]).reshape(len(cells), -1)
    second = (products.T @ mass / total).reshape(len(mean), len(mean), -1)
    covariance = second - mean[:, None] * mean + 1e-6 * np.eye(len(mean))[:, :, None]
    variance = np.einsum("iir->ir", covariance)
    if len(mean) == 2:
        variance = variance - covariance[0, 1] ** 2 / variance[::-1]
    return np.sqrt(np.maximum(variance.min(axis=1), 0))
