"""The description of one tool's output table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from priorlens.core.numerics.rows import Array
from priorlens.io.table import Table


@dataclass(frozen=True)
class ToolTest:
    """The hypothesis test behind a table's p-values."""

    claim_kind: str | None = "beyond"  # the claim that it tests; None if it equals no claim
    threshold: float = 0.0
    df: Array | None = None  # one value, or one for each row; None for a normal reference


@dataclass(frozen=True)
class TableAdapter:
    name: str  # the tool's name in documents and error messages
    signature: tuple[str, ...]  # the columns that identify the tool
    keys: Mapping[str, str] = field(default_factory=dict)  # default column by spec key
    ids: tuple[str, ...] = ()  # default id columns
    # The statistic's kind and column. It gives the SE, and with the p-value the df. A "z" is
    # normal unless its p-values show otherwise; "F" and "LR" have one numerator df.
    statistic: tuple[Literal["t", "z", "F", "LR"], str] | None = None
    adjusted_p_value: str | None = None  # the column
    adjustment: str = "Benjamini-Hochberg"  # the tool's default
    is_ratio: bool = False  # the estimates are ratios, not differences or logs
    has_natural_logs: bool = False  # so that a prior's logs and ratios can be converted
    replicate_unit: str | None = None  # what the test counted as independent, if not samples
    score_divisor: float = 1.0  # converts the `probability` column to the range 0 to 1
    # For a tool with several layouts: maps a header to its adapter, or to None if it is no match.
    specialize: Callable[[Sequence[str]], TableAdapter | None] | None = None
    detect_test: Callable[[Table], ToolTest] | None = None
    # Maps each reason for not assessing rows to a mask of those rows.
    find_exclusions: Callable[[Table], Mapping[str, Array]] | None = None
    # Each raises InputError if the estimates are unusable: in any block, or in `data`.
    check: Callable[[Table], None] | None = None
    check_as_data: Callable[[Table], None] | None = None
