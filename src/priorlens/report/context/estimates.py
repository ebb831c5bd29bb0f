"""Rounds the estimates of one result to the digits that their uncertainty supports."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from markupsafe import Markup

from priorlens.report.filters import numbers
from priorlens.results.columns import SUMMARY_COLUMNS

if TYPE_CHECKING:
    from priorlens.report.context.claim import ClaimView

_MAX_WIDTH_RATIO = 3
_MAX_FIXED_RATIO = 1e7
_MIN_DECIMAL_PLACES = -4  # larger values are printed with an exponent


@dataclass(frozen=True)
class Estimate:
    """A rounded estimate and interval. It prints as "0.53 (0.17 to 0.89)"."""

    centre: Markup | None  # a t prior may have no mean
    lower: Markup | None  # draws may not reach an end of the interval
    upper: Markup | None

    @property
    def interval(self) -> Markup:
        if self.lower and self.upper:
            return Markup("{} to {}").format(self.lower, self.upper)
        if self.lower:
            return Markup("from {}").format(self.lower)
        return Markup("up to {}").format(self.upper) if self.upper else Markup("unknown")

    def __html__(self) -> Markup:
        return Markup("{} ({})").format(self.centre or "", self.interval).strip()


def _get_half_width(claim: ClaimView, view: str) -> float:
    """Of the interval; 0 if the view has none."""
    centre, _, lower, upper = (claim.detail.row[column] for column in SUMMARY_COLUMNS[view])
    ends = [end for end in (lower, centre, upper) if end is not None and math.isfinite(end)]
    half_width = (max(ends) - min(ends)) / 2 if ends else 0.0
    return float(min(half_width, centre) if claim.analysis.ratio_scale and centre else half_width)


def _get_decimal_places(claim: ClaimView, view: str) -> int:
    """Two significant figures of the half-width, or the posterior's where the two are alike."""
    own, shared = _get_half_width(claim, view), _get_half_width(claim, "posterior")
    is_similar = shared and 1 / _MAX_WIDTH_RATIO < own / shared < _MAX_WIDTH_RATIO
    places = numbers.get_decimal_places(shared if is_similar else own or shared or 0.1)
    return places if places < _MIN_DECIMAL_PLACES else max(places, 0)


def format_value(
    claim: ClaimView, value: float, view: str = "posterior", is_end: bool = False
) -> Markup:
    """Never rounded onto or across a boundary of the claim or of the parameter's range."""
    if claim.analysis.ratio_scale and value >= _MAX_FIXED_RATIO:
        return numbers.format_significant(value, 2, claim.boundaries)
    places = _get_decimal_places(claim, view)
    limits = [0.0] if is_end else []
    if claim.analysis.ratio_scale:
        places = min(places, numbers.get_decimal_places(value, 3))
        places, limits = max(places, numbers.get_decimal_places(value), 0), [1.0]
    elif claim.analysis.model == "proportion":
        limits = [0.0, 1.0]
    return numbers.format_fixed(value, places, [*claim.boundaries, *limits])


def format_estimate(
    claim: ClaimView, centre: float | None, lower: float | None, upper: float | None, view: str
) -> Estimate | None:
    if centre is None and lower is None and upper is None:
        return None
    return Estimate(
        None if centre is None else format_value(claim, centre, view),
        None if lower is None else format_value(claim, lower, view, is_end=True),
        None if upper is None else format_value(claim, upper, view, is_end=True),
    )
