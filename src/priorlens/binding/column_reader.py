"""Parses and validates one block's values, each a literal in the spec or a column of its table."""

from collections.abc import Mapping

import numpy as np

from priorlens import limits
from priorlens.binding.bound_analysis import Extension
from priorlens.binding.hypothesis_tests import AdjustedPValues
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.core.numerics.rows import Array
from priorlens.errors import ErrorCollector
from priorlens.io.numbers import parse_numbers
from priorlens.spec.values import ValueOrColumn

_MAX_REPORTED_ROWS = 5


class ColumnReader:
    """Builds one `Reading`. It is local to the reader function that creates it.

    An invalid value is an error. A valid but unusable value excludes its row. In messages,
    `noun` includes its article: "a standard error".
    """

    def __init__(self, source: SourceTable) -> None:
        self.source = source
        self.exclusions = source.exclusions
        self._errors = ErrorCollector()
        self._method: str | None = None
        self._adapter_name: str | None = None
        self._metadata: dict[str, object] = {}
        self._columns: dict[int, Array] = {}
        self._fingerprint: dict[str, Array] = {}
        self._extensions: list[Extension] = []
        self._adjusted_p_values: AdjustedPValues | None = None

    @property
    def has_errors(self) -> bool:
        return bool(self._errors.issues)

    def merge_reading[T](self, reading: Reading[T]) -> T:
        """Merges another reading of the same rows into this one, and returns its value."""
        self.exclusions = self.exclusions.merge(reading.exclusions)
        self._errors.issues += reading.errors
        self._method = reading.method or self._method
        self._adapter_name = reading.adapter_name or self._adapter_name
        self._metadata |= reading.metadata
        self._columns |= reading.columns
        self._fingerprint |= reading.fingerprint
        self._extensions += reading.extensions
        self._adjusted_p_values = reading.adjusted_p_values or self._adjusted_p_values
        return reading.value

    def build_reading[T](
        self,
        value: T,
        method: str | None = None,
        adapter_name: str | None = None,
        metadata: Mapping[str, object] | None = None,
        fingerprint: Mapping[str, Array] | None = None,
        extensions: tuple[Extension, ...] = (),
        adjusted_p_values: AdjustedPValues | None = None,
    ) -> Reading[T]:
        """The arguments add to, or override, those of the merged readings."""
        return Reading(
            value,
            self.source,
            self.exclusions,
            tuple(self._errors.issues),
            method or self._method,
            adapter_name or self._adapter_name,
            {**self._metadata, **(metadata or {})},
            dict(self._columns),
            {**self._fingerprint, **(fingerprint or {})},
            (*self._extensions, *extensions),
            adjusted_p_values or self._adjusted_p_values,
        )

    def exclude_rows(self, mask: Array, reason: str) -> None:
        self.exclusions = self.exclusions.exclude(mask, reason)

    def add_error(self, mask: Array, value: ValueOrColumn, message: str, fix: str) -> None:
        """Reports the rows in `mask` at their lines in the table, or at the literal."""
        rows = np.flatnonzero(mask)
        if not len(rows):
            return
        table, column = self.source.table, self.source.find_column(value)
        if table is None or (column is None and len(mask) == 1):
            self._errors.add(value.location, message, fix, value.text)
            return
        if len(rows) > _MAX_REPORTED_ROWS:
            fix += f" {len(rows):,} rows have this error."
        for row in rows[:_MAX_REPORTED_ROWS].tolist():
            cell = value.text if column is None else table.get_cells(column)[row]
            self._errors.add(table.get_location(row, column), message, fix, cell)

    def exclude_or_reject_rows(
        self, mask: Array, value: ValueOrColumn, reason: str, fix: str
    ) -> None:
        """Excludes the rows in `mask`. A literal is an error, since no row would be left."""
        if not np.any(mask):
            return
        if self.source.find_column(value) is None and len(mask) == 1:
            self._errors.add(value.location, f"{reason} cannot be used", fix, value.text)
        else:
            self.exclude_rows(mask, reason)

    def read_numbers(
        self, value: ValueOrColumn, is_count: bool = False, allow_infinite: bool = False
    ) -> Array:
        """One number for a literal, else one for each row. A missing one is NaN, and excluded."""
        numbers = np.full(1, np.nan)
        with self._errors.collect():
            numbers = self._parse_numbers(value, is_count)
            if not allow_infinite:
                maximum = limits.MAX_COUNT if is_count else limits.MAX_MAGNITUDE
                self.exclude_or_reject_rows(
                    np.isinf(numbers), value, "an infinite value", "Give a finite number."
                )
                self.add_error(
                    np.isfinite(numbers) & (np.abs(numbers) > maximum),
                    value,
                    f"the magnitude exceeds the limit of {maximum:g}",
                    "Check the value, or change the unit.",
                )
        return numbers

    def _parse_numbers(self, value: ValueOrColumn, is_count: bool) -> Array:
        table, column = self.source.table, self.source.find_column(value)
        if table is not None and column is not None:
            numbers = self._columns[column] = parse_numbers(table, column, is_count)
            self.exclude_rows(np.isnan(numbers), f"no value for {table.header[column]}")
            return numbers
        if (number := value.count_value if is_count else value.number) is None:
            raise value.location.make_error(
                "expected a number",
                "Use a number such as 0.05, 5e-2 or 5%, or add a `table` that has this column.",
                value.text,
            )
        return np.full(1, number)

    def read_non_negative_numbers(self, value: ValueOrColumn, noun: str) -> Array:
        numbers = self.read_numbers(value)
        self.add_error(
            numbers < 0, value, f"{noun} cannot be negative", "Check the value and its column."
        )
        return numbers

    def read_positive_numbers(self, value: ValueOrColumn, noun: str) -> Array:
        numbers = self.read_non_negative_numbers(value, noun)
        is_zero = (numbers >= 0) & (numbers < 1 / limits.MAX_MAGNITUDE)
        self.exclude_or_reject_rows(is_zero, value, f"{noun} of 0", "Give a value > 0.")
        return numbers

    def read_fraction(
        self, value: ValueOrColumn, noun: str, allow_bounds: bool = False, divisor: float = 1.0
    ) -> Array:
        numbers = self.read_numbers(value) / divisor
        self.add_error(
            (numbers < 0) | (numbers > 1),
            value,
            f"{noun} must be from 0 to 1",
            "For a percentage, add the % sign.",
        )
        if not allow_bounds:
            self.exclude_or_reject_rows(
                (numbers == 0) | (numbers == 1),
                value,
                f"{noun} of 0 or 1",
                "Give a value > 0 and < 1: a probability of 0 or 1 cannot be updated.",
            )
        return numbers

    def read_count(self, value: ValueOrColumn) -> Array:
        numbers = self.read_numbers(value, is_count=True)
        self.add_error(
            (numbers < 0) | (np.floor(numbers) < numbers),
            value,
            "a count must be a whole number >= 0",
            "Give the count itself, not a fraction or a normalised value.",
        )
        return numbers

    def read_binomial_counts(
        self,
        events: ValueOrColumn,
        trials: ValueOrColumn,
        nouns: tuple[str, str] = ("events", "trials"),
    ) -> tuple[Array, Array]:
        event_counts, trial_counts = self.read_count(events), self.read_count(trials)
        self.add_error(
            event_counts > trial_counts,
            events,
            f"there are more {nouns[0]} than {nouns[1]}",
            f"Check whether {events.text} and {trials.text} are swapped.",
        )
        self.exclude_or_reject_rows(
            trial_counts == 0, trials, f"a count of 0 {nouns[1]}", "Give a count >= 1."
        )
        return event_counts, trial_counts

    def check_interval(self, lower_value: ValueOrColumn, lower: Array, upper: Array) -> None:
        self.add_error(lower > upper, lower_value, "`lower` is greater than `upper`", "Swap them.")
        self.exclude_or_reject_rows(
            lower == upper,
            lower_value,
            "an interval of no width",
            "Give `lower` and `upper` with more digits.",
        )
