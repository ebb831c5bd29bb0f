"""Tail probabilities that scipy does not give accurately or quickly."""

import numpy as np
from scipy.special import (
    betainc,
    betaln,
    expit,
    gammainc,
    gammaincc,
    gammaln,
    log_expit,
    ndtri,
    stdtr,
    xlog1py,
    xlogy,
)

from priorlens.core.numerics.rows import Array

_SUMMATION_BLOCK_SIZES = (16, 32, 64, 128)
_QUADRATURE_NODES = np.linspace(-4.5, 4.5, 73)[:, None]
_BATCH_SIZE = 8192
_CANCELLATION_THRESHOLD = 1e7  # α + β, above which a difference of betaln values loses precision


def beta_logcdf(alpha: Array, beta: Array, x: Array) -> Array:
    """log I_x(α, β). On underflow it uses the continued fraction of DLMF 8.17.22."""
    alpha, beta, x = np.broadcast_arrays(alpha, beta, x)
    log_values = np.log(betainc(alpha, beta, x))
    underflows = (log_values < -600) & (x > 0)
    if underflows.any():
        a, b, x = alpha[underflows], beta[underflows], x[underflows]
        fraction = np.ones_like(x)
        for m in range(30, 0, -1):
            fraction = 1 + m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)) / fraction
            odd = (a + m - 1) * (a + b + m - 1) * x / ((a + 2 * m - 2) * (a + 2 * m - 1))
            fraction = 1 - odd / fraction
        log_values[underflows] = xlogy(a, x) + xlog1py(b, -x) - np.log(a * fraction) - betaln(a, b)
    return log_values


def order_tails(smaller: Array, is_lower_smaller: Array) -> tuple[Array, Array]:
    """A continuous variable's cdf and sf, from the smaller of the two."""
    larger = 1 - smaller
    return np.where(is_lower_smaller, smaller, larger), np.where(is_lower_smaller, larger, smaller)


def order_log_tails(log_smaller: Array, is_lower_smaller: Array) -> tuple[Array, Array]:
    """A continuous variable's logcdf and logsf, from the smaller of the two."""
    log_larger = np.log1p(-np.exp(log_smaller))
    return np.where(is_lower_smaller, log_smaller, log_larger), np.where(
        is_lower_smaller, log_larger, log_smaller
    )


def t_logsf(t: Array, df: Array) -> Array:
    """log P(T > t) for t >= 0 and finite `df`."""
    t, df = np.broadcast_arrays(t, df)
    logsf = np.log(stdtr(df, -t))
    if (underflows := logsf < -600).any():
        t, df = t[underflows], df[underflows]
        logsf[underflows] = beta_logcdf(df / 2, np.full(1, 0.5), df / (df + t**2)) - np.log(2)
    return logsf


def convert_t_to_z(t: Array, df: Array) -> Array:
    """The normal score with the same tail area, about ten times faster than scipy's `stdtr`.

    This is the asymptotic series of Hill's algorithm 395, whose absolute error in the area is
    under 1e-6 from 4.5 degrees of freedom. `stdtr` covers fewer, and the far tails.
    """
    shifted_df = df - 0.5
    b = 48 * shifted_df**2
    log_kernel = np.log1p(t * t / df)
    y = shifted_df * log_kernel
    correction = (((-0.4 * y - 3.3) * y - 24) * y - 85.5) / (0.8 * y * y + (100 + b)) + y + 3
    z = (correction / b + 1) * np.sqrt(y)
    if (is_inexact := log_kernel > np.select([df < 4.5, df < 15], [-1, 2], np.inf)).any():
        t_subset, df_subset = t[is_inexact], np.broadcast_to(df, t.shape)[is_inexact]
        z[is_inexact] = -ndtri(np.maximum(stdtr(df_subset, -np.abs(t_subset)), 1e-300))
    return np.copysign(z, t)


def compute_stirling_error(x: Array) -> Array:
    """log Γ(x) less Stirling's approximation; 0 at infinity."""
    small = np.minimum(x, 100)
    exact = gammaln(small) - (small - 0.5) * np.log(small) + small - 0.5 * np.log(2 * np.pi)
    return np.where(x < 100, exact, (1 - 1 / (30 * x * x)) / (12 * x))


def compute_t_log_constant(df: Array) -> Array:
    """The standard t's logpdf at 0, for finite `df`."""
    stirling_errors = compute_stirling_error((df + 1) / 2) - compute_stirling_error(df / 2)
    return df / 2 * np.log1p(1 / df) - 0.5 * (1 + np.log(2 * np.pi)) + stirling_errors


def gamma_logcdf_and_logsf(shape: Array, x: Array) -> tuple[Array, Array]:
    """log P(a, x) and log Q(a, x). On underflow it uses the continued fractions of DLMF 8.9."""
    shape, x = np.broadcast_arrays(shape, x)
    logcdf, logsf = np.log(gammainc(shape, x)), np.log(gammaincc(shape, x))
    underflows = (np.minimum(logcdf, logsf) < -600) & (x > 0)
    if underflows.any():
        a, x = shape[underflows], x[underflows]
        lower, upper = a + 60, x - a + 61
        for m in range(30, 0, -1):
            lower = a + 2 * m - 2 - (a + m - 1) * x / (a + 2 * m - 1 + m * x / lower)
            upper = x - a + 2 * m - 1 + m * (a - m) / upper
        kernel = xlogy(a, x) - x - gammaln(a)
        logcdf[underflows] = np.where(x < a, kernel - np.log(lower), 0)
        logsf[underflows] = np.where(x < a, 0, kernel - np.log(upper))
    return logcdf, logsf


