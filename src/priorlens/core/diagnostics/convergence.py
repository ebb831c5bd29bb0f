"""Rank-normalised split R-hat (Vehtari et al. 2021), for many parameters at once.

arviz-stats computes it for one parameter at a time; the tests compare the two.
"""

import numpy as np
from scipy.special import ndtri

from priorlens.core.numerics.rows import Array

_VALUES_PER_CHUNK = 1 << 16


def _split_chains(draws: Array) -> Array:
    half = draws.shape[2] // 2
    return np.concatenate([draws[:, :, :half], draws[:, :, -half:]], axis=1)


def _normalize_ranks(values: Array, scores: Array) -> Array:
    """`scores[i + j]` is the normal score of values tied from sorted index i to j."""
    order = values.argsort(axis=1)
    order += np.arange(0, values.size, values.shape[1])[:, None]
    sorted_values = values.take(order)
    starts_run = np.ones(values.shape, bool)
    starts_run[:, 1:] = sorted_values[:, 1:] != sorted_values[:, :-1]
    starts = np.flatnonzero(starts_run)
    lengths = np.diff(starts, append=values.size)
    normalized = np.empty(values.size)
    normalized[order.ravel()] = scores[2 * (starts % values.shape[1]) + lengths - 1].repeat(lengths)
    return normalized


def _compute_chunk_rhat(chains: Array, scores: Array) -> Array:
    values, length = chains.reshape(len(chains), -1), chains.shape[2]
    median = np.sort(values, axis=1)[:, values.shape[1] // 2 - 1 :][:, :2].mean(axis=1)
    rhats = []
    for transformed in (values, np.abs(values - median[:, None])):
        z = _normalize_ranks(transformed, scores).reshape(chains.shape)
        between, within = z.mean(axis=2).var(axis=1, ddof=1), z.var(axis=2, ddof=1).mean(axis=1)
        rhats.append(np.sqrt(between / within + (length - 1) / length))
    return np.fmax(*rhats)


def compute_rhat(draws: Array) -> Array:
    """For (rows, chains, draws) values. A single chain is split into two chains."""
    if draws.shape[1] == 1:
        half = draws.shape[2] // 2
        draws = draws[:, 0, : 2 * half].reshape(len(draws), 2, half)
    draw_count = draws.shape[1] * (draws.shape[2] // 2 * 2)
    ranks = np.arange(2 * draw_count - 1) / 2 + 1
    scores = ndtri((ranks - 3 / 8) / (draw_count + 1 / 4))
    step = max(_VALUES_PER_CHUNK // draw_count, 1)
    chunks = (_split_chains(draws[start : start + step]) for start in range(0, len(draws), step))
    return np.concatenate([_compute_chunk_rhat(chunk, scores) for chunk in chunks])
