"""The keys of `data` for measurements and expression matrices."""

from typing import Annotated, Any, Literal

from pydantic import PlainSerializer, PlainValidator

from priorlens.spec.blocks import TableBlock, spec_field
from priorlens.spec.tree import Block
from priorlens.spec.values import File, Name, Node, Value, ValueOrColumn, Word, parse_value

type GroupLabel = ValueOrColumn | list[ValueOrColumn]


class GroupSummaryKeys(Node):
    mean: Value = spec_field("The group's mean", ...)
    sd: Value | None = spec_field("The standard deviation of its values")
    sem: Value | None = spec_field("In place of `sd`: the standard error of its mean")
    n: Value = spec_field("The number of independent values", ...)


class ExperimentKeys(Node):
    value: Name | None = spec_field("The column of raw measurements, with `group`")
    group: Name | None = spec_field("The column that holds the `treatment` and `control` labels")
    pair: Name | None = spec_field("The column of the subject or block, for a paired design")
    matrix: File | None = spec_field("An expression matrix: a row a gene, a column a sample")
    samples: TableBlock | None = spec_field("The matrix's sample sheet, as {table, id}")
    matrix_values: Annotated[Literal["log", "counts", "linear"], Word] | None = spec_field(
        "What the matrix holds. By default, `counts` if all are whole numbers, else `log`"
    )


def accept_group_or(counts_type: type[Node]) -> PlainValidator:
    """Validates `treatment` and `control`: a label or labels, a summary, or an arm's counts."""

    def validate(value: Any) -> Node | GroupLabel:
        if isinstance(value, Block):
            is_summary = not GroupSummaryKeys.model_fields.keys().isdisjoint(value)
            is_counts = "events" in value
            block_type = GroupSummaryKeys if is_summary and not is_counts else counts_type
            return block_type.model_validate(value)
        if isinstance(value, list) and value:
            return [parse_value(label) for label in value]
        return parse_value(value)

    input_type: Any = counts_type | GroupSummaryKeys | Name | list[Name]
    return PlainValidator(validate, json_schema_input_type=input_type)


def _dump_group(value: Node | GroupLabel) -> object:
    if isinstance(value, Node):
        return value.model_dump(exclude_none=True)
    return [label.text for label in value] if isinstance(value, list) else value.text


DumpGroup = PlainSerializer(_dump_group)
