"""Adaptive quadrature of exp(log_integrand), for many rows at once.

On each panel the log integrand is interpolated at Chebyshev points, and the exponential of that
polynomial is integrated by Gauss-Legendre. A log density is nearly quadratic, so a few panels
suffice, and the result keeps its relative accuracy where the integral underflows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev, legendre

from priorlens.core.numerics.rows import Array
from priorlens.errors import NumericalError

# log_integrand(x, rows), for one-dimensional arrays of equal length.
type LogIntegrand = Callable[[Array, Array], Array]

_DEGREE = 10
_POINTS = -np.cos(np.pi * np.arange(_DEGREE + 1) / _DEGREE)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_POINTS, _DEGREE))
_TO_POWERS = np.linalg.solve(np.vander(_POINTS, increasing=True), np.linalg.inv(_TO_COEFFICIENTS))
_GAUSS_NODES, _GAUSS_WEIGHTS = legendre.leggauss(24)
_TO_GAUSS_NODES = chebyshev.chebvander(_GAUSS_NODES, _DEGREE)
_SQUARED_ORDERS = np.arange(_DEGREE + 1) ** 2.0
# Bounds on the polynomial's derivative, and on its nonlinear part, that 24 nodes resolve to 1e-6.
_MAX_SLOPE, _MAX_NONLINEAR_SLOPE = 80.0, 62.0
_LOG_NEGLIGIBLE_SHARE = -16.0
_STEEP_DROP = 20.0
_LOG_FLOOR = -1e300
_MAX_ITERATIONS = 200


@dataclass(frozen=True, eq=False, repr=False)
class Integral:
    """Each row's integrand, normalised to a density and stored as a flat list of panels."""

    log_value: Array  # by row
    rows: Array  # by panel, as are the remaining fields
    centres: Array
    half_widths: Array
    coefficients: Array  # Chebyshev coefficients of the log density
    masses: Array

    def _sum_by_row(self, values: Array) -> Array:
        return np.bincount(self.rows, values, len(self.log_value))

    def replace_rows(self, rows: Array, other: Integral) -> Integral:
        """`other` has one row for each of `rows`."""
        log_value, is_kept = self.log_value.copy(), ~np.isin(self.rows, rows)
        log_value[rows] = other.log_value
        pairs = zip(self._get_panels(self.rows), other._get_panels(rows[other.rows]), strict=True)
        panels = (
            np.concatenate([own_values[..., is_kept], other_values], axis=-1)
            for own_values, other_values in pairs
        )
        return Integral(log_value, *panels)

    def _get_panels(self, rows: Array) -> tuple[Array, ...]:
        return rows, self.centres, self.half_widths, self.coefficients, self.masses

    def compute_end_density(self) -> Array:
        """The larger of the densities at the two ends of each row's range."""
        signs = (-1.0) ** np.arange(_DEGREE + 1)
        low, high = np.exp(signs @ self.coefficients), np.exp(self.coefficients.sum(axis=0))
        first, last = np.full((2, len(self.log_value)), np.inf)
        np.minimum.at(first, self.rows, self.centres)
        np.minimum.at(last, self.rows, -self.centres)
        is_first, is_last = self.centres == first[self.rows], self.centres == -last[self.rows]
        return np.maximum(self._sum_by_row(low * is_first), self._sum_by_row(high * is_last))

    def compute_moments(self, transform: Callable[[Array], Array]) -> tuple[Array, Array]:
        """Mean and variance of transform(x)."""
        masses = np.exp(_TO_GAUSS_NODES @ self.coefficients) * self.half_widths
        masses *= _GAUSS_WEIGHTS[:, None]
        values = transform(self.centres + self.half_widths * _GAUSS_NODES[:, None])
        mean = self._sum_by_row((masses * values).sum(axis=0))
        return mean, self._sum_by_row((masses * (values - mean[self.rows]) ** 2).sum(axis=0))

    def cdf(self, x: Array, rows: Array | None = None) -> Array:
        """The share of the integral below x, in all rows or in these distinct `rows`."""
        if len(self.log_value) == 1 and len(x) > 1:
            return np.concatenate([self.cdf(value) for value in x[:, None]])
        selection = slice(None) if rows is None or len(self.log_value) == 1 else rows
        limits = np.full(len(self.log_value), -np.inf)
        limits[selection] = x
        fractions = np.clip((limits[self.rows] - self.centres) / self.half_widths + 1, 0, 2) / 2
        masses = np.where(fractions == 1, self.masses, 0.0)
        cut = np.flatnonzero((fractions > 0) & (fractions < 1))
        nodes = fractions[cut] * (_GAUSS_NODES[:, None] + 1) - 1
        densities = np.exp(_evaluate_polynomials(self.coefficients[:, cut], nodes))
        masses[cut] = _GAUSS_WEIGHTS @ densities * fractions[cut] * self.half_widths[cut]
        return np.minimum(self._sum_by_row(masses), 1)[selection]


def _evaluate_polynomials(coefficients: Array, x: Array) -> Array:
    """One Chebyshev series for each column of x, by Horner's rule in place."""
    powers = _TO_POWERS @ coefficients
    values = np.broadcast_to(powers[-1], x.shape).copy()
    for coefficient in powers[-2::-1]:
        values *= x
        values += coefficient
    return values


