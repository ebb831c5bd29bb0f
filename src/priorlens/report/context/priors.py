"""The template context for the priors of one analysis."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, cast

from priorlens.report.context.outcome import Outcome
from priorlens.results.inputs import PriorMetadata
from priorlens.results.rules import PriorSource

if TYPE_CHECKING:
    from priorlens.report.context.analysis import AnalysisView

_MAX_UNTRIMMED_ROWS = 20
_MAX_INLINE_PRIORS = 3
_MAX_LISTED_PRIORS = 30
_MAX_CURATED_PRIORS = 200  # a larger table of priors is expected to have unused rows
_STATED_PRIOR_KINDS = ("stated", "columns", "table", "rows", "history")


@dataclass(frozen=True)
class PriorSpread:
    """The priors that differ by row. Centres are means, or probabilities of the claim."""

    row_count: int
    lowest_centre: float  # the 5th percentile
    highest_centre: float  # the 95th percentile
    median_sd: float | None
    is_trimmed: bool  # False if there are few rows, so that the centres are the extremes


class PriorView:
    def __init__(self, analysis: AnalysisView) -> None:
        self._analysis = analysis

    @cached_property
    def spread(self) -> PriorSpread | None:
        rows = self._analysis.findings.table.select(
            "prior_mean", "prior_sd", "prior_probability"
        ).filter(
            self._analysis.findings.table["prior_source"] != PriorSource.FALLBACK.value,
            self._analysis.outcomes != Outcome.NOT_ASSESSED.value,
        )
        centres = rows[
            "prior_mean" if self._analysis.is_continuous else "prior_probability"
        ].drop_nulls()
        if centres.is_empty():
            return None
        is_trimmed = len(centres) > _MAX_UNTRIMMED_ROWS
        levels = (0.05, 0.95) if is_trimmed else (0, 1)
        lowest, highest = (cast(float, centres.quantile(level)) for level in levels)
        median_sd = cast(float | None, rows["prior_sd"].median())
        return PriorSpread(len(centres), lowest, highest, median_sd, is_trimmed)

    @property
    def family(self) -> str | None:
        """The kind of the first component of the rows' own priors: normal, t, beta or gamma."""
        details = (
            detail for detail in self._analysis.findings.details if not detail.uses_fallback_prior
        )
        return next((part.kind for detail in details for part in detail.diagnostics.parts), None)

    @property
    def learned_parameters(self) -> Mapping[str, float] | None:
        """Those of a `history` prior; for `pooled`, only the between-row SD, from all rows."""
        if self._analysis.prior.kind not in ("history", "pooled"):
            return None
        parts = (part for claim in self._analysis.claims for part in claim.diagnostics.parts)
        return next((part.parameters for part in parts if part.kind == "learned"), None)

    @property
    def is_stated(self) -> bool:
        """The authors chose the prior; it was not estimated from these data."""
        return self._analysis.prior.kind in _STATED_PRIOR_KINDS

    @cached_property
    def fallback_count(self) -> int:
        """The assessed rows that take the fallback prior."""
        takes_fallback = self._analysis.findings.table["prior_source"] == PriorSource.FALLBACK.value
        return int((takes_fallback & (self._analysis.outcomes != Outcome.NOT_ASSESSED.value)).sum())

    @property
    def lacks_source(self) -> bool:
        prior = self._analysis.prior
        is_named = prior.source or prior.studies or str(prior.provenance.tool).startswith("STRING")
        has_row_sources = bool(prior.rows) and all(row.source for row in prior.rows.values())
        return self.is_stated and not (is_named or has_row_sources or prior.source_column)

    @property
    def listed_rows(self) -> Mapping[str, PriorMetadata]:
        """The rows' own priors, if they were typed, have sources, or are few."""
        rows = self._analysis.prior.rows
        has_sources = any(row.source for row in rows.values())
        return rows if has_sources or len(rows) <= _MAX_LISTED_PRIORS else {}

    @property
    def has_few_simple_rows(self) -> bool:
        """The rows' own priors can be defined in one sentence."""
        rows = self._analysis.prior.rows.values()
        is_simple = all(len(row.parts) <= 1 and not row.modifiers for row in rows)
        return is_simple and len(rows) <= _MAX_INLINE_PRIORS

    @property
    def has_notable_unmatched_rows(self) -> bool:
        prior = self._analysis.prior
        is_curated = prior.matched + prior.unmatched_count <= _MAX_CURATED_PRIORS
        is_mostly_unused = prior.unmatched_count > prior.matched
        is_whole_table = (
            self._analysis.findings.group is None and not self._analysis.findings.is_cut
        )
        return bool(prior.unmatched_count) and is_whole_table and (is_curated or is_mostly_unused)

    @property
    def is_mixture(self) -> bool:
        """Apart from any point mass, the prior has several components or was estimated."""
        for claim in self._analysis.claims:
            kinds = [part.kind for part in claim.diagnostics.parts if part.kind != "point"]
            if len(kinds) > 1 or "learned" in kinds:
                return True
        return False

    @property
    def has_point_mass(self) -> bool:
        return self._analysis.findings.table["null_probability"].count() > 0
