"""Checks on a table as a whole."""

from dataclasses import replace

import numpy as np
import polars as pl

from priorlens.core.claim import Claim
from priorlens.core.numerics.rows import Array, Columns
from priorlens.core.posteriors.study import Study
from priorlens.evaluation import calibration
from priorlens.evaluation.analysis_result import AnalysisResult
from priorlens.evaluation.chunks import MISSING_CODE, map_row_chunks
from priorlens.evaluation.network import summarize_network
from priorlens.evaluation.results_by_prior import count_support
from priorlens.results.analyses import TableChecks
from priorlens.results.rules import (
    DATA_SUPPORTS,
    SENSITIVITY_WEIGHTS,
    DataSupport,
    PriorSource,
    Rules,
)


def run_table_checks(analysis: AnalysisResult, rules: Rules) -> TableChecks:
    bound = analysis.bound
    is_cut = bool(bound.tests and bound.tests.is_cut)
    holds, is_judged = analysis.holds == 1, analysis.holds != MISSING_CODE
    has_tipping_weight = analysis.table["tipping_weight"].is_not_null().to_numpy()

    def check_chunk(study: Study, rows: Array) -> Columns:
        columns = {"calibration_p": None if is_cut else study.compute_calibration_p()}
        if claim := analysis.get_claim(rows):
            columns["unfalsifiable"] = study.flag_unfalsifiable(claim)
            columns["support_bitmask"] = _compute_support_bitmasks(
                study, claim, holds[rows], has_tipping_weight[rows]
            )
        return {name: values for name, values in columns.items() if values is not None}

    columns = map_row_chunks(bound.segments, len(bound.items), check_chunk, "Checking the table")
    is_counted = is_judged if bound.selected is None else is_judged & bound.selected
    applicable = {
        alternative: flags
        for alternative, flags in analysis.alternatives.items()
        if alternative.is_specified or (flags != MISSING_CODE).any()
    }
    checks = TableChecks(
        alternatives=count_support(applicable, analysis.holds, is_counted),
        assumptions=count_support(analysis.assumptions, analysis.holds, is_counted),
    )
    if "unfalsifiable" in columns:
        unfalsifiable_count = int(np.sum(columns["unfalsifiable"][is_counted] == 1))
        checks = replace(checks, unfalsifiable_count=unfalsifiable_count)
    if bound.pairs is not None:
        data_fail = analysis.data_support == DATA_SUPPORTS.index(DataSupport.NONE)
        table = analysis.table.with_columns(data_fail=data_fail)
        network = summarize_network(bound.pairs, table, bound.directed)
        checks = replace(checks, network=network)
    if "support_bitmask" in columns and is_judged.any():
        bitmasks = np.where(is_judged, np.nan_to_num(columns["support_bitmask"]), 0)
        checks = _add_counts_by_weight(checks, bitmasks.astype(np.int64), holds, is_counted)
    if not is_cut:
        checks = _add_calibration(checks, analysis, columns.get("calibration_p"), is_counted, rules)
    stated_segment = next(
        (segment for segment in bound.segments if segment.source == PriorSource.STATED), None
    )
    if stated_segment and bound.prior.kind in ("table", "columns"):
        permutation_test = stated_segment.study.run_permutation_test(len(stated_segment.rows))
        checks = replace(checks, permutation_test=permutation_test)
    return checks


def _compute_support_bitmasks(
    study: Study, claim: Claim, holds: Array, has_tipping_weight: Array
) -> Array | None:
    """As floats, since `map_row_chunks` stores integers in one byte."""
    # A row without a tipping weight has the same result at every weight. One row is always
    # evaluated, to learn whether the study has power priors.
    rows = np.union1d(np.flatnonzero(has_tipping_weight), [0])
    study, claim = study.take(rows), claim.take(rows)
    bitmasks = holds * (2.0 ** len(SENSITIVITY_WEIGHTS) - 1)
    bitmasks[rows] = 0
    for bit, weight in enumerate(SENSITIVITY_WEIGHTS):
        if (posterior := study.get_posterior_at_weight(np.full(1, weight))) is None:
            return None
        bitmasks[rows] += claim.is_supported_at(posterior.probability(claim)) * 2.0**bit
    return bitmasks


def _add_counts_by_weight(
    checks: TableChecks, bitmasks: Array, holds: Array, is_counted: Array
) -> TableChecks:
    gained, retained = np.transpose(
        [
            np.bincount(holds[(bitmasks >> bit & 1 == 1) & is_counted], minlength=2)
            for bit in range(len(SENSITIVITY_WEIGHTS))
        ]
    )
    return replace(
        checks, gained_by_weight=gained, retained_by_weight=retained, support_bitmasks=bitmasks
    )


def _add_calibration(
    checks: TableChecks,
    analysis: AnalysisResult,
    predictive_p: Array | None,
    is_counted: Array,
    rules: Rules,
) -> TableChecks:
    segments, table = analysis.bound.segments, analysis.table
    if predictive_p is None:
        presence = calibration.compute_presence_calibrations(segments)
        checks = replace(checks, presence_calibrations=presence)
    else:
        continuous = calibration.compute_calibrations(
            segments, predictive_p, table["conflict"], rules
        )
        checks = replace(checks, calibrations=continuous)
    calibrations = checks.calibrations or checks.presence_calibrations
    if not (analysis.bound.claim and calibration.passes_calibration(calibrations, rules)):
        return checks
    is_claimed = pl.Series((analysis.holds == 1) & is_counted)
    false_claims = float((1 - table["posterior_probability"].filter(is_claimed)).sum())
    return replace(checks, expected_false_claims=false_claims)
