"""How well the priors of a table predict its data, for each source of priors."""

from dataclasses import dataclass
from typing import Literal

from priorlens.results.rules import PriorSource


@dataclass(frozen=True)
class Calibration:
    """For a continuous parameter: the coverage of the prior predictive intervals."""

    source: PriorSource
    row_count: int
    coverage: float  # nominally `Rules.interval`
    fault: Literal["narrow", "wide"] | None
    conflict_count: int


@dataclass(frozen=True)
class PresenceCalibration:
    """For presence or absence: one offset to all prior log odds, by maximum likelihood."""

    source: PriorSource
    row_count: int
    offset: float  # infinite if the data suggest that no row, or every row, is present
    expected_count: float  # of rows that are present, under the priors
    fitted_count: float  # the same, with the offset
    fault: Literal["high", "low"] | None  # the priors expect clearly too many, or too few