def beta_binomial_logpmf(events: Array, trials: Array, alpha: Array, beta: Array) -> Array:
    failures = trials - events
    log_coefficient = -np.log1p(trials) - betaln(events + 1, failures + 1)
    log_values = betaln(alpha + events, beta + failures) - betaln(alpha, beta)
    if (cancels := alpha + beta > _CANCELLATION_THRESHOLD).any():
        rising = _compute_log_pochhammer(alpha, events) + _compute_log_pochhammer(beta, failures)
        log_values = np.where(
            cancels, rising - _compute_log_pochhammer(alpha + beta, trials), log_values
        )
    return log_coefficient + log_values


def _compute_log_pochhammer(start: Array, steps: Array) -> Array:
    """log Γ(start + steps) − log Γ(start), by Stirling's series where the two would cancel."""
    end = start + steps
    series = (start - 0.5) * np.log1p(steps / start) + steps * (np.log(end) - 1)
    series = series - steps / start / end / 12
    return np.where(start > 1e3, series, gammaln(end) - gammaln(start))


def beta_binomial_tails(
    events: Array, trials: Array, alpha: Array, beta: Array
) -> tuple[Array, Array]:
    """P(Y ≤ y) and P(Y ≥ y), at a cost that does not grow with the trials."""
    events, trials, alpha, beta = np.broadcast_arrays(events, trials, alpha, beta)
    # Only the tail away from the mean can underflow. Reflect it into an upper tail.
    is_below_mean = events < trials * alpha / (alpha + beta)
    mirrored = (
        np.where(is_below_mean, trials - events, events),
        trials,
        np.where(is_below_mean, beta, alpha),
        np.where(is_below_mean, alpha, beta),
    )
    flat = np.stack([value.ravel() for value in mirrored])
    batches = np.array_split(flat, flat.shape[1] // _BATCH_SIZE + 1, axis=1)
    outer = np.concatenate([_compute_upper_tail(*batch) for batch in batches]).reshape(events.shape)
    inner = 1 - outer + np.exp(beta_binomial_logpmf(events, trials, alpha, beta))
    outer, inner = np.clip(outer, 0, 1), np.clip(inner, 0, 1)
    return np.where(is_below_mean, outer, inner), np.where(is_below_mean, inner, outer)


def _compute_upper_tail(events: Array, trials: Array, alpha: Array, beta: Array) -> Array:
    """Sums the series where it converges quickly, and uses quadrature for the other rows."""
    term, total = np.ones(len(events)), np.ones(len(events))
    rows, term_count = np.arange(len(events)), 0
    for block_size in _SUMMATION_BLOCK_SIZES:
        count = events[rows] + term_count + np.arange(block_size)[:, None]
        remaining = np.maximum(trials[rows] - count, 0)
        ratios = (
            remaining
            * (count + alpha[rows])
            / ((count + 1) * (np.maximum(remaining - 1, 0) + beta[rows]))
        )
        terms = term[rows] * np.cumprod(ratios, axis=0)
        total[rows] += terms.sum(axis=0)
        term[rows] = terms[-1]
        term_count += block_size
        # With β < 1 the terms rise again at the far end, by less than trials / β.
        remainder = (
            terms[-1] * remaining[-1] * np.where(beta[rows] < 1, trials[rows] / beta[rows], 1)
        )
        rows = rows[~(remainder <= 1e-12 * total[rows])]
    tail = np.exp(beta_binomial_logpmf(events, trials, alpha, beta) + np.log(total))
    k, n = events[rows], trials[rows]
    tail[rows] = _compute_beta_exceedance(alpha[rows], beta[rows], k, n - k + 1)
    return tail


def _compute_beta_exceedance(a: Array, b: Array, c: Array, d: Array) -> Array:
    """P(X > Y) for X ~ Beta(a, b), Y ~ Beta(c, d): the narrower pdf × the other's cdf."""
    swap = 1 / a + 1 / b > 1 / c + 1 / d  # X > Y iff 1 − Y > 1 − X
    a, b, c, d = (
        np.where(swap, if_swapped, otherwise)
        for if_swapped, otherwise in ((d, a), (c, b), (b, c), (a, d))
    )
    sd = np.sqrt(1 / (a + c) + 1 / (b + d))
    log_odds = np.log((a + c) / (b + d)) + sd * np.sinh(_QUADRATURE_NODES)
    density = np.exp(a * log_expit(log_odds) + b * log_expit(-log_odds) - betaln(a, b))
    widths = sd * np.cosh(_QUADRATURE_NODES) * (_QUADRATURE_NODES[1] - _QUADRATURE_NODES[0])
    return (density * betainc(c, d, expit(log_odds)) * widths).sum(axis=0)
