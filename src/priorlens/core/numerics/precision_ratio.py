"""Quadrature for the product of two Student t densities, of which either may be normal.

Each t is a normal whose precision has a Gamma(df/2, df/2) multiplier. The two multipliers' common
factor integrates out in closed form, which leaves u, the log of their ratio. Given u, the product
is one t with df₁ + df₂ + 1 degrees of freedom: a normal, if either factor is. The integrand is
analytic in u, so the midpoint rule converges geometrically.

The factor with fewer degrees of freedom is called heavy and the other light, and lengths are in
units of the heavy one's scale. With a and b half their df, n = a + b and ρ = a/n, the log density
of u is a·u − n·log(1 + ρ(eᵘ − 1)), which is a(u − eᵘ + 1) for infinite b.
"""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr

from priorlens.core.numerics.rows import Array, logsumexp
from priorlens.core.numerics.special import (
    compute_stirling_error,
    compute_t_log_constant,
    convert_t_to_z,
)

NORMAL_DF = 1e7  # from this many degrees of freedom, a factor is taken as normal
_LOG_TOLERANCE = 15.0  # the step and the truncation each leave an error near exp(−15)
_FLAT_VARIANCE = 1e250  # replaces the infinite variance of a flat prior
_BATCH_ELEMENTS = 20_000  # keeps the temporaries in the cache


class Factors(NamedTuple):
    """Broadcastable arrays. `heavy_offset` and `light_offset` are the centres less a point x."""

    heavy_shape: Array  # a
    light_shape: Array  # b
    light_variance: Array  # the squared scale
    distance: Array  # the light centre less the heavy one
    heavy_offset: Array
    light_offset: Array


class Nodes(NamedTuple):
    """Arrays of shape (nodes, pairs), or (pairs,)."""

    factors: Factors
    log_kernel: Array  # a node's mass is exp(log_scale + log_kernel) · √precision
    log_scale: Array
    precision: Array  # of the difference between the centres
    heavy_variance: Array
    light_variance: Array
    inflation: Array | None  # of the squared scale by the centres' distance; None for a normal

    def compute_weights(self) -> tuple[Array, Array]:
        """The unnormalised weights, and their sum."""
        weights = np.exp(self.log_kernel) * np.sqrt(self.precision)
        return weights, weights.sum(axis=0)

    def compute_heavy_share(self) -> Array:
        return self.light_variance * self.precision

    def compute_product(self) -> tuple[Array, Array]:
        """The product's centre less x, and its squared scale."""
        heavy_share, factors = self.compute_heavy_share(), self.factors
        light_share = self.heavy_variance * self.precision
        variance = self.heavy_variance * heavy_share
        return (
            factors.heavy_offset * heavy_share + factors.light_offset * light_share,
            variance if self.inflation is None else variance * self.inflation,
        )

    def to_z(self, t: Array, extra_df: int) -> Array:
        if self.inflation is None:
            return t
        return convert_t_to_z(
            t, 2 * (self.factors.heavy_shape + self.factors.light_shape) + extra_df
        )

    def compute_product_z(self) -> Array:
        """The normal score of each node's sf(x)."""
        offset, variance = self.compute_product()
        return self.to_z(offset / np.sqrt(variance), 1)


Integrand = Callable[[Nodes], tuple[Array, ...]]
# What the nodes must resolve: the bulk of the mass, also the variance, or also the tail at x.
Coverage = Literal["mass", "variance", "tail"]


def integrate(integrand: Integrand, factors: Factors, coverage: Coverage = "mass") -> list[Array]:
    """The integrand's sums over the nodes, each with the factors' broadcast shape."""
    factors = factors._replace(light_variance=np.minimum(factors.light_variance, _FLAT_VARIANCE))
    shape = np.broadcast_shapes(*(value.shape for value in factors))
    low, high, max_step, log_constant = _choose_range(factors, coverage)
    has_light_t = np.isfinite(factors.light_shape)
    is_t = np.isfinite(factors.heavy_shape)
    # A pair of normals has one node, at u = 0.
    factors = factors._replace(heavy_shape=np.where(is_t, factors.heavy_shape, 1.0))
    width = np.where(is_t, high - low, 0.0)
    log_constant = log_constant + np.log(np.where(is_t, width, 1.0))
    counts = np.fmin(np.fmax(np.ceil(width / max_step), 1), 1e6)

    def flatten(value: Array) -> Array:
        return (
            value if value.size == 1 or value.shape == shape else np.broadcast_to(value, shape)
        ).ravel()

    columns = [flatten(value) for value in (np.where(is_t, low, 0), width, log_constant, *factors)]
    counts, has_light_t = (np.broadcast_to(value, shape).ravel() for value in (counts, has_light_t))
    results: list[Array] = []
    for pairs, count in _split_into_batches(counts, has_light_t):
        low, width, log_constant, *fields = (
            column if len(column) == 1 else column[pairs] for column in columns
        )
        u = low + width * ((np.arange(count) + 0.5) / count)[:, None]
        sums = integrand(_build_nodes(Factors(*fields), u, log_constant - np.log(count)))
        results = results or [np.empty(len(counts)) for _ in sums]
        for result, values in zip(results, sums, strict=True):
            result[pairs] = values
    return [result.reshape(shape) for result in results]


