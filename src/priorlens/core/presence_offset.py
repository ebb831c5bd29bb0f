"""Fits one offset to the prior log odds of a table of present-or-absent rows."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from priorlens.core.numerics.rows import Array

_MAX_OFFSET = 32.0
_TOLERANCE = 1e-6
_MAX_LOG_RATIO = 700.0  # exp() of it is finite


class OffsetFit(NamedTuple):
    offset: float  # ±inf where the likelihood increases without bound
    expected_count: float  # of rows that are present, at offset 0
    fitted_count: float
    deviance: float  # twice the gain in log likelihood over offset 0


def fit_offset(prior_log_odds: Array, log_ratios: Array) -> OffsetFit:
    """Maximises Σ log(p LR + 1 − p) over the offset, with p = expit(prior_log_odds + offset)."""
    log_ratios = np.clip(log_ratios, -_MAX_LOG_RATIO, _MAX_LOG_RATIO)
    posterior_log_odds = prior_log_odds + log_ratios

    def compute_score(offset: float) -> float:
        """Posterior less prior count, from the tails in which the terms are small."""
        sign = -1 if offset > 0 else 1
        posterior, prior = (
            expit(sign * (x + offset)) for x in (posterior_log_odds, prior_log_odds)
        )
        return sign * float(np.sum(posterior - prior))

    def compute_log_likelihood(offset: float) -> float:
        prior, posterior = prior_log_odds + offset, posterior_log_odds + offset
        return float(np.sum(log_expit(-prior) - log_expit(-posterior)))

    # Bisection between 0 and the limit to which the score points.
    direction = float(np.sign(compute_score(0.0)))
    inner, outer = 0.0, direction * _MAX_OFFSET
    is_unbounded = direction * compute_score(outer) > 0
    while not is_unbounded and abs(outer - inner) > _TOLERANCE:
        middle = (inner + outer) / 2
        inner, outer = (middle, outer) if direction * compute_score(middle) > 0 else (inner, middle)
    return OffsetFit(
        direction * np.inf if is_unbounded else outer,
        float(expit(prior_log_odds).sum()),
        float(expit(prior_log_odds + outer).sum()),
        2 * (compute_log_likelihood(outer) - compute_log_likelihood(0.0)),
    )
