"""Compares a table's data with the predictions of its priors, for each source of priors."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import polars as pl

from priorlens.binding.bound_analysis import Segment
from priorlens.core.distributions.odds import Odds
from priorlens.core.numerics.rows import Array
from priorlens.core.presence_offset import fit_offset
from priorlens.results.calibration import Calibration, PresenceCalibration
from priorlens.results.rules import PriorSource, Rules

# Bounds on the share of rows outside the predictive interval, as multiples of the nominal share.
_FAULT_RANGE = (0.2, 2.0)
# Stricter: priors that are somewhat too wide already understate the number of false claims.
_PASS_RANGE = (0.5, 2.0)
_MIN_ROWS_TO_PASS = 20
_CRITICAL_DEVIANCE = 6.63  # χ² with 1 df, at 1%
_TOLERATED_OFFSET = np.log(2)


def _group_by_source(segments: Sequence[Segment]) -> Iterator[tuple[PriorSource, list[Segment]]]:
    for source in PriorSource:
        if group := [segment for segment in segments if segment.source == source]:
            yield source, group


def _classify_coverage(
    coverage: float, row_count: int, rules: Rules, ratio_range: tuple[float, float]
) -> Literal["narrow", "wide"] | None:
    """A fault must exceed both `ratio_range` and the sampling error."""
    miss_rate, nominal = 1 - coverage, 1 - rules.interval
    tolerance = 2.5 * np.sqrt(nominal * (1 - nominal) / row_count) + 0.5 / row_count
    if abs(miss_rate - nominal) <= tolerance:
        return None
    lower, upper = ratio_range
    ratio = miss_rate / nominal
    return "narrow" if ratio > upper else "wide" if ratio < lower else None


def compute_calibrations(
    segments: Sequence[Segment], predictive_p: Array, conflict: pl.Series, rules: Rules
) -> tuple[Calibration, ...]:
    calibrations = []
    for source, group in _group_by_source(segments):
        rows = np.concatenate([segment.rows for segment in group])
        if len(rows := rows[~np.isnan(predictive_p[rows])]):
            coverage = float(np.mean(predictive_p[rows] >= 1 - rules.interval))
            fault = _classify_coverage(coverage, len(rows), rules, _FAULT_RANGE)
            conflict_count = int(conflict.gather(rows).sum())
            calibrations.append(Calibration(source, len(rows), coverage, fault, conflict_count))
    return tuple(calibrations)


def compute_presence_calibrations(segments: Sequence[Segment]) -> tuple[PresenceCalibration, ...]:
    calibrations = []
    for source, group in _group_by_source(segments):
        log_odds = []
        for segment in group:
            prior, data, _ = segment.study.get_views()
            if not (isinstance(prior, Odds) and isinstance(data, Odds)):
                return ()
            log_odds.append([np.broadcast_to(x.present, len(segment.rows)) for x in (prior, data)])
        prior_log_odds, log_ratios = np.concatenate(log_odds, axis=1)
        fit = fit_offset(prior_log_odds, log_ratios)
        is_faulty = fit.deviance > _CRITICAL_DEVIANCE and abs(fit.offset) > _TOLERATED_OFFSET
        fault: Literal["high", "low"] = "high" if fit.offset < 0 else "low"
        calibrations.append(
            PresenceCalibration(
                source,
                len(log_ratios),
                fit.offset,
                fit.expected_count,
                fit.fitted_count,
                fault if is_faulty else None,
            )
        )
    return tuple(calibrations)


def passes_calibration(
    calibrations: Sequence[Calibration | PresenceCalibration], rules: Rules
) -> bool:
    """Whether posterior probabilities can be summed to an expected number of false claims."""
    return sum(entry.row_count for entry in calibrations) >= _MIN_ROWS_TO_PASS and not any(
        _classify_coverage(entry.coverage, entry.row_count, rules, _PASS_RANGE)
        if isinstance(entry, Calibration)
        else entry.fault
        for entry in calibrations
    )