def _split_into_batches(counts: Array, has_light_t: Array) -> Iterator[tuple[Array, int]]:
    """Indices of pairs that need about the same number of nodes, and that number."""
    for group in (np.flatnonzero(~has_light_t), np.flatnonzero(has_light_t)):
        # A stable sort of 16-bit integers is a radix sort.
        keys = np.minimum(counts[group], 2**16 - 1).astype(np.uint16)
        pairs = group[np.argsort(keys, kind="stable")]
        sorted_counts, start = counts[pairs], 0
        while start < len(pairs):
            candidates = sorted_counts[start : start + _BATCH_ELEMENTS // int(sorted_counts[start])]
            sizes = candidates * np.arange(1, len(candidates) + 1)
            stop = start + max(int(np.searchsorted(sizes, _BATCH_ELEMENTS, side="right")), 1)
            yield pairs[start:stop], int(sorted_counts[start:stop].max())
            start = stop


def _choose_range(factors: Factors, coverage: Coverage) -> tuple[Array, Array, Array, Array]:
    """The bounds of u, the largest step, and the log of the integrand's constant factor."""
    a, b, variance = factors.heavy_shape, factors.light_shape, factors.light_variance
    n, rho = a + b, 1 / (1 + b / a)
    curvature = 1 / (1 / (a + 0.5) + 1 / (b + 0.5))
    max_step = 2 * np.pi / np.sqrt(_LOG_TOLERANCE * (2 * curvature + 0.45 * _LOG_TOLERANCE))

    def bound_below(log_drop: Array | float) -> Array:
        """The distance below 0 at which u's log density has dropped by `log_drop`."""
        x, intercept = log_drop / a, 1 + 0.78 * rho
        return x + intercept * (1 - np.exp(-(np.sqrt(2 * x / (1 - rho)) + x / 2) / intercept))

    def bound_above(log_drop: Array | float) -> Array:
        u = np.sqrt(2 * log_drop / a / (1 - rho)) + log_drop / b
        for _ in range(2):
            x = (log_drop + a * u) / a
            u = np.log1p(np.where(rho > 0, np.expm1(x * rho) / rho, x))
        return u

    # In a conflict the mass moves to where one factor is wide enough to overlap the other. That
    # raises the log density by at most `log_gain`.
    squared_distance = factors.distance**2
    log_gain = squared_distance / (2 + 2 * variance)
    log_spread = np.log(1 + variance)
    base_below, above = bound_below(_LOG_TOLERANCE), bound_above(_LOG_TOLERANCE + 1)
    if coverage == "tail":
        squared_extent = np.maximum(squared_distance, factors.heavy_offset**2)
        below = base_below + np.log(1 + squared_extent / (2 * a))
    else:
        log_drop, squared_extent = _LOG_TOLERANCE + log_gain, squared_distance
        if coverage == "variance":
            log_drop, squared_extent = (
                log_drop + np.minimum(log_spread, 50),
                squared_extent + np.minimum(variance, 1e21),
            )
        # Once the heavy factor is the wider, the density falls with slope a + ½ rather than a.
        log_drop = np.minimum(log_drop, (log_drop + log_spread / 2) * (a / (a + 0.5)) + 1)
        below = np.minimum(bound_below(log_drop), base_below + np.log(1 + squared_extent / (2 * a)))

    log_constant = np.where(np.isfinite(a), 0.5 * np.log(a * (1 - rho) / (2 * np.pi)), 0)
    log_constant = log_constant - compute_stirling_error(a)
    predictive_constant: Array | float = -0.5 * np.log(2 * np.pi)
    if (has_light_t := np.isfinite(b)).any():
        if coverage == "tail":
            squared_extent = np.maximum(squared_distance, factors.light_offset**2)
            above = above + np.log(1 + squared_extent / (2 * b * variance))
        else:
            squared_extent = squared_distance + (coverage == "variance")
            log_drop = _LOG_TOLERANCE + 1 + log_gain
            if coverage == "variance":
                log_drop = log_drop + np.log(1 + 1 / variance)
            above = np.fmin(
                bound_above(log_drop), above + np.log(1 + squared_extent / (2 * b * variance))
            )
        log_constant = log_constant + compute_stirling_error(n) - compute_stirling_error(b)
        predictive_constant = np.where(
            has_light_t, compute_t_log_constant(2 * n), predictive_constant
        )
    return -below, above, max_step, log_constant + predictive_constant


def _build_nodes(factors: Factors, u: Array, log_constant: Array) -> Nodes:
    a, b, light_variance = factors.heavy_shape, factors.light_shape, factors.light_variance
    ratio, inflation = np.exp(u), None
    if np.isinf(b[0]):
        heavy_variance = 1 / ratio
        precision = 1 / (heavy_variance + light_variance)
        log_kernel = a * (u - ratio + 1) - 0.5 * factors.distance**2 * precision
    else:
        n = a + b
        multiplier = b / n + a / n * ratio
        heavy_variance, light_variance = multiplier / ratio, multiplier * light_variance
        precision = 1 / (heavy_variance + light_variance)
        kernel = 1 + factors.distance**2 / (2 * n) * precision
        log_kernel = a * u - n * np.log(multiplier) - (n + 0.5) * np.log(kernel)
        inflation = kernel * (n / (n + 0.5))
    maximum = log_kernel.max(axis=0)
    log_kernel -= maximum
    return Nodes(
        factors,
        log_kernel,
        log_constant + maximum,
        precision,
        heavy_variance,
        light_variance,
        inflation,
    )


def sum_mass_and_share(nodes: Nodes) -> tuple[Array, Array]:
    """The log of the product's integral, and the heavy factor's mean share."""
    weights, total = nodes.compute_weights()
    share = (weights * nodes.compute_heavy_share()).sum(axis=0) / total
    return nodes.log_scale + np.log(total), share


def sum_moments(nodes: Nodes) -> tuple[Array, Array]:
    """The mean less x, and the variance."""
    (weights, total), (offset, variance) = nodes.compute_weights(), nodes.compute_product()
    if nodes.inflation is not None:
        n = nodes.factors.heavy_shape + nodes.factors.light_shape
        variance = variance * ((n + 0.5) / (n - 0.5))
    mean = (weights * offset).sum(axis=0) / total
    return mean, (weights * (variance + (offset - mean) ** 2)).sum(axis=0) / total


def sum_sf(nodes: Nodes) -> tuple[Array]:
    weights, total = nodes.compute_weights()
    return ((weights * ndtr(nodes.compute_product_z())).sum(axis=0) / total,)


def sum_log_tails(nodes: Nodes) -> tuple[Array, Array]:
    """logcdf(x) and logsf(x)."""
    (weights, total), z = nodes.compute_weights(), nodes.compute_product_z()
    smaller = weights * ndtr(-np.abs(z))
    larger = weights - smaller
    tails = np.stack(
        [np.where(z > 0, smaller, larger).sum(axis=0), np.where(z > 0, larger, smaller).sum(axis=0)]
    )
    log_tails = np.log(tails / total)
    if (underflows := log_tails.min(axis=0) < -300).any():
        log_weights = (nodes.log_kernel + 0.5 * np.log(nodes.precision) - np.log(total))[
            :, underflows
        ]
        for index, sign in enumerate((-1, 1)):
            log_tails[index, underflows] = logsumexp(
                log_weights + log_ndtr(sign * z[:, underflows])
            )
    return log_tails[0], log_tails[1]


def sum_difference_tail(nodes: Nodes) -> tuple[Array]:
    """P(D > |distance|), for the difference D of two centred variables with the factors' shapes."""
    factors = nodes.factors
    t = np.abs(factors.distance) * np.sqrt(nodes.precision)
    # Dividing the predictive density out of a node's mass leaves the density of u.
    if nodes.inflation is None:
        log_weights = nodes.log_kernel + 0.5 * t * t
    else:
        n = factors.heavy_shape + factors.light_shape
        log_weights = nodes.log_kernel + (n + 0.5) * np.log(nodes.inflation)
    weights = np.exp(log_weights - log_weights.max(axis=0))
    return ((weights * ndtr(-nodes.to_z(t, 0))).sum(axis=0) / weights.sum(axis=0),)
