"""The top level of a spec, and its settings."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    model_validator,
)

from priorlens import limits
from priorlens.results.rules import Layout, Rules
from priorlens.spec.blocks import Share, spec_field
from priorlens.spec.values import (
    Node,
    Number,
    Text,
    Texts,
    Word,
    make_validation_error,
)


class Settings(Node):
    interval: Annotated[Number, Field(ge=0.5, lt=1)] = spec_field(
        "Mass of printed intervals. It also sets a claim's default level, so that the two agree",
        Rules.interval,
    )
    sufficient_likelihood_ratio: Annotated[Number, Field(ge=1)] = spec_field(
        "The data suffice only from this ratio", Rules.sufficient_likelihood_ratio
    )
    sufficient_prior_odds: Annotated[Number, Field(ge=1)] = spec_field(
        "The prior suffices only from these odds", Rules.sufficient_prior_odds
    )
    data_weight_from: Share = spec_field(
        "The weight is `data` from this share", Rules.data_weight_from
    )
    prior_weight_up_to: Share = spec_field(
        "The weight is `prior` up to this share", Rules.prior_weight_up_to
    )
    conflict_level: Share = spec_field(
        "Conflict is flagged below this adjusted p", Rules.conflict_level
    )
    false_discovery_rate: Share = spec_field(
        "For the count on the data alone", Rules.false_discovery_rate
    )
    largest_pareto_k: Share = spec_field(
        "Draws are reweighted only below this", Rules.largest_pareto_k
    )
    smallest_effective_draws: Annotated[Number, Field(gt=0)] = spec_field(
        "Draws are reweighted only from this effective size", Rules.smallest_effective_draws
    )
    largest_rhat: Annotated[Number, Field(gt=1)] = spec_field(
        "Draws are judged only up to this R-hat", Rules.largest_rhat
    )
    cards: int = spec_field(
        "Cards for each table, or more to cover `highlight`",
        Layout.cards,
        ge=0,
        le=limits.MAX_DETAILED_ROWS,
    )
    paper: Annotated[Literal["a4", "letter"], Word] = spec_field("Paper size", Layout.paper)
    caption_style: Annotated[Literal["supplementary", "plos", "s-number", "plain"], Word] = (
        spec_field(
            "In the methods: Supplementary Figure 7, S7 Fig, Figure S7 or Figure 7",
            Layout.caption_style,
        )
    )
    first_figure: int = spec_field(
        "Number of the methods' first figure", Layout.first_figure, ge=1, le=9999
    )
    first_table: int = spec_field(
        "Number of the methods' first table", Layout.first_table, ge=1, le=9999
    )

    @model_validator(mode="after")
    def _check_weight_order(self) -> Self:
        if self.prior_weight_up_to >= self.data_weight_from:
            raise make_validation_error(
                "prior_weight_up_to must be < data_weight_from", "Change one of them."
            )
        return self

    @property
    def rules(self) -> Rules:
        return Rules(**{name: getattr(self, name) for name in vars(Rules())})

    @property
    def layout(self) -> Layout:
        return Layout(**{name: getattr(self, name) for name in vars(Layout())})


def _require_list(value: Any) -> Any:
    if not isinstance(value, list):
        raise make_validation_error(
            "expected a list of analyses", "Start each analysis with `- name:`."
        )
    return value


class Document(Node):
    title: Text = spec_field("The documents' title", "Prior influence")
    authors: Texts = spec_field("Shown under the title", [])
    settings: Settings | None = spec_field("Cut-offs and layout")
    analyses: Annotated[list[Any], BeforeValidator(_require_list)] = spec_field(
        "One entry for each item or table", ..., min_length=1, max_length=limits.MAX_ANALYSES
    )
