"""Reads evidence of presence: assay results, a likelihood ratio, or a correlation."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field

from priorlens import limits
from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.core.likelihoods.assays import Accuracy, Assay, Assays
from priorlens.core.likelihoods.correlation import Correlation
from priorlens.core.likelihoods.evidence import Evidence, GivenRatio
from priorlens.core.numerics.rows import Array
from priorlens.io.numbers import MISSING
from priorlens.results.alternative import Alternative
from priorlens.spec.blocks import Counts, DataBlock, spec_field
from priorlens.spec.values import (
    DumpEither,
    Node,
    Number,
    Value,
    ValueOrColumn,
    accept_block_or,
    parse_value,
)

DEFAULT_EFFECT_SD = 0.5
_ASSAY_FORM = ("result", "sensitivity", "specificity")
FORMS = (_ASSAY_FORM, ("assays",), ("likelihood_ratio",), ("correlation", "samples"))
_RESULT_CODES = {
    **dict.fromkeys(("positive", "pos", "+", "true", "yes", "1", "detected"), 1.0),
    **dict.fromkeys(("negative", "neg", "-", "−", "false", "no", "0", "not detected"), 0.0),
}

AccuracyValue = Annotated[
    Counts | ValueOrColumn, accept_block_or(Counts, parse_value, Value), DumpEither
]
type EvidenceReading = tuple[Reading[Evidence], dict[Alternative, Evidence]]


class AssayKeys(Node):
    result: Value | None = spec_field("positive or negative")
    sensitivity: AccuracyValue | None = spec_field(
        "A number, or {events, trials} from a validation study"
    )
    specificity: AccuracyValue | None = spec_field(
        "A number, or {events, trials} from a validation study"
    )


class EvidenceData(DataBlock, AssayKeys):
    assays: Annotated[list[AssayKeys], Field(min_length=1, max_length=limits.MAX_ASSAYS)] | None = (
        spec_field("Several independent assays")
    )
    likelihood_ratio: Value | None = spec_field("Present : absent")
    correlation: Value | None = spec_field("Pearson's r")
    samples: Value | None = spec_field("How many samples gave that r")
    effect_sd: Annotated[Number, Field(ge=1e-3, le=100)] | None = spec_field(
        f"SD of real edges' Fisher z; by default {DEFAULT_EFFECT_SD}"
    )
    directed: bool = spec_field("Whether A - B differs from B - A", False)


def read_evidence(block: EvidenceData, source: SourceTable) -> EvidenceReading:
    """Returns the evidence, and the same evidence under other assumptions."""
    is_score_table = source.adapter and "probability" in source.adapter.keys
    if is_score_table and not block.get_specified_keys(form[0] for form in FORMS):
        raise block.location.make_error(
            "a STRING score is a probability that already holds STRING's base rate, "
            "not evidence from one experiment",
            "Give it as the `prior`, with your experiment as the data; "
            "or name a column with `likelihood_ratio`.",
        )
    values = source.match_form(block, FORMS)
    if "correlation" in values:
        return _read_correlation(values, source, block.effect_sd or DEFAULT_EFFECT_SD)
    if block.effect_sd is not None:
        raise block.location.make_error("`effect_sd` needs `correlation`", "Remove `effect_sd`.")
    if "likelihood_ratio" in values:
        return _read_likelihood_ratio(values["likelihood_ratio"], source), {}
    forms = [source.match_form(assay, [_ASSAY_FORM]) for assay in block.assays or ()] or [values]
    return _read_assays(list(forms), source), {}


def _read_likelihood_ratio(value: ValueOrColumn, source: SourceTable) -> Reading[Evidence]:
    reader = ColumnReader(source)
    ratio = reader.read_numbers(value, allow_infinite=True)
    reader.add_error(
        ratio < 0, value, "a likelihood ratio cannot be negative", "Give the ratio, not its log."
    )
    return reader.build_reading(GivenRatio(source.broadcast(ratio)), "ratio")


def _read_correlation(
    values: Mapping[str, ValueOrColumn], source: SourceTable, effect_sd: float
) -> EvidenceReading:
    reader = ColumnReader(source)
    correlation = reader.read_numbers(values["correlation"])
    sample_count = reader.read_count(values["samples"])
    reader.add_error(
        np.abs(correlation) > 1 + 1e-12,
        values["correlation"],
        "a correlation must be from −1 to 1",
        "Check the column.",
    )
    reader.exclude_or_reject_rows(
        np.abs(np.abs(correlation) - 1) <= 1e-12,
        values["correlation"],
        "a correlation of ±1",
        "Give it with more digits.",
    )
    reader.exclude_or_reject_rows(
        sample_count <= 3,
        values["samples"],
        "a correlation from 3 samples or fewer",
        "Fisher's z needs `samples` >= 4.",
    )

    def build_evidence(sd: float) -> Correlation:
        return Correlation(source.broadcast(correlation), sample_count, np.full(1, sd))

    evidence = build_evidence(effect_sd)
    min_ratios = np.exp(
        source.broadcast(evidence.compute_min_log_ratio())[reader.exclusions.usable]
    )
    metadata = {
        "effect_sd": effect_sd,
        "floor": float(min_ratios.min()) if len(min_ratios) else None,
    }
    return reader.build_reading(evidence, "correlation", metadata=metadata), {
        Alternative("effect_sd", sd): build_evidence(sd) for sd in (effect_sd / 2, effect_sd * 2)
    }


def _read_assays(
    forms: list[Mapping[str, Counts | ValueOrColumn]], source: SourceTable
) -> Reading[Evidence]:
    reader = ColumnReader(source)
    assays = Assays(tuple(reader.merge_reading(_read_assay(values, source)) for values in forms))
    terms = np.array(np.broadcast_arrays(*assays.compute_log_ratio_terms()))
    reader.add_error(
        (terms == np.inf).any(axis=0) & (terms == -np.inf).any(axis=0) & reader.exclusions.usable,
        _get_first_value(forms[0]["sensitivity"]),
        "perfect assays contradict each other",
        "At least one `sensitivity` or `specificity` must be < 1.",
    )
    is_validated = any(isinstance(value, Counts) for values in forms for value in values.values())
    return reader.build_reading(
        assays, "assays", metadata={"assays": len(forms), "validated": is_validated}
    )


def _read_assay(
    values: Mapping[str, Counts | ValueOrColumn], source: SourceTable
) -> Reading[Assay]:
    reader = ColumnReader(source)

    def read_accuracy(key: str) -> Accuracy:
        if isinstance(value := values[key], Counts):
            return Accuracy.from_counts(*reader.read_binomial_counts(value.events, value.trials))
        return Accuracy(reader.read_fraction(value, f"a {key}", allow_bounds=True))

    sensitivity, specificity = read_accuracy("sensitivity"), read_accuracy("specificity")
    reader.add_error(
        sensitivity.mean + specificity.mean <= 1 + 1e-12,
        _get_first_value(values["sensitivity"]),
        "sensitivity and specificity add up to 1 or less, which is no better than chance",
        "Check that neither is an error rate.",
    )
    results = reader.merge_reading(_read_results(_get_first_value(values["result"]), source))
    return reader.build_reading(Assay(source.broadcast(results == 1), sensitivity, specificity))


def _get_first_value(value: Counts | ValueOrColumn) -> ValueOrColumn:
    return value.events if isinstance(value, Counts) else value


def _read_results(value: ValueOrColumn, source: SourceTable) -> Reading[Array]:
    """1 for positive, 0 for negative, and NaN for a missing result."""
    reader, table, word = ColumnReader(source), source.table, value.text.strip().lower()
    message, fix = "a result is positive or negative", "Use one of those two words."
    if table is None or (word in _RESULT_CODES and value.text not in table.header):
        reader.add_error(np.array([word not in _RESULT_CODES]), value, message, fix)
        return reader.build_reading(np.full(1, _RESULT_CODES.get(word, np.nan)))
    column = table.find_column(value.text, value.location)
    words = table.get_text(column).str.to_lowercase().fill_null("")
    codes = dict(_RESULT_CODES)
    if not (words == "+").any():  # without plus signs, a dash marks a missing value
        del codes["-"]
    results = words.replace_strict(codes, default=None, return_dtype=pl.Float64).to_numpy()
    reader.add_error(np.isnan(results) & ~words.is_in(MISSING).to_numpy(), value, message, fix)
    reader.exclude_rows(np.isnan(results), f"no value for {table.header[column]}")
    return reader.build_reading(results)
