"""The integrand over the nuisance parameter λ, at a fixed contrast.

For every measure, a product of powers of the two risks and their complements has the form

    exp(constant) · u^power · Π (offset + slope · u)^exponent,    u = exp(λ).
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from priorlens.core.numerics.quadrature import integrate_exp
from priorlens.core.numerics.rows import Array, RowArrays

MAX_NUISANCE = 300.0
_BREAKPOINT_SCORES = np.array([-14, -6.2, 0, 6.2, 14])[:, None]


def _build_hermite_rule(node_count: int) -> tuple[Array, Array]:
    nodes, weights = hermegauss(node_count)
    return nodes[:, None], weights * np.exp(nodes**2 / 2)


def _build_sinh_rule(node_count: int, step: float, scale: float) -> tuple[Array, Array]:
    grid = (np.arange(node_count) - (node_count - 1) / 2) * step / scale
    return scale * np.sinh(grid)[:, None], step * np.cosh(grid)


# (minimum effective count, nodes in SDs, weights). Each rule is accurate to about 1e-5.
RULES = (
    (50.0, *_build_hermite_rule(4)),
    (12.0, *_build_hermite_rule(7)),
    (3.5, *_build_sinh_rule(15, 0.8, 4.0)),
    (0.8, *_build_sinh_rule(31, 0.42, 3.0)),
    (0.4, *_build_sinh_rule(65, 0.21, 2.2)),
)


@dataclass(frozen=True, eq=False, repr=False)
class Factor(RowArrays):
    exponent: Array
    offset: Array | float
    slope: Array | float


@dataclass(frozen=True, eq=False, repr=False)
class Kernel(RowArrays):
    constant: Array
    power: Array
    factors: tuple[Factor, ...]

    def compute_log(self, nuisance: Array) -> Array:
        odds = np.exp(nuisance)
        total = self.constant + self.power * nuisance
        for factor in self.factors:
            total = total + factor.exponent * np.log(factor.offset + factor.slope * odds)
        return total

    def _compute_shares(self, odds: Array) -> list[tuple[Array, Array]]:
        """For each factor, the shares of slope · u and of offset in their sum."""
        shares = []
        for factor in self.factors:
            term = factor.slope * odds
            total = factor.offset + term
            shares.append((term / total, factor.offset / total))
        return shares

    def compute_derivatives(self, odds: Array) -> tuple[Array, Array]:
        """The gradient and the negated second derivative of the log kernel in λ, at u = odds."""
        gradient, curvature = self.power, np.zeros(1)
        for factor, (share, complement) in zip(
            self.factors, self._compute_shares(odds), strict=True
        ):
            gradient = gradient + factor.exponent * share
            curvature = curvature - factor.exponent * share * complement
        return gradient, curvature

    def compute_breakpoints(self, mode_odds: Array) -> Array:
        curvature = self.compute_derivatives(mode_odds)[1]
        points = np.log(mode_odds) + _BREAKPOINT_SCORES / np.sqrt(np.fmax(curvature, 0.2))
        limits = np.broadcast_to([[-MAX_NUISANCE], [MAX_NUISANCE]], (2, points.shape[1]))
        return np.vstack([np.clip(points, -MAX_NUISANCE, MAX_NUISANCE), limits])

    def compute_effective_count(self, mode_odds: Array) -> tuple[Array, Array]:
        """How nearly normal the kernel is, as a count of events; and its curvature at the mode.

        The count is 0 if the mode is inexact, or if a tail decays more slowly than exp(−|λ|).
        """
        gradient, curvature, third_derivative = self.power, np.zeros(1), np.zeros(1)
        for factor, (share, complement) in zip(
            self.factors, self._compute_shares(mode_odds), strict=True
        ):
            first = factor.exponent * share
            second = first * complement
            gradient, curvature = gradient + first, curvature - second
            third_derivative = third_derivative + second * (complement - share)
        right_decay = -sum((factor.exponent for factor in self.factors), self.power)
        decay = np.minimum(self.power, right_decay)  # the slower tail's exponential rate
        count = np.minimum(curvature, decay)
        if (has_slow_tail := (curvature > 2 * decay) & (decay < 15)).any():
            # A slow tail beside a sharp peak matters less, the sharper and more symmetric the peak.
            peak_count = curvature / np.maximum((third_derivative / curvature) ** 2, 1)
            count = np.where(has_slow_tail, np.maximum((peak_count - 3.5) / 2.5, 0.4), count)
        return count * ((gradient**2 < 0.01 * curvature) & (decay > 0.99)), curvature

    def integrate(self, mode_odds: Array) -> Array:
        """The log integral over λ. `mode_odds` is u at, or near, the mode."""
        effective_count, curvature = self.compute_effective_count(mode_odds)
        remaining = np.ones(len(mode_odds), bool)
        result = np.empty(len(mode_odds))
        for min_count, nodes, weights in RULES:
            selected = remaining & (effective_count >= min_count)
            if selected.all():
                return self._apply_rule(mode_odds, curvature, nodes, weights)
            if len(rows := np.flatnonzero(selected)):
                kernel = self.take(rows)
                result[rows] = kernel._apply_rule(mode_odds[rows], curvature[rows], nodes, weights)
                remaining[rows] = False
        if len(rows := np.flatnonzero(remaining)):
            kernel = self.take(rows)
            result[rows] = integrate_exp(
                lambda nuisance, index: kernel.take(index).compute_log(nuisance),
                kernel.compute_breakpoints(mode_odds[rows]),
            ).log_value
        return result

    def _apply_rule(self, odds: Array, curvature: Array, nodes: Array, weights: Array) -> Array:
        sd = 1 / np.sqrt(curvature)
        logs = nodes * sd
        growth = np.exp(logs)
        logs *= self.power
        for factor, (share, complement) in zip(
            self.factors, self._compute_shares(odds), strict=True
        ):
            term = share * growth
            term += complement
            np.log(term, out=term)
            term *= factor.exponent
            logs += term
        return self.compute_log(np.log(odds)) + np.log(weights @ np.exp(logs, out=logs) * sd)
