"""The rows of a forest plot, as plain numbers and text."""

from dataclasses import dataclass
from typing import Literal

from priorlens.report.context.outcome import Outcome


@dataclass(frozen=True)
class Interval:
    """On a probability scale, and for a prior with no mean, some fields are None."""

    centre: float | None
    lower: float | None = None
    upper: float | None = None


@dataclass(frozen=True)
class ForestRow:
    name: str
    outcome: Outcome
    prior: Interval | None
    data: Interval | None
    posterior: Interval | None
    data_text: str
    posterior_text: str
    share_text: str
    heading: str | None = None  # a subheading above this row


@dataclass(frozen=True)
class ForestGroup:
    """Rows that share an axis."""

    title: str | None
    axis_label: str
    scale: Literal["linear", "log", "probability"]
    thresholds: tuple[float, ...]
    rows: tuple[ForestRow, ...]
