"""Pareto smoothing and effective sample sizes, through arviz-stats."""

from typing import NamedTuple

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import softmax

from priorlens.core.diagnostics.power_scaling import POWERS, PowerWeights
from priorlens.core.numerics.rows import Array

_TAIL_PROBABILITIES = (0.05, 0.95)
_CONSTANT_TOLERANCE = 1e-12


class ImportanceWeights(NamedTuple):
    log_weights: Array  # smoothed
    pareto_k: float | None
    effective_size: float  # of the raw weights


def _is_constant(log_density: Array) -> bool:
    return bool(np.ptp(log_density) < _CONSTANT_TOLERANCE)


def compute_effective_sizes(draws: Array) -> tuple[float, float]:
    """The bulk and tail effective sample sizes of (chains, draws) values."""
    bulk = array_stats.ess(draws, method="bulk")
    return float(bulk), float(array_stats.ess(draws, method="tail", prob=_TAIL_PROBABILITIES))


def smooth_importance_weights(log_weights: Array) -> ImportanceWeights:
    effective_size = float(1 / (softmax(log_weights) ** 2).sum())
    if _is_constant(log_weights):
        return ImportanceWeights(log_weights, None, effective_size)
    smoothed, pareto_k = array_stats.psislw(-log_weights)  # it takes log likelihoods
    # k is NaN when the largest weights are tied, which leaves no tail to fit.
    return ImportanceWeights(
        smoothed, None if np.isnan(pareto_k) else float(pareto_k), effective_size
    )


def compute_power_weights(log_density: Array) -> PowerWeights:
    """The weights that raise a (chains, draws) density to each of POWERS."""
    if _is_constant(log_density):
        return ()
    smoothed = (
        array_stats.power_scale_lw(log_density, power, axis=(0, 1), prob=_TAIL_PROBABILITIES)[0]
        for power in POWERS
    )
    return tuple(softmax(log_weights).reshape(-1, 1) for log_weights in smoothed)
