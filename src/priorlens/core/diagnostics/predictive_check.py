"""The posterior predictive check: observed data against replicates from the fitted model."""

import numpy as np

from priorlens.core.distributions.sample import Sample
from priorlens.core.numerics.rows import Array
from priorlens.results.draws import PredictiveCheck, PredictiveStatistic
from priorlens.results.rules import Rules

_MAX_GRID_POINTS = 200
_MAX_PLOTTED_REPLICATES = 1000


def _compute_statistics(values: Array) -> dict[str, Array]:
    """Over the first axis, which runs over observations."""
    if len(values) == 1:
        return {"mean": values[0]}
    return {
        "mean": values.mean(axis=0),
        "sd": values.std(axis=0, ddof=1),
        "minimum": values.min(axis=0),
        "maximum": values.max(axis=0),
    }


def _compare_statistic(
    name: str, observed: float, replicated: Sample, rules: Rules
) -> PredictiveStatistic:
    # Counts tie exactly, but the order of summation can hide that.
    is_tied = np.isclose(replicated.draws, observed, rtol=1e-12, atol=0)
    at_least, at_most = (
        min(float(replicated.compute_mean(is_beyond | is_tied)[0]), 1.0)
        for is_beyond in (replicated.draws > observed, replicated.draws < observed)
    )
    tail = (1 - rules.interval) / 2
    lower, median, upper = (float(replicated.quantile(q)[0]) for q in (tail, 0.5, 1 - tail))
    is_extreme = min(at_least, at_most) < tail
    return PredictiveStatistic(name, observed, lower, median, upper, at_least, at_most, is_extreme)


def _compute_ecdfs(values: Array, grid: Array) -> Array:
    """(grid points, columns): the fraction of each column that is at most each point."""
    counts = [np.sort(column).searchsorted(grid, "right") for column in values.T]
    return np.array(counts).T / len(values)


def run_predictive_check(
    name: str, observed: Array, replicates: Array, weights: Array, rules: Rules
) -> PredictiveCheck:
    """`replicates` is (observations, draws), and `weights` are those of the draws."""
    observed_statistics = _compute_statistics(observed)
    statistics = tuple(
        _compare_statistic(
            key, float(observed_statistics[key]), Sample.from_draws(values[None], weights), rules
        )
        for key, values in _compute_statistics(replicates).items()
    )
    step = -(-len(weights) // _MAX_PLOTTED_REPLICATES)
    plotted, plotted_weights = replicates[:, ::step], weights[::step]
    low, high = np.quantile(plotted, [0.001, 0.999])
    grid = np.linspace(min(low, observed.min()), max(high, observed.max()), _MAX_GRID_POINTS)
    if np.all(observed % 1 == 0) and np.all(plotted % 1 == 0):
        grid = np.unique(grid.round())
    ecdfs = Sample.from_draws(
        _compute_ecdfs(plotted, grid), plotted_weights / plotted_weights.sum()
    )
    tail = (1 - rules.interval) / 2
    return PredictiveCheck(
        name,
        len(observed),
        float(1 / (1 / (weights**2).sum() + 1)),
        statistics,
        grid,
        _compute_ecdfs(observed[:, None], grid)[:, 0],
        (ecdfs.quantile(tail), ecdfs.quantile(0.5), ecdfs.quantile(1 - tail)),
    )
