"""A distribution represented by weighted draws."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logit

from priorlens.core.claim import Claim
from priorlens.core.distributions.distribution import Summary
from priorlens.core.numerics.rows import Array, RowArrays, Selection

_VALUES_PER_CHUNK = 1 << 16  # temporary arrays of this size stay in the cache


@dataclass(frozen=True, eq=False, repr=False)
class Sample(RowArrays):
    """Arrays are (draws, rows), with the chains concatenated. Each row's weights sum to 1."""

    draws: Array
    weights: Array
    order: Array  # sorts each row's draws; shared by every reweighting of them
    min_tail_size: float = 0.0  # an interval's end needs this many effective draws beyond it

    @classmethod
    def from_draws(cls, draws: Array, weights: Array | None = None) -> Self:
        """`draws` is (rows, draws), and `weights` (draws,)."""
        draw_count = draws.shape[1]
        order = np.empty(draws.shape, np.min_scalar_type(draw_count))
        for row, values in enumerate(draws):
            order[row] = values.argsort()
        weights = np.full(draw_count, 1 / draw_count) if weights is None else weights
        return cls(draws.T, weights[:, None], order.T)

    def take(self, rows: Selection) -> Self:
        """Indexes the arrays. `ndarray.take` would first copy all of them into C order."""
        draws, weights, order = (
            array if array.shape[1] == 1 else array[:, rows]
            for array in (self.draws, self.weights, self.order)
        )
        return replace(self, draws=draws, weights=weights, order=order)

    @property
    def effective_size(self) -> Array:
        """Kish's effective sample size of the weights, which ignores autocorrelation."""
        return 1 / (self.weights**2).sum(axis=0)

    def map_chunks(self, function: Callable[[Self, slice], Array]) -> Array:
        """Concatenates `function(chunk, its rows)` over chunks of rows, along the last axis."""
        draw_count, row_count = self.draws.shape
        step = max(_VALUES_PER_CHUNK // draw_count, 1)
        slices = (slice(start, start + step) for start in range(0, row_count, step))
        return np.concatenate([function(self.take(rows), rows) for rows in slices], axis=-1)

    def sort_by_draws(self, values: Array) -> Array:
        """Converts (draws, rows) values to (rows, draws), in ascending order of the draws."""
        if values.shape[1] == 1:
            return values[:, 0].take(self.order.T)
        return np.take_along_axis(values.T, self.order.T, axis=1)

    def compute_mean(self, values: Array) -> Array:
        return np.einsum("ij,ij->j", self.weights, values)

    def probability(self, claim: Claim) -> Array:
        """With S effective draws, it stays at least 1 / (S + 1) from 0 and 1."""
        resolution = 1 / (self.effective_size + 1)
        return np.clip(self.compute_mean(claim.contains(self.draws)), resolution, 1 - resolution)

    def log_odds(self, claim: Claim) -> Array:
        return logit(self.probability(claim))

    def _find_ranks(self, sorted_weights: Array, probabilities: tuple[float, ...]) -> list[Array]:
        cdf = sorted_weights.cumsum(axis=1)
        cdf /= cdf[:, -1:]
        return [(cdf < probability).argmin(axis=1) for probability in probabilities]

    def _get_draws_at(self, ranks: Array) -> Array:
        indices = np.take_along_axis(self.order, ranks[None], axis=0)
        return np.take_along_axis(self.draws, indices, axis=0)[0]

    def quantile(self, probability: float) -> Array:
        """The inverse of the weighted empirical distribution function."""
        [ranks] = self._find_ranks(self.sort_by_draws(self.weights), (probability,))
        return self._get_draws_at(ranks)

    def compute_moments(self) -> tuple[Array, Array]:
        mean = self.compute_mean(self.draws)
        return mean, np.sqrt(self.compute_mean((self.draws - mean) ** 2))

    def summary(self, interval: float) -> Summary:
        """An end is NaN if fewer than `min_tail_size` effective draws lie at or beyond it."""
        tail = (1 - interval) / 2
        ranks = self._find_ranks(self.sort_by_draws(self.weights), (tail, 1 - tail))
        ends = [self._get_draws_at(rank) for rank in ranks]
        if self.min_tail_size:
            for end, is_beyond in zip(
                ends, (self.draws <= ends[0], self.draws >= ends[1]), strict=True
            ):
                squares = np.einsum("ij,ij->j", self.weights**2, is_beyond)
                end[self.compute_mean(is_beyond) ** 2 < self.min_tail_size * squares] = np.nan
        return Summary(*self.compute_moments(), *ends)

    def density(self, x: Array) -> Array:
        """A kernel estimate for one row on a uniform grid, with a normal-reference bandwidth."""
        scale = (self.quantile(0.75) - self.quantile(0.25)) / 1.349
        step = x[1] - x[0]
        bandwidth = max(float(scale[0] * self.effective_size[0] ** -0.2), step)
        edges = np.append(x - step / 2, x[-1] + step / 2)
        mass, _ = np.histogram(self.draws[:, 0], edges, weights=self.weights[:, 0])
        kernel = np.exp(-0.5 * ((x[:, None] - x) / bandwidth) ** 2)
        return kernel @ mass / (bandwidth * np.sqrt(2 * np.pi))
