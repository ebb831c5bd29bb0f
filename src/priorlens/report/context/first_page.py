"""Decides what fits on page one."""

import math
from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING

from priorlens.report.context.claim import ClaimView
from priorlens.report.context.forest import ForestGroup
from priorlens.report.context.selection import (
    build_forest,
    sort_by_outcome,
)
from priorlens.report.filters.text_filters import convert_to_text

if TYPE_CHECKING:
    from priorlens.report.context.report import ReportView

MAX_PLOTTED_CLAIMS = 10
MIN_PLOTTED_CLAIMS = 4
MAX_FIRST_PAGE_COUNTS = 8  # rows of the table of counts

# Approximate sizes in the packaged print style, in millimetres and characters.
_PAGE_HEIGHTS = {"a4": 263.0, "letter": 245.0}
_FIXED_HEIGHT = 52.0  # the masthead, two headings, and the forest plot's header and caption
_LINE_HEIGHT = 4.4
_LINE_LENGTH = 108
_TITLE_LINE_LENGTH = 52
_COLUMN_LINE_LENGTH = 32
_FOREST_ROW_HEIGHT = 4.2
_FOREST_GROUP_HEIGHT = 10.0


def _estimate_text_height(texts: Iterable[str], line_length: int = _LINE_LENGTH) -> float:
    """Each text is a paragraph."""
    line_counts = (math.ceil(len(convert_to_text(text)) / line_length) for text in texts)
    return sum(count * _LINE_HEIGHT + 1 for count in line_counts if count)


class Layout(StrEnum):
    ONE_CLAIM = "one_claim"
    ONE_TABLE = "one_table"
    SEVERAL = "several"


class FirstPage:
    def __init__(self, report: ReportView) -> None:
        self._report = report

    def _estimate_description_height(self) -> float:
        report, height = self._report, 0.0
        for entry in report.listed_entries:
            wording = entry.first.wording
            data, prior = report.wording.data(entry), wording.prior()
            prior += wording.attribution(entry.first.prior) + report.wording.fallback(entry)
            if report.layout is not Layout.SEVERAL:
                criterion = wording.criterion() + report.wording.without_the_prior()
                texts = (data + " " * 40, prior + wording.prior_summary(), criterion)
                height += _estimate_text_height(texts, _LINE_LENGTH - 12)
            elif report.is_described_in_prose:
                height += _estimate_text_height([data + prior + wording.criterion()], 85) + 3
            else:
                longest = max(data, prior, wording.criterion(), key=len)
                height += _estimate_text_height([longest], _COLUMN_LINE_LENGTH)
        return height

    def _estimate_findings_height(self) -> float:
        report, wording = self._report, self._report.wording
        texts = [topic.title + wording.entries(topic) for topic in report.caveats]
        texts += [wording.mismatch(check) for check in report.mismatches]
        texts += [
            wording.prefix(entry.names) + entry.text
            for topic in report.actions
            for entry in topic.entries
        ]
        if report.layout is Layout.ONE_TABLE:
            texts.append(report.tables[0].first.wording.result_details())
        result_count = len(report.tables) + bool(report.singles)
        return _estimate_text_height(texts) + 12 * result_count

    def _estimate_row_limit(self) -> int:
        """The rows of the forest plot that leave room for the rest of the summary."""
        report = self._report
        if not report.tables and not report.has_many_singles:
            return MAX_PLOTTED_CLAIMS
        group_count = len(report.tables) + bool(report.singles) + self.has_forest_headings
        height = _FIXED_HEIGHT + group_count * _FOREST_GROUP_HEIGHT
        height += 8 * (len(report.findings.title) // _TITLE_LINE_LENGTH)
        height += self._estimate_description_height() + self._estimate_findings_height()
        if self.has_counts and report.counted_analyses:
            height += 26 + _LINE_HEIGHT * max(len(report.counted_analyses), 2)
        page_height = _PAGE_HEIGHTS.get(report.findings.layout.paper, _PAGE_HEIGHTS["a4"])
        row_count = int((page_height - height) / _FOREST_ROW_HEIGHT)
        return min(max(row_count, MIN_PLOTTED_CLAIMS), MAX_PLOTTED_CLAIMS)

    @cached_property
    def claims(self) -> list[ClaimView]:
        """At most MAX_PLOTTED_CLAIMS, shared among the tables and the single claims."""
        singles, limit = self._report.singles, self._estimate_row_limit()
        share = max(limit // (len(self._report.tables) + bool(singles)), 1)
        if len(singles) > share:
            doubtful = [claim for claim in singles if claim.is_doubtful]
            others = sort_by_outcome(claim for claim in singles if not claim.is_doubtful)
            singles = sort_by_outcome([*doubtful, *others][:share])
        share = max((limit - len(singles)) // max(len(self._report.tables), 1), 1)
        rows = [
            claim for entry in self._report.tables for claim in entry.select_plotted_claims(share)
        ]
        return [claim for claim in (*singles, *rows) if "posterior" in claim.views][:limit]

    @property
    def plots_every_result(self) -> bool:
        return len(self.claims) >= sum(
            analysis.counts.assessed or analysis.counts.total for analysis in self._report.analyses
        )

    @property
    def has_forest_headings(self) -> bool:
        """One table's plotted rows are grouped under their outcomes, and need no legend."""
        return self._report.layout is Layout.ONE_TABLE

    @cached_property
    def forest(self) -> tuple[ForestGroup, ...]:
        with_titles = self._report.layout is Layout.SEVERAL
        return build_forest(self.claims, with_titles, self.has_forest_headings)

    @property
    def has_counts(self) -> bool:
        return len(self._report.counted_analyses) <= MAX_FIRST_PAGE_COUNTS
