"""The types of a spec's values."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError

from priorlens.errors import SourceLocation
from priorlens.spec.tree import Block, Frame, Scalar

_NUMBER = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,4})?)\s*(%?)")
_INFINITY = re.compile(r"[+-]?\.?inf(inity)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([,_ ][0-9]{3})+")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def make_validation_error(message: str, fix: str) -> PydanticCustomError:
    return PydanticCustomError("priorlens", "{message}", {"message": message, "fix": fix})


@dataclass(frozen=True)
class ValueOrColumn:
    """A number, or the name of a column."""

    text: str
    location: SourceLocation
    quoted: bool = False

    @property
    def decimal(self) -> Decimal | None:
        """The number with the digits typed."""
        if match := _NUMBER.fullmatch(self.text.replace("−", "-").strip()):
            return Decimal(match[1]).scaleb(-2 if match[2] else 0)
        return None

    @property
    def number(self) -> float | None:
        if _INFINITY.fullmatch(self.text):
            return float(self.text.replace(".", ""))
        return None if self.decimal is None else float(self.decimal)

    @property
    def count_value(self) -> float | None:
        """As a count, which may have thousands separators."""
        return (
            float(re.sub(r"\D", "", self.text)) if _THOUSANDS.fullmatch(self.text) else self.number
        )

    @property
    def rounding(self) -> float:
        """Half a unit of the last digit typed."""
        return (
            0.0
            if self.decimal is None
            else float(Decimal(5).scaleb(int(self.decimal.as_tuple().exponent) - 1))
        )

    def to_plain(self) -> float | str:
        number = self.number
        return (
            number
            if number is not None and math.isfinite(number) and not self.quoted
            else self.text
        )


def require_scalar(value: Any) -> Scalar:
    if not isinstance(value, Scalar):
        raise make_validation_error(
            "expected a single value", "Put text that starts with { or [ in quotes."
        )
    if _UNPRINTABLE.search(value):
        raise make_validation_error(
            "this text contains a control character",
            "Remove it, or use single quotes around a backslash.",
        )
    return value


def parse_value(value: Any) -> ValueOrColumn:
    value = require_scalar(value)
    return ValueOrColumn(str(value), value.location, value.quoted)


def _parse_number(value: Any) -> float:
    number = parse_value(value).number
    if number is None or not math.isfinite(number):
        raise make_validation_error("expected a number", "Type it like 0.05, 5e-2 or 5%.")
    return number


def as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _make_annotations(
    schema: Any, validate: Callable[[Any], Any], dump: Callable[[Any], Any]
) -> Any:
    return PlainValidator(validate), PlainSerializer(dump), WithJsonSchema(schema)


_ANY_SCALAR = {"type": ["number", "string", "boolean"]}
_value = _make_annotations({"type": ["number", "string"]}, parse_value, ValueOrColumn.to_plain)
_name = _make_annotations(_ANY_SCALAR, parse_value, lambda value: value.text)
_file = _make_annotations(
    {"type": "string"},
    lambda value: value if isinstance(value, Frame) else require_scalar(value),
    str,
)

Value = Annotated[ValueOrColumn, _value[0], _value[1], _value[2]]
Name = Annotated[ValueOrColumn, _name[0], _name[1], _name[2]]
File = Annotated[Scalar | Frame, _file[0], _file[1], _file[2]]
Text = Annotated[
    str, BeforeValidator(lambda value: str(require_scalar(value))), WithJsonSchema(_ANY_SCALAR)
]
Number = Annotated[float, BeforeValidator(_parse_number, json_schema_input_type=float | str)]
Word = BeforeValidator(lambda value: require_scalar(value).lower())
Names = Annotated[list[Name], BeforeValidator(as_list, json_schema_input_type=list[Name] | Name)]
Values = Annotated[
    list[Value], BeforeValidator(as_list, json_schema_input_type=list[Value] | Value)
]
Files = Annotated[list[File], BeforeValidator(as_list, json_schema_input_type=list[File] | File)]
Texts = Annotated[list[Text], BeforeValidator(as_list, json_schema_input_type=list[Text] | Text)]


class Node(BaseModel):
    """A block of the spec. Unknown keys are errors."""

    # Schemas are built on first use, since a run needs few of them.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
    _location: SourceLocation = SourceLocation()

    @model_validator(mode="wrap")
    @classmethod
    def _store_location(cls, value: Any, handler: Callable[[Any], Self]) -> Self:
        if not isinstance(value, Block):
            keys = ", ".join(cls.model_fields)
            raise make_validation_error(
                "expected a mapping of keys to values",
                f"Write {{key: value}}, with keys from: {keys}.",
            )
        value.known_keys = tuple(cls.model_fields)
        node = handler(value)
        node._location = value.location
        return node

    @property
    def location(self) -> SourceLocation:
        return self._location

    def get_specified_keys(self, keys: Iterable[str]) -> list[str]:
        """Those of `keys` that this block sets. A flag that is false counts as unset."""
        values = {key: getattr(self, key, None) for key in keys}
        return [key for key, value in values.items() if value is not None and value is not False]

    def dump_values(self) -> dict[str, float | str]:
        """This block's own numbers and column names, by key."""
        return {
            key: value.to_plain()
            for key, value in vars(self).items()
            if isinstance(value, ValueOrColumn)
        }

    def iterate_values(self) -> Iterator[ValueOrColumn]:
        """Every value in this block and the blocks inside it."""
        pending = list(vars(self).values())
        while pending:
            value = pending.pop()
            if isinstance(value, ValueOrColumn):
                yield value
            elif isinstance(value, Node):
                yield from value.iterate_values()
            elif isinstance(value, list):
                pending.extend(value)


def accept_block_or(
    kind: type[Node], validate_scalar: Callable[[Any], Any], scalar_type: Any
) -> Any:
    """Annotations for a key that takes a block or a single value, with the errors of just one."""

    def validate(value: Any) -> Any:
        return kind.model_validate(value) if isinstance(value, Block) else validate_scalar(value)

    return PlainValidator(validate, json_schema_input_type=kind | scalar_type)


def _dump_value_or_block(value: Any) -> Any:
    return (
        value.to_plain()
        if isinstance(value, ValueOrColumn)
        else value.model_dump(exclude_none=True)
    )


DumpEither = PlainSerializer(_dump_value_or_block)
