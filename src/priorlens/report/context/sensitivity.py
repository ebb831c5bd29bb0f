"""A claim's probability under each prior, by each threshold."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from markupsafe import Markup

from priorlens.report.context.estimates import Estimate
from priorlens.results.alternative import (
    REFERENCE_PRIOR,
    STATED_PRIOR,
    Alternative,
    AlternativeResult,
)

if TYPE_CHECKING:
    from priorlens.report.context.claim import ClaimView


@dataclass(frozen=True)
class SensitivityCell:
    probability: float
    text: Markup
    is_supported: bool


@dataclass(frozen=True)
class SensitivityRow:
    """`result` defines the prior, or the varied assumption; `cells` follow the thresholds."""

    result: AlternativeResult
    estimate: Estimate | None
    cells: tuple[SensitivityCell | None, ...]


@dataclass(frozen=True)
class SensitivityTable:
    """The claim's own threshold is first. A claim of presence has one threshold, None."""

    thresholds: tuple[float | None, ...]
    rows: tuple[SensitivityRow, ...]

    @property
    def alternative_rows(self) -> list[SensitivityRow]:
        """Without the stated and reference priors."""
        basic = (STATED_PRIOR, REFERENCE_PRIOR)
        return [row for row in self.rows if row.result.alternative not in basic]


def build_sensitivity_table(claim: ClaimView) -> SensitivityTable | None:
    """None if nothing was varied."""
    results = (*claim.detail.sensitivity, *claim.detail.assumptions)
    thresholds = tuple(dict.fromkeys(result.boundary for result in claim.detail.sensitivity))
    grouped: dict[Alternative, list[AlternativeResult]] = {}
    for result in results:
        grouped.setdefault(result.alternative, []).append(result)
    if claim.is_conclusive or (len(grouped) <= 2 and len(thresholds) <= 1):
        return None
    formatter = claim.get_probability_format()

    def build_cell(result: AlternativeResult) -> SensitivityCell | None:
        if result.probability is None:
            return None
        text = formatter.format_short(result.probability)
        return SensitivityCell(result.probability, text, bool(result.holds))

    def build_row(group: list[AlternativeResult]) -> SensitivityRow:
        first, padding = group[0], [None] * (len(thresholds) - len(group))
        estimate = claim.format_estimate(first.mean, first.lower, first.upper, "posterior")
        if first.alternative == REFERENCE_PRIOR:  # the observed value, as elsewhere, not a mean
            estimate = claim.estimate("data")
        return SensitivityRow(first, estimate, (*map(build_cell, group), *padding))

    return SensitivityTable(thresholds, tuple(map(build_row, grouped.values())))
