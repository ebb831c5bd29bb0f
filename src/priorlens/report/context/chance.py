"""Decides whether chance alone explains a table."""

import math
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy.special import ndtri

from priorlens.report.context.outcome import Outcome

if TYPE_CHECKING:
    from priorlens.report.context.analysis import AnalysisView

_MIN_ROW_COUNT = 20
_TOLERANCE = 2.5  # in standard deviations
_CORRELATION_CRITICAL_Z = 1.96  # so that no 95% interval of a fitted slope contradicts the finding
_MAX_SCORE = 8.0


def _has_aggregate_signal(analysis: AnalysisView) -> bool:
    """The rows' normal scores are shifted, overdispersed, or correlated with the prior means."""
    rows = analysis.reported_rows.filter(pl.col("outcome") != Outcome.NOT_ASSESSED.value)
    scores = ndtri(rows["data_probability"].to_numpy()).clip(-_MAX_SCORE, _MAX_SCORE)
    root_count = math.sqrt(len(scores))
    if not analysis.is_two_sided:  # the scores are in the direction claimed
        return bool(scores.sum() / root_count > _TOLERANCE)

    estimates, means = (rows[name].to_numpy() for name in ("data_estimate", "prior_mean"))
    scores = np.abs(scores) * np.sign(np.nan_to_num(estimates - analysis.null_value))
    centres = np.nan_to_num(np.log(means) if analysis.ratio_scale else means)
    shift = abs(scores.sum()) / root_count
    dispersion = (np.sum(scores**2) - len(scores)) / (math.sqrt(2) * root_count)
    correlates_with_prior_means = np.sum(
        scores * centres
    ) > _CORRELATION_CRITICAL_Z * np.linalg.norm(centres)
    return bool(max(shift, dispersion) > _TOLERANCE or correlates_with_prior_means)


def estimate_false_positive_count(analysis: AnalysisView) -> float | None:
    """The rows expected to pass unadjusted with no true effect; None if the data show more."""
    claim, counts = analysis.claim, analysis.counts
    if claim is None or claim.threshold != analysis.null_value or analysis.findings.selection:
        return None
    if counts.significant or analysis.discoveries.total:
        return None
    expected = counts.assessed * analysis.nominal_error_rate
    is_consistent_with_null = (
        0 < counts.only_unadjusted <= expected + _TOLERANCE * math.sqrt(expected)
    )
    if (
        counts.assessed < _MIN_ROW_COUNT
        or not is_consistent_with_null
        or _has_aggregate_signal(analysis)
    ):
        return None
    return expected
