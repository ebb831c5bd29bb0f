"""Which rows are not assessed, and why."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from priorlens.core.numerics.rows import Array


@dataclass(frozen=True, eq=False)
class RowExclusions:
    """Immutable. A row keeps the first reason that it is given."""

    codes: Array  # index into `reasons`; 0 for a usable row
    reasons: tuple[str | None, ...] = (None,)

    @classmethod
    def from_row_count(cls, row_count: int) -> RowExclusions:
        return cls(np.zeros(row_count, np.uint16))

    @cached_property
    def usable(self) -> Array:
        return self.codes == 0

    def exclude(self, mask: Array, reason: str) -> RowExclusions:
        """`mask` has one entry for each row, or one for all rows."""
        if not np.any(mask):
            return self
        codes = self.codes.copy()
        codes[mask & self.usable] = len(self.reasons)
        return RowExclusions(codes, (*self.reasons, reason))

    def merge(self, other: RowExclusions, prefix: str = "") -> RowExclusions:
        """Adds the exclusions of `other`, with `prefix` before each of its reasons."""
        merged = self
        for code, reason in enumerate(other.reasons[1:], 1) if other is not self else ():
            merged = merged.exclude((other.codes == code) & merged.usable, f"{prefix}{reason}")
        return merged

    def restore(self, mask: Array) -> RowExclusions:
        """Makes the rows in `mask` usable again."""
        return RowExclusions(np.where(mask, 0, self.codes), self.reasons)

    def take(self, rows: Array) -> RowExclusions:
        return RowExclusions(self.codes[rows], self.reasons)

    def to_series(self) -> pl.Series:
        return pl.Series(self.reasons, dtype=pl.String).gather(self.codes)
