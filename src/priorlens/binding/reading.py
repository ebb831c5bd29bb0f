"""What every reader returns: a value, with its provenance, exclusions and errors."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import cast

from priorlens.binding.bound_analysis import Extension
from priorlens.binding.exclusions import RowExclusions
from priorlens.binding.hypothesis_tests import AdjustedPValues
from priorlens.binding.source_table import SourceTable
from priorlens.core.numerics.rows import Array
from priorlens.errors import InputError, InputIssue
from priorlens.results.inputs import Provenance


@dataclass(frozen=True, eq=False)
class Reading[T]:
    """`value` is meaningful only for usable rows, and only if there are no `errors`.

    Errors are returned rather than raised, so that one run reports those of every block.
    """

    value: T
    source: SourceTable
    exclusions: RowExclusions
    errors: tuple[InputIssue, ...] = ()
    method: str | None = None  # how the input became this value
    adapter_name: str | None = None  # set only if the adapter chose the columns
    metadata: Mapping[str, object] = field(default_factory=dict)
    columns: Mapping[int, Array] = field(default_factory=dict)  # the parsed columns, by index
    # "estimate", "se" and "p_value", where known, to detect a prior that duplicates the data.
    fingerprint: Mapping[str, Array] = field(default_factory=dict)
    extensions: tuple[Extension, ...] = ()
    adjusted_p_values: AdjustedPValues | None = None  # the table's own

    def with_value[U](self, value: U) -> Reading[U]:
        return replace(cast("Reading[U]", self), value=value)

    def raise_if_invalid(self) -> None:
        if self.errors:
            raise InputError(self.errors)

    @property
    def provenance(self) -> Provenance:
        source, table = self.source, self.source.table
        if table is None:
            return Provenance(
                None, None, self.method, source.row_count, source.row_count, self.metadata
            )
        id_columns = {} if source.is_shared else {"id": list(source.id_columns)}
        return Provenance(
            PurePath(table.file).name,
            self.adapter_name,
            self.method,
            table.rows_read,
            len(table) + table.skipped_row_count,
            {**table.metadata, **id_columns, **self.metadata},
        )
