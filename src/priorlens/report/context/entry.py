"""An entry of the spec's `analyses`, and the rows that the documents detail for it."""

from dataclasses import dataclass
from functools import cached_property

from priorlens.report.context.analysis import AnalysisView
from priorlens.report.context.claim import ClaimView
from priorlens.report.context.outcome import Outcome
from priorlens.report.context.selection import (
    interleave,
    select_plotted_claims,
    sort_by_outcome,
)
from priorlens.results.inputs import PriorMetadata

MAX_TABLE_SECTIONS = 5  # besides those of highlighted rows


@dataclass(eq=False, repr=False)
class EntryView:
    """An entry of the spec's `analyses`. `members` has one analysis, or one for each `by` value."""

    name: str
    members: tuple[AnalysisView, ...]
    table_count: int  # the tables of the spec, which share the audit's pages

    @property
    def first(self) -> AnalysisView:
        return self.members[0]

    @property
    def is_split(self) -> bool:
        return self.first.findings.group is not None

    @cached_property
    def claims(self) -> list[ClaimView]:
        return interleave(member.claims for member in self.members)

    @cached_property
    def _assessed_counts(self) -> list[int]:
        return [member.findings.table.height - member.excluded_count for member in self.members]

    @property
    def row_count(self) -> int:
        """The assessed rows of the largest member; if there are none, all its rows."""
        return max(self._assessed_counts) or self.first.findings.table.height

    @property
    def has_uneven_groups(self) -> bool:
        return len(set(self._assessed_counts)) > 1

    @property
    def fallback(self) -> PriorMetadata | None:
        """The prior for rows without their own, if any row takes it."""
        members = (member for member in self.members if member.prior.fallback)
        return next((view.prior.fallback for view in members if view.priors.fallback_count), None)

    @property
    def significant_shares(self) -> list[float]:
        """For each member with supported rows, the fraction also supported without the prior."""
        counts = (member.counts for member in self.members)
        return [count.both / count.supported for count in counts if count.supported]

    @cached_property
    def highlighted(self) -> list[ClaimView]:
        return [claim for claim in self.claims if claim.detail.selection_reason == "highlight"]

    @cached_property
    def sections(self) -> list[ClaimView]:
        """The highlighted rows, then other detailed rows: round-robin by selection reason."""
        others = [
            claim
            for claim in self.claims
            if claim not in self.highlighted and claim.outcome is not Outcome.NOT_ASSESSED
        ]
        by_reason: dict[str, list[ClaimView]] = {}
        for claim in others:
            by_reason.setdefault(claim.detail.selection_reason, []).append(claim)
        remaining = by_reason.pop("other", [])
        limit = max(MAX_TABLE_SECTIONS // max(self.table_count, 1), 1)
        limit = max(min(limit, limit + 1 - len(self.highlighted)), (limit + 1) // 2)
        selected = [*interleave(by_reason.values()), *remaining][:limit]
        return self.highlighted + [claim for claim in others if claim in selected]

    @property
    def listed_claims(self) -> list[ClaimView]:
        """The detailed rows that have no section."""
        claims = (claim for claim in self.claims if claim not in self.sections)
        return list(filter(self._is_listed, claims))

    def _is_listed(self, claim: ClaimView) -> bool:
        is_listed_elsewhere = (
            claim.outcome is Outcome.NOT_ASSESSED and claim.wording.lists_unassessed
        )
        return bool(claim.views) and not is_listed_elsewhere

    def select_plotted_claims(self, limit: int) -> list[ClaimView]:
        """With `by`, each group contributes in turn, starting from a different class of outcome."""
        ranked = [select_plotted_claims(member, limit) for member in self.members[:limit]]
        if self.is_split:
            ranked = [claims[index % 3 :] or claims for index, claims in enumerate(ranked)]
        return sort_by_outcome(interleave(ranked)[:limit])
