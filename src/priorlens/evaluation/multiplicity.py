"""Computes `data_q`, which depends on the data and the claim but not on the prior."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.binding.hypothesis_tests import BENJAMINI_HOCHBERG, HypothesisTests
from priorlens.core.claim import Claim
from priorlens.core.multiplicity import adjust_benjamini_hochberg
from priorlens.core.numerics.rows import Array
from priorlens.errors import SourceLocation
from priorlens.evaluation.chunks import map_slices
from priorlens.results.analyses import Adjustment

_FITTED_PRIOR_KINDS = ("pooled", "adaptive")


class AdjustedTests(NamedTuple):
    q_values: Array  # NaN for a row without data
    adjustment: Adjustment


def share_table_cutoff(groups: list[BoundAnalysis]) -> list[BoundAnalysis]:
    """If the table that `by` split was cut at a p-value, each of its groups was."""
    all_tests = [bound.tests for bound in groups if bound.tests]
    if len(all_tests) < 2 or not (cutoff := HypothesisTests.detect_table_cutoff(all_tests)):
        return groups
    return [
        replace(bound, tests=replace(tests, table_cutoff=cutoff))
        for bound, tests in zip(groups, all_tests, strict=True)
    ]


def adjust_data_tests(bound: BoundAnalysis, location: SourceLocation) -> AdjustedTests | None:
    """None where the data give no p-value for the claim."""
    tests, claim = bound.tests, bound.claim
    if tests is None:
        return None
    _check_tests(tests, bound, location)
    if claim is None:
        return None
    adjusted = tests.adjusted
    if adjusted and adjusted.matches_claim(claim) and (adjusted.is_from_tool or tests.is_cut):
        is_filtered = tests.has_data & np.isnan(adjusted.values)
        q_values = np.where(tests.has_data, np.where(is_filtered, 1.0, adjusted.values), np.nan)
        tool = bound.data.tool if adjusted.is_from_tool else None
        return AdjustedTests(
            q_values, Adjustment(adjusted.adjustment, None, tool, int(is_filtered.sum()))
        )
    p_values = _compute_p_values(tests, claim)
    if not (test_count := int(np.count_nonzero(~np.isnan(p_values)))):
        return None
    if tests.is_cut and not tests.original_test_count:
        if bound.multiplicity == "none":
            return None
        raise location.make_error(
            f"{_describe_cut(tests)}. The false discovery rate depends on the number of rows "
            "that were tested, which such a table does not show",
            "Use the full table, or give that number as `data.tests` "
            f"(`tests: {len(p_values)}` if no row was removed).",
        )
    test_count = tests.original_test_count or test_count
    return AdjustedTests(
        adjust_benjamini_hochberg(p_values, test_count), Adjustment(BENJAMINI_HOCHBERG, test_count)
    )


def _compute_p_values(tests: HypothesisTests, claim: Claim) -> Array:
    p_values = np.full(len(tests.has_data), np.nan)
    rows = np.flatnonzero(tests.has_data)

    def fill_chunk(chunk: slice) -> None:
        if (values := tests.likelihood.take(rows[chunk]).compute_p_value(claim)) is not None:
            p_values[rows[chunk]] = values

    map_slices(fill_chunk, len(rows))
    return p_values


def _describe_cut(tests: HypothesisTests) -> str:
    if cutoff := tests.p_value_cutoff:
        return f"the table appears to be cut at a p-value of {cutoff:g}"
    return "the table holds only the most significant of the rows that were tested"


def _check_tests(tests: HypothesisTests, bound: BoundAnalysis, location: SourceLocation) -> None:
    row_count = int(tests.has_data.sum())
    if tests.test_count is not None and tests.test_count < row_count:
        raise location.make_error(
            f"`data.tests` must be at least the {row_count:,} rows with data, "
            f"got {tests.test_count:,}",
            "Give the number of rows that were tested before the table was cut.",
        )
    priors = [bound.prior, *bound.alternative_priors.values()]
    kinds = {part.kind for prior in priors for part in (prior, prior.fallback) if part}
    for kind in _FITTED_PRIOR_KINDS:
        if kind in kinds and tests.is_cut:
            raise location.make_error(
                f"{_describe_cut(tests)}. `{kind}` would fit the prior to the significant rows "
                "alone, and overstate the effects",
                "Use the full table, with `select` for the hits, or state a prior. "
                f"If no row was removed, set `data.tests` to {len(tests.has_data)}.",
            )
