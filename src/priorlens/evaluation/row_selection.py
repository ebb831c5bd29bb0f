"""Selects the rows of a table that the documents describe in detail."""

import polars as pl

from priorlens.evaluation.analysis_result import AnalysisResult
from priorlens.results.rules import (
    DATA_SUPPORTS,
    PRIOR_DEPENDENT_VERDICTS,
    SUPPORTED_VERDICTS,
    DataSupport,
    Verdict,
)

_RANKING_COLUMNS = (
    "verdict",
    "data_contradict",
    "conflict",
    "conflict_p",
    "log_likelihood_ratio",
    "data_probability",
    "posterior_mean",
    "posterior_probability",
    "prior_sensitivity",
)
_ROWS_PER_ROUND = {"contradicted": 2, "dependence": 2, "conflict": 1, "suppressed": 1}


def select_detailed_rows(
    analysis: AnalysisResult, highlights: list[int], count: int
) -> dict[int, str]:
    """Maps row indices to the reason for their selection, in the order of the documents.

    Rows that depend on the prior come first: a ranking by posterior probability would omit them.
    """
    table, has_selection = analysis.table, analysis.bound.selected is not None
    is_unadjusted = analysis.data_support == DATA_SUPPORTS.index(DataSupport.UNADJUSTED)
    candidates = table.select(*_RANKING_COLUMNS, unadjusted=pl.Series(is_unadjusted))
    candidates = candidates.with_row_index()
    if has_selection:
        candidates = candidates.filter(table["selected"])
    verdict, posterior = pl.col("verdict"), pl.col("posterior_probability")

    def rank_rows(condition: pl.Expr, *sort_keys: pl.Expr | str) -> list[int]:
        top_rows = candidates.filter(condition).bottom_k(count, by=[*sort_keys, "index"])
        return top_rows.sort(*sort_keys, "index")["index"].to_list()

    rankings = {
        "contradicted": rank_rows(pl.col("data_contradict"), "log_likelihood_ratio"),
        "dependence": rank_rows(
            verdict.is_in(PRIOR_DEPENDENT_VERDICTS)
            & ~pl.col("data_contradict")
            & ~pl.col("unadjusted"),
            verdict != Verdict.PRIOR_DOMINATED.value,
            pl.col("data_probability") - posterior,
        ),
        "conflict": rank_rows(pl.col("conflict"), "conflict_p"),
        "suppressed": rank_rows(
            verdict == Verdict.PRIOR_SUPPRESSED.value, -pl.col("log_likelihood_ratio")
        ),
    }
    reasons = dict.fromkeys(highlights, "highlight")

    def add_rows(rows: list[int], reason: str) -> None:
        for row in rows:
            if len(reasons) < count:
                reasons.setdefault(row, reason)

    # Round robin, so that one long ranking does not displace the others.
    for round_index in range(count):
        for reason, step in _ROWS_PER_ROUND.items():
            add_rows(rankings[reason][step * round_index : step * (round_index + 1)], reason)
    if len(reasons) < count:
        is_empty = posterior.is_null() & pl.col("posterior_mean").is_null()
        is_supported = verdict.is_in(SUPPORTED_VERDICTS)
        margin = pl.when(is_supported).then(posterior).otherwise(-posterior).fill_null(0)
        # Under `select` every row is a claim of the manuscript, so the unsupported ones sort first.
        group_key = is_supported if has_selection else ~is_supported
        margin = posterior if has_selection else margin
        # Only draws have a power-scaling sensitivity, and they often lack a verdict.
        sensitivity = -pl.col("prior_sensitivity").fill_null(0)
        add_rows(rank_rows(~is_empty, group_key, sensitivity, margin), "other")
    if len(reasons) == table.height:
        return dict(sorted(reasons.items()))
    order = ["highlight", *rankings, "other"]
    return dict(sorted(reasons.items(), key=lambda entry: order.index(entry[1])))
