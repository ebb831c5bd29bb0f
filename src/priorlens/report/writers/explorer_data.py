"""The data of the audit's row explorer, which scripts/explorer.js reads."""

import base64
import json
import math
import zlib
from typing import cast

import polars as pl

from priorlens.report.context.analysis import AnalysisView
from priorlens.report.context.outcome import Outcome
from priorlens.report.context.report import ReportView
from priorlens.report.filters.text_filters import capitalize_first_word, convert_to_text
from priorlens.results.columns import PROBABILITY_COLUMNS, SUMMARY_COLUMNS

MAX_EXPLORER_ROWS = 150_000  # shared among the tables
_MIN_DIGITS = 6
_MAX_LOG_ODDS = 750.0  # beyond the log of the smallest double
_EXACT_COLUMNS = (
    "item",
    "label",
    "claim",
    "verdict",
    "outcome",
    "reason",
    "conflict",
    "borderline",
    "prior_source",
    "robust_to_alternatives",
    "selected",
    "support_bitmask",
)
_UNREMARKABLE_OUTCOMES = (Outcome.NEITHER, Outcome.ESTIMATE, Outcome.NOT_ASSESSED)


def _select_rows(analysis: AnalysisView, max_rows: int) -> pl.DataFrame:
    """Every row; over `max_rows`, the detailed rows, then notable outcomes and conflicts."""
    table = analysis.findings.table.with_columns(
        analysis.outcomes, support_bitmask=pl.lit(analysis.checks.support_bitmasks)
    ).with_row_index()
    if table.height <= max_rows:
        return table
    is_detailed = pl.col("index").is_in([claim.detail.index for claim in analysis.claims])
    is_remarkable = ~pl.col("outcome").is_in(_UNREMARKABLE_OUTCOMES) | pl.col("conflict")
    kept = table.filter(is_detailed | is_remarkable)
    return kept.sort(~is_detailed, maintain_order=True).head(max_rows)


def _count_digits(rows: pl.DataFrame) -> int:
    """Enough significant digits to resolve the narrowest interval, relative to its centre."""
    ratio = pl.col("posterior_mean").abs() / (pl.col("posterior_upper") - pl.col("posterior_lower"))
    largest = cast(float | None, rows.select(ratio.filter(ratio.is_finite()).max()).item())
    return min(max(_MIN_DIGITS, 4 + math.ceil(math.log10(largest or 1))), 15)


def _round_for_display(values: pl.Expr, digit_count: int) -> pl.Expr:
    """An inexact result never ends in 0, so that rounding it again cannot create a false tie."""
    unit = 10.0 ** (values.abs().log10().floor() - digit_count + 1)
    multiples = (values / unit).round()
    residuals = (values / unit - multiples).round(6)
    adjusted = multiples + residuals.sign() * (multiples % 10 == 0)
    return (adjusted * unit).fill_nan(values).round_sig_figs(digit_count).name.keep()


def _encode_columns(rows: pl.DataFrame) -> str:
    """A JSON object of arrays, deflated, in base64. Empty columns are omitted.

    Probabilities are stored as log odds, which keep their order near 1 when they are rounded.
    """
    summaries = [name for names in SUMMARY_COLUMNS.values() for name in (names[0], *names[2:])]
    probabilities = pl.col(*PROBABILITY_COLUMNS.values())
    numbers = [
        _round_for_display(pl.col(*summaries), _count_digits(rows)),
        (probabilities.log() - (-probabilities).log1p())
        .clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
        .round_sig_figs(_MIN_DIGITS),
        _round_for_display(pl.col("data_q", "data_share"), _MIN_DIGITS - 1),
    ]
    if not rows["posterior_mean"].count():
        log_ratio = pl.col("log_likelihood_ratio").clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
        numbers.append(log_ratio.round_sig_figs(_MIN_DIGITS))
    frame = rows.select(*_EXACT_COLUMNS, *numbers)
    filled = [column.name for column in frame if column.count()]
    content = frame.select(pl.col(filled).implode()).write_ndjson().encode()
    return base64.b64encode(zlib.compress(content, 4)).decode()


def _describe_table(analysis: AnalysisView, max_rows: int) -> dict[str, object]:
    rows, wording, claim = _select_rows(analysis, max_rows), analysis.wording, analysis.claim
    claims = analysis.claims
    formatter = (claims[0] if claims else analysis).get_probability_format()
    thresholds = set() if claim is None or claim.threshold is None else {claim.threshold}
    if claim and claim.kind in ("beyond", "within"):
        thresholds |= {analysis.mirror(threshold) for threshold in thresholds}
    present = set(rows["outcome"].unique())
    return {
        "name": analysis.name,
        "item": analysis.item,
        "axis": convert_to_text(wording.axis()),
        "scale": "log" if analysis.ratio_scale else "linear",
        "isContinuous": analysis.is_continuous,
        "isProportion": analysis.model == "proportion",
        "isPair": analysis.model == "edge",
        "isPriorKnown": bool(wording.prior_is_known),
        "hasSelection": bool(analysis.findings.selection),
        "thresholds": sorted(thresholds),
        "level": claim and claim.level,
        "resolution": formatter.resolution,
        "falseDiscoveryRate": analysis.rules.false_discovery_rate,
        "omittedCount": analysis.findings.table.height - rows.height,
        "outcomes": {
            outcome.value: {
                "mark": outcome.mark,
                "label": convert_to_text(capitalize_first_word(wording.label(outcome))),
                "explanation": convert_to_text(wording.explain(outcome)),
            }
            for outcome in Outcome
            if outcome in present
        },
        "anchors": {view.row.item: view.anchor for view in claims},
        "columns": _encode_columns(rows),
    }


def build_explorer_data(report: ReportView) -> str:
    """JSON, by analysis number. It has no "<", so no name can close its script element."""
    tables = [analysis for analysis in report.analyses if analysis.is_table]
    total = sum(analysis.findings.table.height for analysis in tables)
    described = {}
    for analysis in tables:
        # At least an equal share, so that a large table does not truncate a small one.
        share = max(analysis.findings.table.height / total, 1 / len(tables))
        described[analysis.number] = _describe_table(analysis, int(MAX_EXPLORER_ROWS * share))
    return json.dumps(described, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
