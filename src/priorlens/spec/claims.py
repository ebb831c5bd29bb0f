"""The schema of a claim: a region of the parameter, or a state."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    model_validator,
)

from priorlens.spec.blocks import Share, spec_field
from priorlens.spec.tree import Scalar
from priorlens.spec.values import (
    Node,
    Number,
    Word,
    accept_block_or,
    as_list,
    make_validation_error,
)


class RegionClaim(Node):
    above: Number | None = spec_field("The parameter is above this")
    below: Number | None = spec_field("The parameter is below this")
    beyond: Number | None = spec_field(
        "Above this or below its negative (on a ratio scale, its inverse)"
    )
    within: Number | None = spec_field(
        "Between this and its negative (on a ratio scale, its inverse)"
    )
    probability: Annotated[Number, Field(ge=0.5, lt=1)] | None = spec_field(
        "The probability threshold: the claim is supported above it"
    )
    other_thresholds: Annotated[
        list[Number], BeforeValidator(as_list, json_schema_input_type=list[Number] | Number)
    ] = spec_field(
        "Further thresholds of the same kind, for the sensitivity table", [], max_length=8
    )
    side: Annotated[Literal["prior"], Word] | None = spec_field(
        "With `beyond`: only in the direction of each row's prior, as in a replication"
    )

    @property
    def regions(self) -> dict[str, float]:
        kinds = self.get_specified_keys(("above", "below", "beyond", "within"))
        return {kind: getattr(self, kind) for kind in kinds}

    @model_validator(mode="after")
    def _check_single_region(self) -> Self:
        if len(self.regions) > 1:
            raise make_validation_error(
                "`claim` has more than one region", "Keep one of above, below, beyond and within."
            )
        return self


def _parse_no_claim(value: Any) -> str:
    if isinstance(value, Scalar) and value.lower() == "none":
        return "none"
    raise make_validation_error(
        "expected a claim", "Write {above: 0}, or use below, beyond or within; or `none`."
    )


Region = Annotated[
    RegionClaim | str,
    accept_block_or(RegionClaim, _parse_no_claim, Literal["none"]),
    PlainSerializer(
        lambda claim: claim if isinstance(claim, str) else claim.model_dump(exclude_defaults=True)
    ),
]


class StateClaim(Node):
    state: Annotated[Literal["present", "absent"], Word] = spec_field("What is claimed", "present")
    probability: Share = spec_field(
        "The probability threshold: the claim is supported above it", 0.5
    )
