"""The keys that every analysis has, whatever its model."""

from typing import Annotated, Any, Literal

from pydantic import (
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
)

from priorlens.spec.blocks import DataBlock, Label, spec_field
from priorlens.spec.tree import Block
from priorlens.spec.values import (
    Name,
    Names,
    Node,
    Number,
    Text,
    ValueOrColumn,
    Word,
    accept_block_or,
    as_list,
    parse_value,
)


def _parse_reported(value: Any) -> Any:
    if isinstance(value, Block):
        return {name: parse_value(entry) for name, entry in value.items()}
    return parse_value(value)


def _dump_reported(value: Any) -> Any:
    return (
        value.text
        if isinstance(value, ValueOrColumn)
        else {str(name): entry.text for name, entry in value.items()}
    )


Reported = Annotated[
    ValueOrColumn | dict[str, ValueOrColumn],
    PlainValidator(_parse_reported),
    PlainSerializer(_dump_reported),
    WithJsonSchema({"type": ["number", "string", "boolean", "object"]}),
]


class Analysis(Node):
    name: Text = spec_field(
        "Shown in the documents; unique in the spec", ..., min_length=1, max_length=300
    )
    model: Annotated[str, Word] = spec_field("The model", ...)
    unit: Text | None = spec_field("The parameter's unit")
    note: Text | None = spec_field("Your own words, kept in every document")
    label: Label | None = spec_field("A column of display names, or {table, id, column}")
    highlight: Names | None = spec_field("Ids or labels of rows that get a card")
    reported: dict[str, Reported] | None = spec_field(
        "What the manuscript says, checked to the digits typed"
    )


class Comparison(Node):
    above: Number | None = spec_field("The column's value is above this")
    below: Number | None = spec_field("The column's value is below this")
    beyond: Number | None = spec_field("The column's absolute value is above this")

    @property
    def thresholds(self) -> dict[str, float]:
        return {key: getattr(self, key) for key in self.get_specified_keys(type(self).model_fields)}


Condition = Annotated[
    Comparison | list[ValueOrColumn],
    accept_block_or(Comparison, lambda value: [*map(parse_value, as_list(value))], Names),
    PlainSerializer(
        lambda condition: (
            condition.thresholds
            if isinstance(condition, Comparison)
            else [value.text for value in condition]
        )
    ),
]


class TableAnalysis(Analysis):
    """An analysis of typed values, or of a table's rows."""

    multiplicity: Annotated[Literal["fdr", "none"], Word] = spec_field(
        "`fdr`: a row's data must be significant after adjustment. `none`: each row on its own",
        "fdr",
    )
    by: Name | None = spec_field("A column of the data: one analysis for each of its values")
    select: dict[str, Condition] | None = spec_field(
        "The rows that the manuscript claims, by column. Adjustment and fits use every row"
    )
    data: DataBlock = spec_field("What the experiment found", ...)
