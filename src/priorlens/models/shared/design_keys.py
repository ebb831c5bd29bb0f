"""The keys that request operating characteristics."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from priorlens.spec.blocks import Share, spec_field
from priorlens.spec.values import Node, Number, as_list

MAX_TRUE_VALUES = 200


class Design(Node):
    effects: (
        Annotated[
            list[Number], Field(min_length=1, max_length=MAX_TRUE_VALUES), BeforeValidator(as_list)
        ]
        | None
    ) = spec_field("True values of the parameter; by default the claim's threshold")
    control_risks: (
        Annotated[
            list[Share], Field(min_length=1, max_length=MAX_TRUE_VALUES), BeforeValidator(as_list)
        ]
        | None
    ) = spec_field("For two arms: true control risks; by default those that are plausible")


class DesignKeys(Node):
    design: Design | None = spec_field(
        "The true values under which to compute type I error and power"
    )
