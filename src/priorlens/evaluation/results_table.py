"""Converts an analysis's arrays to the rows of results.csv."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl

from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.core.claim import Claim
from priorlens.core.numerics.rows import Array, Columns
from priorlens.evaluation.chunks import MISSING_CODE
from priorlens.results.columns import COLUMN_DTYPES, COLUMNS, Column
from priorlens.results.rules import PRIOR_SOURCES, VERDICTS, WEIGHT_LABELS

_LABELS: dict[str, Sequence[str]] = {
    "verdict": VERDICTS,
    "weight": WEIGHT_LABELS,
    "prior_source": PRIOR_SOURCES,
}


def convert_threshold(threshold: float, ratio_scale: bool) -> float:
    """From the working scale to that of the spec, without the rounding error of log and exp."""
    return (float(f"{math.exp(threshold):.12g}") if ratio_scale else threshold) + 0.0


def format_claim(claim: Claim, side: int, ratio_scale: bool) -> str:
    if claim.kind in ("present", "absent"):
        return claim.kind
    kind, threshold = claim.kind, claim.threshold
    if claim.is_either_side and side != MISSING_CODE:
        kind, threshold = ("above", threshold) if side > 0 else ("below", -threshold)
    return f"{kind} {convert_threshold(threshold, ratio_scale):.12g}"


def decode_labels(labels: Sequence[str], codes: Array) -> pl.Series:
    """`labels[code]` for each code, and null for MISSING_CODE."""
    indices = np.where(codes < 0, len(labels), codes).astype(np.uint32)
    return pl.Series([*map(str, labels), None], dtype=pl.String).gather(indices)


def build_results_table(
    name: str, model: str, bound: BoundAnalysis, columns: Columns
) -> pl.DataFrame:
    texts: dict[str, pl.Series | str | None] = {
        "analysis": name,
        "item": bound.items,
        "model": model,
        "reason": None if bound.exclusions.usable.all() else bound.exclusions.to_series(),
        "label": bound.labels,
    }
    if bound.claim:
        sides = columns["side"]
        claims = [
            format_claim(bound.claim, side, bound.ratio_scale) for side in (1, -1, MISSING_CODE)
        ]
        texts["claim"] = decode_labels(claims, (sides == -1) + 2 * (sides == MISSING_CODE))

    @cache  # the empty columns of one type share their memory
    def repeat_value(value: str | None, dtype: type[pl.DataType]) -> pl.Series:
        return pl.Series([value], dtype=dtype).new_from_index(0, len(bound.items))

    def build_series(column: Column) -> pl.Series:
        values = texts.get(column.name, columns.get(column.name))
        if isinstance(values, np.ndarray):
            return _convert_array(values, column, bound.ratio_scale)
        if isinstance(values, pl.Series):
            return values
        return repeat_value(values, COLUMN_DTYPES[column.name])

    return pl.DataFrame({column.name: build_series(column) for column in COLUMNS})


def _convert_array(values: Array, column: Column, ratio_scale: bool) -> pl.Series:
    if column.kind == "text":
        return decode_labels(_LABELS[column.name], values)
    if column.kind == "flag":
        return pl.Series(values == 1).set(pl.Series(values < 0), None)
    is_ratio = ratio_scale and column.kind == "location"
    return pl.Series(np.exp(values) if is_ratio else values, nan_to_null=True)
