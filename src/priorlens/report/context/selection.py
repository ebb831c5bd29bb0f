"""Selects the results that page one plots, and builds their forest plot."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest
from typing import Literal

import polars as pl

from priorlens.report.context.analysis import AnalysisView
from priorlens.report.context.claim import ClaimView
from priorlens.report.context.forest import ForestGroup, ForestRow, Interval
from priorlens.report.context.outcome import Outcome
from priorlens.report.filters.text_filters import capitalize_first_word, convert_to_text
from priorlens.results.columns import PROBABILITY_COLUMNS, SUMMARY_COLUMNS
from priorlens.results.draws import DrawsExclusion

_PLOT_ORDER = (
    Outcome.BOTH,
    Outcome.UNADJUSTED,
    Outcome.PRIOR_ONLY,
    Outcome.CONTRADICTED,
    Outcome.WEAK,
    Outcome.DATA_ONLY,
)
_UNUSABLE_POSTERIOR_REASONS = (DrawsExclusion.NOT_CONVERGED, DrawsExclusion.CONSTANT)

type _Axis = tuple[str | None, str, Literal["linear", "log", "probability"], tuple[float, ...]]


def interleave[T](sequences: Iterable[Sequence[T]]) -> list[T]:
    """The first item of each sequence, then the second of each, and so on."""
    return [item for item in chain(*zip_longest(*sequences)) if item is not None]


def _rank_rows(analysis: AnalysisView, outcomes: Sequence[Outcome], limit: int) -> list[int]:
    """Detailed rows first if the outcome is doubtful; otherwise the strongest evidence first."""
    keys = [pl.col("log_likelihood_ratio"), pl.col("posterior_probability")]
    if outcomes[0].is_doubtful:
        detailed = [claim.detail.index for claim in analysis.claims]
        ranks = {index: -rank for rank, index in enumerate(detailed)}
        keys.insert(0, pl.col("index").replace_strict(ranks, default=None, return_dtype=pl.Int64))
    keys.append(-pl.col("index").cast(pl.Int64))
    rows = analysis.reported_rows.lazy().filter(pl.col("outcome").is_in(outcomes))
    top_rows = rows.sort(keys, descending=True, nulls_last=True).head(limit).select("index")
    return top_rows.collect()["index"].to_list()


def _has_usable_posterior(claim: ClaimView) -> bool:
    return "posterior" in claim.views and claim.row.reason not in _UNUSABLE_POSTERIOR_REASONS


def select_plotted_claims(analysis: AnalysisView, limit: int) -> list[ClaimView]:
    """Highlighted rows, then each class of outcome in turn, then rows that are not supported."""
    if analysis.reported_rows.height <= limit:
        claims = map(analysis.get_claim, analysis.reported_rows["index"])
        return list(filter(_has_usable_posterior, claims))
    highlighted = [
        claim.detail.index
        for claim in analysis.claims
        if claim.detail.selection_reason == "highlight"
    ]
    classes = [[outcome] for outcome in _PLOT_ORDER if analysis.counts.sum(outcome)]
    ranked = interleave(_rank_rows(analysis, outcomes, limit) for outcomes in classes)
    if len(ranked) < limit:
        others = (Outcome.NEITHER_UNADJUSTED, Outcome.NEITHER, Outcome.ESTIMATE)
        ranked += _rank_rows(analysis, others, limit)
    if len(ranked) < limit:
        ranked += [claim.detail.index for claim in analysis.claims if _has_usable_posterior(claim)]
    indices = islice(dict.fromkeys([*highlighted, *ranked]), limit)
    return [analysis.get_claim(index) for index in indices]


def sort_by_outcome(claims: Iterable[ClaimView]) -> list[ClaimView]:
    order = list(dict.fromkeys([*_PLOT_ORDER, *Outcome]))
    return sorted(claims, key=lambda claim: order.index(claim.outcome))


def _get_interval(claim: ClaimView, view: str) -> Interval | None:
    row = claim.detail.row
    if claim.analysis.is_continuous:
        centre, _, lower, upper = (row[column] for column in SUMMARY_COLUMNS[view])
        return None if centre is None and lower is None else Interval(centre, lower, upper)
    probability = row[PROBABILITY_COLUMNS[view]]
    is_hidden = view == "data" and claim.wording.prior_is_known
    return None if probability is None or is_hidden else Interval(probability)


def _get_axis(analysis: AnalysisView, title: str | None) -> _Axis:
    label, claim = convert_to_text(capitalize_first_word(analysis.wording.axis())), analysis.claim
    if claim is None:
        return title, label, "log" if analysis.ratio_scale else "linear", ()
    if claim.threshold is None:
        return title, label, "probability", (claim.level,)
    thresholds = {claim.threshold}
    if claim.kind in ("beyond", "within"):
        thresholds.add(analysis.mirror(claim.threshold))
    return title, label, "log" if analysis.ratio_scale else "linear", tuple(sorted(thresholds))


def build_forest(
    claims: Iterable[ClaimView], with_titles: bool = False, with_headings: bool = False
) -> tuple[ForestGroup, ...]:
    """One group for each axis. Titles name the tables; headings name the outcomes."""
    groups: dict[_Axis, list[ForestRow]] = {}
    last_labels: dict[_Axis, str] = {}
    for claim in claims:
        analysis, group = claim.analysis, claim.analysis.findings.group
        title = group.name if group else analysis.name
        axis = _get_axis(analysis, title if with_titles and analysis.is_table else None)
        label = convert_to_text(capitalize_first_word(claim.wording.label(claim.outcome)))
        row = ForestRow(
            convert_to_text(claim.wording.full_name()),
            claim.outcome,
            _get_interval(claim, "prior"),
            _get_interval(claim, "data"),
            _get_interval(claim, "posterior"),
            convert_to_text(claim.wording.cell("data")),
            convert_to_text(claim.wording.cell("posterior")),
            convert_to_text(claim.wording.share_cell()),
            label if with_headings and label != last_labels.get(axis) else None,
        )
        groups.setdefault(axis, []).append(row)
        last_labels[axis] = label
    return tuple(ForestGroup(*axis, tuple(rows)) for axis, rows in groups.items())
