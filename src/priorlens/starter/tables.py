"""Drafts an analysis of a table: by its adapter, else by the names of its columns."""

from collections.abc import Mapping

from priorlens.core.adaptive.centred_prior import MIN_ROWS_FOR_MIXTURE
from priorlens.errors import InputError, SourceLocation
from priorlens.io import adapters
from priorlens.io.adapters.adapter import TableAdapter
from priorlens.io.column_names import RATIO_COLUMN, check_raw_p_available
from priorlens.io.table import Table
from priorlens.models import rate
from priorlens.models.shared import estimates, evidence
from priorlens.priors import beta
from priorlens.starter import experiments
from priorlens.starter.column_names import guess_arm_columns, guess_columns
from priorlens.starter.draft import (
    ADAPTIVE_HINT,
    NOISE_LINES,
    PER_ROW_HINT,
    Draft,
    format_block,
    format_choices,
    format_prior,
    format_scalar,
)

# The first form that the columns fit decides the model.
_MODEL_FORMS = {
    "variant": [("alt_reads", "depth")],
    "effect": estimates.FORMS,
    "edge": evidence.FORMS,
    "rate": rate.FORMS,
    "proportion": beta.COUNT_FORMS,
}
_DF_LINE = (
    "df:  # from the sample size: n1 + n2 - 2 for two groups, n - 1 for n pairs. "
    "Delete this if the samples are large"
)


def draft_from_table(table: Table, source: list[str]) -> Draft:
    """`source` is the lines that locate the table."""
    if adapter := adapters.detect_adapter(table.header):
        return _draft_from_adapter(table, source, adapter)
    columns = guess_columns(table)
    source = [*source, f"# Its columns: {format_choices(table.header)}"]
    if arms := guess_arm_columns(table):
        return experiments.draft_from_arms(arms, source, "study" in columns and len(table) > 1)
    if draft := experiments.draft_from_group_rows(table, columns):
        return draft
    for model, forms in _MODEL_FORMS.items():
        for form in forms:
            if columns.keys() >= set(form):
                return _draft_from_form(table, source, columns, model, form)
    if not columns.keys() & {"se", "lower"}:
        check_raw_p_available(table, SourceLocation(table.file))
    if draft := experiments.draft_from_values(table, source):
        return draft
    estimate = format_scalar(columns["estimate"]) if "estimate" in columns else ""
    data = [*source, f"estimate: {estimate}".strip(), "se:  # or lower and upper, or p_value"]
    return Draft("effect", _format_effect(table, columns, [*data, _DF_LINE]), is_recognised=False)


def _draft_from_form(
    table: Table, source: list[str], columns: Mapping[str, str], model: str, form: tuple[str, ...]
) -> Draft:
    data = [*source, *(f"{key}: {format_scalar(columns[key])}" for key in form)]
    if model == "variant":
        locus = [name for name in ("chrom", "chr", "pos", "ref", "alt") if table.has_columns(name)]
        data += [f"id: [{', '.join(locus)}]"] if locus else []
        if table.has_columns("sample"):
            data += format_block("where", "sample:  # the one to call")
        blocks = [*format_block("data", *data), *format_block("noise", *NOISE_LINES)]
        return Draft(model, [*blocks, *format_prior(model, PER_ROW_HINT)])
    data.append("# id: by default, the first column; for a pair, the first two")
    if model != "effect":
        return Draft(model, [*format_block("data", *data), *format_prior(model, PER_ROW_HINT)])
    if "study" in columns and len(table) > 1:
        data = experiments.format_studies(data)
    elif "df" in columns:
        data.append(f"df: {format_scalar(columns['df'])}")
    elif "p_value" in form or "p_value" not in columns:  # else df is inferred from the p-values
        data.append(_DF_LINE)
    return Draft(model, _format_effect(table, columns, data))


def _format_effect(
    table: Table, columns: Mapping[str, str], data: list[str], is_ratio: bool = False
) -> list[str]:
    is_ratio = is_ratio or bool(RATIO_COLUMN.fullmatch(columns.get("estimate", "")))
    hints = [PER_ROW_HINT, *([ADAPTIVE_HINT] if len(table) >= MIN_ROWS_FOR_MIXTURE else [])]
    return [
        *(["scale: ratio"] if is_ratio else []),
        *([f"by: {format_scalar(columns['cluster'])}"] if "cluster" in columns else []),
        *format_block("data", *data),
        *format_prior("ratio" if is_ratio else "effect", *hints),
    ]


def _draft_from_adapter(table: Table, source: list[str], adapter: TableAdapter) -> Draft:
    source = [
        *source,
        f"# Recognised as {adapter.name} output: {format_choices(adapter.signature)}.",
    ]
    if "probability" in adapter.keys:
        data = [
            "table:  # your experiment, one row a pair",
            "id:  # its two columns, as [a, b]",
            "correlation:  # or likelihood_ratio; or result, sensitivity and specificity",
            "samples:",
        ]
        fallback = format_block("if_missing", "probability:  # for pairs that the table omits")
        return Draft(
            "edge", [*format_block("data", *data), *format_block("prior", *source, *fallback)]
        )
    if adapter.check:
        adapter.check(table)
    try:
        if adapter.check_as_data:
            adapter.check_as_data(table)
    except InputError as error:
        if error.problems[0].location.line:  # an invalid cell, not a property of the whole table
            raise
        lines = [
            "# These estimates are shrunken, so the audit asks what shrinkage did.",
            *format_block("data", "table:  # results(dds) before lfcShrink"),
            *format_block("posterior", *source),
            "# select: {padj: {below: 0.05}}  # the genes that the manuscript claims",
        ]
        return Draft("effect", lines)
    columns = guess_columns(table)
    if adapter.replicate_unit and table.has_columns("group"):
        columns["cluster"] = table.header[table.find_column("group")]
    if adapter.name == "GWAS":
        unit = "odds ratio" if adapter.is_ratio else "per-allele effect"
        hints = [
            "# For a replication, use `prior: {table: discovery.tsv, adaptive: true}`",
            "# and `claim: {side: prior}`.",
        ]
    else:
        unit = (
            "log fold change" if adapter.keys.get("estimate") == "avg_logFC" else "log2 fold change"
        )
        hints = ["# No prior of your own, but shrunken estimates? Use `posterior: {table: …}`."]
    claim = f"claim: {{beyond: {int(adapter.is_ratio)}}}  # or above, below, within"
    lines = _format_effect(table, columns, source, adapter.is_ratio)
    return Draft("effect", [f"unit: {unit}", *lines, *hints, claim])