def integrate_exp(
    log_integrand: LogIntegrand,
    breakpoints: Array,
    tolerance: float = 1e-4,
    batch_size: int = 8192,
) -> Integral:
    """Integrates each row between its least and greatest breakpoint.

    `breakpoints` is (points, rows). It must include every kink, and a point near every mode but
    the highest. `tolerance` bounds a panel's last two coefficients times its share of the row's
    integral; the relative error of the integral is about a hundredth of it.
    """

    def evaluate_integrand(x: Array, rows: Array) -> Array:
        flat_x, flat_rows = x.ravel(), np.broadcast_to(rows, x.shape).ravel()
        values = np.empty(x.size)
        for start in range(0, x.size, batch_size):
            batch = slice(start, start + batch_size)
            values[batch] = log_integrand(flat_x[batch], flat_rows[batch])
        if not np.all(values < np.inf):
            raise NumericalError("an integrand is infinite or NaN")
        return np.maximum(values, _LOG_FLOOR).reshape(x.shape)

    row_count = breakpoints.shape[1]
    points = np.sort(breakpoints, axis=0)
    rows = np.arange(row_count)
    values = evaluate_integrand(points, rows)
    lower_bounds = np.full(row_count, -np.inf)  # of each row's log integral
    known_peaks = np.maximum(values[:-1], values[1:])  # the greatest value seen in each panel
    accepted = []
    for _ in range(_MAX_ITERATIONS):
        # Consecutive points delimit the candidate panels.
        log_widths = np.log(np.diff(points, axis=0))
        least = np.minimum(values[:-1], values[1:]) + log_widths
        np.maximum.at(lower_bounds, rows, least.max(axis=0))
        greatest = known_peaks + log_widths
        index, column = np.nonzero(greatest > lower_bounds[rows] + _LOG_NEGLIGIBLE_SHARE)
        rows, low, high = rows[column], points[index, column], points[index + 1, column]
        known_peaks = known_peaks[index, column]
        centres, half_widths = (low + high) / 2, (high - low) / 2
        points = centres + half_widths * _POINTS[:, None]
        ends = values[index, column], values[index + 1, column]
        values = np.vstack([ends[0], evaluate_integrand(points[1:-1], rows), ends[1]])

        log_gaps = np.log(np.diff(_POINTS))[:, None] + np.log(half_widths)
        least = np.minimum(values[:-1], values[1:]) + log_gaps
        np.maximum.at(lower_bounds, rows, least.max(axis=0))
        greatest = np.maximum(values[:-1], values[1:]) + log_gaps
        log_shares = np.minimum(greatest.max(axis=0) - lower_bounds[rows], 0)
        peaks = values.max(axis=0)
        coefficients = _TO_COEFFICIENTS @ (values - peaks)
        resolved = _is_resolved(np.abs(coefficients), tolerance * np.exp(-log_shares))
        coefficients[0] += peaks
        accepted.append(
            [part[..., resolved] for part in (rows, centres, half_widths, coefficients)]
        )
        # A peak that an earlier point found can lie between all the new ones.
        pending = ~resolved & ((log_shares > _LOG_NEGLIGIBLE_SHARE) | (known_peaks > peaks))
        if not pending.any():
            break
        rows, points, values = rows[pending], points[:, pending], values[:, pending]
        index = _choose_splits(values)
        offsets = np.arange(_DEGREE + 1)[:, None] - index[1]
        known_peaks = np.where([offsets <= 0, offsets >= 0], values, -np.inf).max(axis=1)
        points, values = (np.take_along_axis(part, index, axis=0) for part in (points, values))
    else:
        raise NumericalError(f"an integral did not converge in {_MAX_ITERATIONS} iterations")
    panels = (np.concatenate(parts, axis=-1) for parts in zip(*accepted, strict=True))
    return _normalize_panels(row_count, *panels)


def _is_resolved(magnitudes: Array, tolerance: Array) -> Array:
    slope = _SQUARED_ORDERS @ magnitudes
    return (
        (magnitudes[-1] + magnitudes[-2] < np.minimum(tolerance, 0.1))
        & (slope < _MAX_SLOPE)
        & (slope - magnitudes[1] < _MAX_NONLINEAR_SLOPE)
    )


def _choose_splits(values: Array) -> Array:
    """Indices of each panel's ends and split point: the middle, or nearer a steep end."""
    significant = values > values.max(axis=0) - _STEEP_DROP
    first, last = significant.argmax(axis=0), _DEGREE - significant[::-1].argmax(axis=0)
    middle = np.clip(_DEGREE // 2, first - 1, last + 1)
    return np.stack([np.zeros_like(middle), middle, np.full_like(middle, _DEGREE)])


def _normalize_panels(
    row_count: int, rows: Array, centres: Array, half_widths: Array, coefficients: Array
) -> Integral:
    offsets = np.full(row_count, -np.inf)
    np.maximum.at(offsets, rows, coefficients[0])
    coefficients[0] -= offsets[rows]
    masses = _GAUSS_WEIGHTS @ np.exp(_TO_GAUSS_NODES @ coefficients) * half_widths
    totals = np.bincount(rows, masses, row_count)
    coefficients[0] -= np.log(totals)[rows]
    log_value = offsets + np.log(totals)
    return Integral(log_value, rows, centres, half_widths, coefficients, masses / totals[rows])
