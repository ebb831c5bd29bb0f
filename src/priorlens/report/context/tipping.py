"""Selects the one tipping point that a claim's section reports."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from priorlens.report.context.outcome import Outcome

if TYPE_CHECKING:
    from priorlens.report.context.claim import ClaimView


class TippingKind(StrEnum):
    EXPONENT = "exponent"  # the power-prior exponent at which the outcome changes
    NO_EXPONENT = "no_exponent"  # the outcome is the same at every exponent
    PROBABILITY = "probability"  # the prior probability of a state
    NULL_PROBABILITY = "null_probability"  # the prior probability of the point mass


@dataclass(frozen=True)
class TippingPoint:
    kind: TippingKind
    value: float | None = None


def find_tipping_point(claim: ClaimView) -> TippingPoint | None:
    """Omits the value if neither posterior nor data support the claim, to deter prior tuning."""
    row = claim.row
    is_reportable = claim.is_supported or claim.outcome is Outcome.DATA_ONLY
    for kind, value in (
        (TippingKind.PROBABILITY, row.tipping_probability),
        (TippingKind.NULL_PROBABILITY, row.tipping_null_probability),
    ):
        if value is not None:
            return TippingPoint(kind, value) if is_reportable else None
    if claim.null_prior:
        return None
    if row.tipping_weight is not None:
        return TippingPoint(TippingKind.EXPONENT, row.tipping_weight) if is_reportable else None
    was_discounted = any(
        result.alternative.kind == "weight" for result in claim.detail.alternatives
    )
    return TippingPoint(TippingKind.NO_EXPONENT) if was_discounted else None
