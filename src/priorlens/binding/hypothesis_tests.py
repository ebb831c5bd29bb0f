"""The inputs of the multiplicity adjustment. None of them depends on the prior."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from priorlens.core.claim import Claim
from priorlens.core.multiplicity import MAX_CUTOFF, MIN_CUT_ROWS, detect_cutoff, infer_test_count
from priorlens.core.numerics.rows import Array, Selection

BENJAMINI_HOCHBERG = "Benjamini-Hochberg"
BONFERRONI = "Bonferroni"
_SAMPLE_ROW_COUNT = 1000


class PValueSource(Protocol):
    """A likelihood, or the evidence on presence."""

    def take(self, rows: Selection) -> Self: ...

    def compute_p_value(self, claim: Claim) -> Array | None: ...


@dataclass(frozen=True, eq=False)
class AdjustedPValues:
    """A table's own column of adjusted p-values, and the test that they belong to."""

    values: Array  # by data row; NaN where the tool filtered the row
    adjustment: str = BENJAMINI_HOCHBERG
    claim_kind: str | None = "beyond"  # None for a test that equals no claim
    threshold: float = 0.0  # on the working scale
    is_from_tool: bool = True  # if not, the column is used only for a table cut at a p-value

    def matches_claim(self, claim: Claim) -> bool:
        # A tool's threshold is recovered from printed digits.
        return claim.kind == self.claim_kind and bool(
            np.isclose(claim.threshold, self.threshold, rtol=1e-3, atol=1e-9)
        )


@dataclass(frozen=True, eq=False)
class HypothesisTests:
    likelihood: PValueSource  # of all data rows
    has_data: Array  # by data row: the data are usable, with a prior or without
    adjusted: AdjustedPValues | None = None
    test_count: int | None = None  # `data.tests`
    may_be_truncated: bool = False  # the kind of table that is often filtered by significance
    table_cutoff: float | None = None  # with `by`: the cutoff of the table that holds this group

    @staticmethod
    def detect_table_cutoff(groups: Sequence[HypothesisTests]) -> float | None:
        """The cutoff of `groups` together. A group alone can be too small to show it."""
        adjusted = [tests.adjusted.values[tests.has_data] for tests in groups if tests.adjusted]
        if adjusted and (cutoff := detect_cutoff(np.concatenate(adjusted))):
            return cutoff
        raw = [tests._small_p_values for tests in groups if tests.has_data.any()]
        small = [p_values for p_values in raw if p_values is not None]
        return detect_cutoff(np.concatenate(small)) if small and len(small) == len(raw) else None

    @cached_property
    def p_value_cutoff(self) -> float | None:
        """The p-value, raw or adjusted, at which the table appears to have been cut."""
        if not self.may_be_truncated or self._is_declared_complete:
            return None
        return self.table_cutoff or self.detect_table_cutoff([self])

    @property
    def is_cutoff_adjusted(self) -> bool:
        """`p_value_cutoff` bounds the adjusted p-values, not only the raw ones."""
        if not (self.adjusted and (cutoff := self.p_value_cutoff)):
            return False
        return not np.any(self.adjusted.values[self.has_data] > cutoff)

    @cached_property
    def _inferred_test_count(self) -> int | None:
        """The number of tests behind the adjusted p-values of a table of significant rows."""
        if self._small_p_values is None or not self.adjusted:
            return None
        adjusted = self.adjusted.values[self.has_data]
        is_bonferroni = self.adjusted.adjustment == BONFERRONI
        return infer_test_count(self._small_p_values, adjusted, is_bonferroni)

    @property
    def is_cut(self) -> bool:
        """The table holds only the most significant rows: filtered by p-value, or the top N."""
        if self.test_count is not None:
            return not self._is_declared_complete
        row_count = len(self.has_data)
        return bool(self.p_value_cutoff) or (
            row_count >= MIN_CUT_ROWS and (self._inferred_test_count or 0) > 2 * row_count
        )

    @property
    def original_test_count(self) -> int | None:
        """For a cut table, the number of rows before the cut, if it is known."""
        count = self.is_cut and (self.test_count or self._inferred_test_count)
        return max(count, len(self.has_data)) if count else None

    @property
    def _is_declared_complete(self) -> bool:
        return self.test_count is not None and self.test_count <= len(self.has_data)

    @cached_property
    def _small_p_values(self) -> Array | None:
        """The p-values of the table's own test, by row with data, unless any of them is large."""
        rows = np.flatnonzero(self.has_data)
        if not self.may_be_truncated or not len(rows):
            return None
        table_test = self.adjusted or AdjustedPValues(np.empty(0))
        claim = Claim.from_kind(table_test.claim_kind or "beyond", table_test.threshold, 0.975)

        def compute_if_small(subset: Array) -> Array | None:
            with np.errstate(all="ignore"):
                p_values = self.likelihood.take(subset).compute_p_value(claim)
            if p_values is None or np.any(p_values > 1.3 * MAX_CUTOFF):
                return None
            return np.broadcast_to(p_values, len(subset))

        # The first rows usually rule out a cut, without a pass over all rows.
        return (
            None if compute_if_small(rows[:_SAMPLE_ROW_COUNT]) is None else compute_if_small(rows)
        )
