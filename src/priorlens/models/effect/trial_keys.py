"""The keys of an effect for priors on the arms and for a meta-analysis."""

from typing import Annotated

from pydantic import Field

from priorlens import limits
from priorlens.models.shared.estimates import EstimateKeys
from priorlens.priors.beta import ProportionPrior
from priorlens.spec.blocks import Label, TableBlock, spec_field
from priorlens.spec.values import Node, Number


class ArmPriorKeys(Node):
    treatment: ProportionPrior | None = spec_field("The treatment risk's; by default Beta(1, 1)")
    control: ProportionPrior | None = spec_field("The control risk's; by default Beta(1, 1)")


class Studies(TableBlock, EstimateKeys):
    label: Label | None = spec_field("A column of the studies' display names")


class MetaAnalysisKeys(Node):
    studies: Studies | None = spec_field(
        "A table of studies, with estimates or two arms' counts: the effect is their mean"
    )
    between_sd_scale: (
        Annotated[Number, Field(ge=1 / limits.MAX_MAGNITUDE, le=limits.MAX_MAGNITUDE)] | None
    ) = spec_field(
        "Scale of a half-normal prior on the between-study SD; from five studies, flat by default"
    )
