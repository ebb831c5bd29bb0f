"""Drafts an analysis of an experiment's own values: measurements, summaries, counts or a matrix."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from priorlens.errors import InputError
from priorlens.io.numbers import parse_numbers
from priorlens.io.table import Table
from priorlens.starter.draft import (
    ADAPTIVE_HINT,
    Draft,
    format_block,
    format_choices,
    format_prior,
    format_scalar,
)

_CONTROL_NAME = re.compile(
    r"control|ctrl?|vehicle|placebo|wt|wild.?type|untreated|mock|dmso|sham|saline|before|pre",
    re.IGNORECASE,
)
_GROUP_HEADER = re.compile(r"group|arm|treat|condition|genotype|diet|strain|cohort", re.IGNORECASE)
_MAX_GROUP_COUNT = 12
_MIN_MATRIX_ROWS = 50
_MIN_MATRIX_SAMPLES = 4
_MAX_MATRIX_TEXT_COLUMNS = 3


def _list_numeric_columns(table: Table) -> list[int]:
    def is_numeric(column: int) -> bool:
        try:
            return not np.isnan(parse_numbers(table, column)).all()
        except InputError:
            return False

    return [column for column in range(len(table.header)) if is_numeric(column)]


def _order_groups(groups: Sequence[str]) -> tuple[str, str] | None:
    """(treatment, control), if there are two groups and the names tell which is the control."""
    controls = [name for name in groups if _CONTROL_NAME.fullmatch(name)]
    if len(groups) != 2 or len(controls) != 1:
        return None
    return groups[1 - groups.index(controls[0])], controls[0]


def _format_arm(arm: str, values: Mapping[str, str]) -> str:
    return f"{arm}: {{{', '.join(f'{key}: {value}' for key, value in values.items())}}}"


def draft_from_arms(
    arms: Mapping[str, Mapping[str, str]], source: list[str], is_meta_analysis: bool
) -> Draft:
    """Each row has both arms' counts or summaries."""
    lines = [
        *source,
        *(
            _format_arm(arm, {key: format_scalar(name) for key, name in columns.items()})
            for arm, columns in arms.items()
        ),
    ]
    has_counts = "events" in arms["treatment"]
    if is_meta_analysis and has_counts:
        lines = format_studies(lines)
    if has_counts:
        lines.append("measure: odds_ratio  # or risk_ratio, or risk_difference")
    prior = format_prior("ratio" if has_counts else "effect")
    return Draft("effect", [*format_block("data", *lines), *prior])


def format_studies(lines: Sequence[str]) -> list[str]:
    return [
        "# A meta-analysis. To audit each row on its own, move these keys up to `data`.",
        *format_block("studies", *lines),
        "between_sd_scale:  # the largest between-study SD that you find plausible, halved",
    ]


def draft_from_group_rows(table: Table, columns: Mapping[str, str]) -> Draft | None:
    """Two rows, of which one is named as the control, each with a summary or a count."""
    forms = (("mean", "sd", "n"), ("events", "trials"))
    keys = next((form for form in forms if columns.keys() >= set(form)), None)
    groups = table.get_text(0).fill_null("").to_list() if keys and len(table) == 2 else []
    if not keys or not (ordered := _order_groups(groups)):
        return None
    numbers = {key: parse_numbers(table, table.header.index(columns[key])) for key in keys}
    lines = [
        _format_arm(arm, {key: f"{numbers[key][groups.index(name)]:.15g}" for key in keys})
        + f"  # {format_scalar(name)}"
        for arm, name in zip(("treatment", "control"), ordered, strict=True)
    ]
    if "events" in keys:
        lines.append("measure: odds_ratio  # or risk_ratio, or risk_difference")
    hints = ["# For a prior on one arm, such as historical controls, use `arm_priors`."]
    prior = format_prior("ratio", *hints) if "events" in keys else format_prior("effect")
    return Draft("effect", [*format_block("data", *lines), *prior])


def draft_from_values(table: Table, source: list[str]) -> Draft | None:
    """An expression matrix, or measurements with one row for each."""
    numeric = _list_numeric_columns(table)
    text_columns = [column for column in range(len(table.header)) if column not in numeric]
    for group in text_columns:
        counts = table.get_text(group).replace("", None).drop_nulls().value_counts(name="rows")
        has_replicates = 2 <= len(counts) <= _MAX_GROUP_COUNT and (counts["rows"] >= 2).all()
        has_control = any(map(_CONTROL_NAME.fullmatch, counts.to_series().head(_MAX_GROUP_COUNT)))
        is_group_column = has_control or _GROUP_HEADER.search(table.header[group])
        if numeric and has_replicates and is_group_column:
            return _draft_from_measurements(table, source, group, numeric)
    is_matrix = len(numeric) >= _MIN_MATRIX_SAMPLES and len(table) >= _MIN_MATRIX_ROWS
    if not is_matrix or len(text_columns) > _MAX_MATRIX_TEXT_COLUMNS:
        return None
    data = [
        source[0].replace("table:", "matrix:", 1) + "  # log values; or raw counts, for gene sets",
        *source[1:],
        *format_block(
            "samples",
            "table:  # the sample sheet, with one row for each sample",
            f"id:  # its column that has: {format_choices(table.header[i] for i in numeric[:4])}",
        ),
        "group:  # the sample sheet's column of conditions",
        "treatment:",
        "control:",
        "# pair: the sample sheet's column of donors, if samples are paired",
        "# gene_sets: a GMT file, for one claim a pathway",
    ]
    return Draft("effect", [*format_block("data", *data), *format_prior("effect", ADAPTIVE_HINT)])


def _draft_from_measurements(
    table: Table, source: list[str], group: int, numeric: list[int]
) -> Draft:
    cells = table.get_text(group).replace("", None)
    groups = cells.drop_nulls().unique(maintain_order=True).to_list()

    def is_pair_column(column: int) -> bool:
        """Each of its values occurs at most once in a group, and most occur in several groups."""
        frame = pl.DataFrame({"group": cells, "pair": table.get_text(column)}).drop_nulls()
        return frame.n_unique() == frame.height and frame["pair"].n_unique() < 0.7 * frame.height

    pairs = [column for column in range(len(table.header)) if is_pair_column(column)]
    values = [table.header[column] for column in numeric if column not in pairs[:1]]
    data = [
        *source,
        f"value: {format_scalar(values[0])}"
        if len(values) == 1
        else f"value:  # the measurement, from: {format_choices(values)}",
        f"group: {format_scalar(table.header[group])}",
    ]
    if ordered := _order_groups(groups):
        data += [f"treatment: {format_scalar(ordered[0])}", f"control: {format_scalar(ordered[1])}"]
    else:
        data += [f"treatment:  # from: {format_choices(groups)}", "control:"]
    if pairs:  # the same numbering in both groups need not mean pairing, so the user decides
        name = format_scalar(table.header[pairs[0]])
        data.append(f"pair:  # {name}, if rows with the same {name} are paired; else delete this")
    data.append("# id: a column of outcomes, for one claim for each of its values")
    return Draft("effect", [*format_block("data", *data), *format_prior("effect")])
