"""The blocks of data and priors that every model shares."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import (
    Field,
)

from priorlens import limits
from priorlens.spec.values import (
    DumpEither,
    File,
    Name,
    Names,
    Node,
    Number,
    Text,
    Value,
    ValueOrColumn,
    accept_block_or,
    parse_value,
)

Share = Annotated[Number, Field(gt=0, lt=1)]


_INHERITED_KEYS = (
    "source",
    "rationale",
    "weight",
    "robust",
    "between_sd",
    "unit_sd",
    "null_probability",
)


def spec_field(description: str, default: Any = None, **bounds: Any) -> Any:
    return Field(default, description=description, **bounds)


class TableBlock(Node):
    table: File | None = spec_field("A file, relative to the spec. With it, text names a column")
    sheet: Text | None = spec_field("The worksheet, by name or number")
    where: dict[str, Names] | None = spec_field("Keeps the rows with these values, by column")
    id: Names | None = spec_field("The key column or columns; by default the first")

    @property
    def is_aggregated(self) -> bool:
        """Whether the table's rows are combined before they are joined, so that all are needed."""
        return False

    def get_value_column_names(self) -> list[str]:
        """Names of the columns that hold this block's values, and so cannot hold its ids."""
        label = getattr(self, "label", None)
        specified = [
            value.text
            for value in self.iterate_values()
            if value.number is None and value is not label
        ]
        # These keys never default to the column of their name, which may well hold ids.
        id_like_keys = ("id", "label", "sample", "samples", "group", "pair", "studies", "source")
        keys = [key for key in type(self).model_fields if key not in id_like_keys]
        return [*specified, *keys]


class LabelTable(TableBlock):
    column: Name = spec_field("The column of display names", ...)


Label = Annotated[
    LabelTable | ValueOrColumn, accept_block_or(LabelTable, parse_value, Name), DumpEither
]


class DataBlock(TableBlock):
    tests: int | None = spec_field(
        "The number of rows tested, for a table that was cut to its hits", ge=1
    )
    label: Label | None = spec_field("A column of display names, or {table, id, column}")


class Counts(Node):
    events: Value = spec_field("Number of events", ...)
    trials: Value = spec_field("Number of trials", ...)


class JoinedBlock(TableBlock):
    """A block that gives each data row a distribution."""

    def get_fallback(self) -> Self | None:
        """The block for rows to which this one gives no distribution."""
        return None

    def get_citation(self) -> tuple[str | None, str | None]:
        """The source and the rationale."""
        return None, None

    def get_row_blocks(self) -> dict[str, Self] | None:
        """A block for each of some rows, by id or label."""
        return None

    def get_components(self) -> Sequence[Node]:
        return getattr(self, "mixture", None) or ()


class PriorBlock(JoinedBlock):
    source: Text | None = spec_field(
        "Where the prior came from, in your words; or a column of the prior's table"
    )
    rationale: Text | None = spec_field("Why it applies here, in your words; or a column")
    weight: Value | None = spec_field("From 0 to 1: the power to which the prior is raised")

    def get_fallback(self) -> Self | None:
        return getattr(self, "if_missing", None)  # each subclass declares it with its own type

    def get_citation(self) -> tuple[str | None, str | None]:
        return self.source, self.rationale

    def get_row_blocks(self) -> dict[str, Self] | None:
        """Each entry of `rows` inherits this block's citation and modifiers."""
        entries: dict[str, Self] | None = getattr(self, "rows", None)
        if entries is None:
            return None
        for key in sorted(self.model_fields_set - {"rows", "if_missing", *_INHERITED_KEYS}):
            raise self.location.make_error(
                f"`{key}` cannot be combined with `rows`",
                "Put it in each entry of `rows`, or in `if_missing` for all other rows.",
            )
        if not 1 <= len(entries) <= limits.MAX_DETAILED_ROWS:
            raise self.location.make_error(
                f"`rows` needs 1 to {limits.MAX_DETAILED_ROWS} entries, got {len(entries)}",
                "For more rows, give the priors as a `table`.",
            )
        for entry in entries.values():
            for key in entry.get_specified_keys(
                ("rows", "if_missing", "table", "pooled", "adaptive")
            ):
                raise entry.location.make_error(
                    f"`{key}` cannot be used inside `rows`", "Type this row's own parameters."
                )
        inherited = self.get_specified_keys(_INHERITED_KEYS)
        return {
            str(name): entry.model_copy(
                update={key: getattr(self, key) for key in inherited if getattr(entry, key) is None}
            )
            for name, entry in entries.items()
        }
