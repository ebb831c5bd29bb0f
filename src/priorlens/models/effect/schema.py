"""The spec of an `effect` analysis."""

from typing import Annotated, Literal, Self

from priorlens.binding.alleles import AlleleKeys
from priorlens.models.effect.experiments.keys import (
    DumpGroup,
    ExperimentKeys,
    GroupLabel,
    GroupSummaryKeys,
    accept_group_or,
)
from priorlens.models.effect.trial_keys import ArmPriorKeys, MetaAnalysisKeys
from priorlens.models.shared.arm_counts import ArmCounts
from priorlens.models.shared.design_keys import DesignKeys
from priorlens.models.shared.estimates import EstimateKeys
from priorlens.models.shared.gene_sets import GeneSetKeys
from priorlens.priors.normal import NormalComponent, NormalKeys
from priorlens.spec.analysis import TableAnalysis
from priorlens.spec.blocks import DataBlock, JoinedBlock, PriorBlock, TableBlock, spec_field
from priorlens.spec.claims import Region
from priorlens.spec.values import (
    DumpEither,
    Value,
    ValueOrColumn,
    Word,
    accept_block_or,
    parse_value,
)

_Group = Annotated[ArmCounts | GroupSummaryKeys | GroupLabel, accept_group_or(ArmCounts), DumpGroup]


class EffectData(
    DataBlock, AlleleKeys, EstimateKeys, GeneSetKeys, ExperimentKeys, MetaAnalysisKeys
):
    # As data, a group can be more than the counts that EstimateKeys allows.
    treatment: _Group | None = spec_field(  # type: ignore[assignment]
        "One group: its label in `group`, its {mean, sd, n}, or its {events, trials}"
    )
    control: _Group | None = spec_field("The group that it is compared with")  # type: ignore[assignment]

    @property
    def has_arm_counts(self) -> bool:
        return any(isinstance(group, ArmCounts) for group in (self.treatment, self.control))

    @property
    def has_group_summaries(self) -> bool:
        return any(isinstance(group, GroupSummaryKeys) for group in (self.treatment, self.control))

    @property
    def is_experiment(self) -> bool:
        """Whether the data are measurements, their summaries or a matrix, not estimates."""
        groups = (self.treatment, self.control)
        return bool(self.get_specified_keys(ExperimentKeys.model_fields)) or not all(
            group is None or isinstance(group, ArmCounts) for group in groups
        )


class EffectHistory(TableBlock, EstimateKeys):
    pass


class EffectPosterior(JoinedBlock, AlleleKeys, NormalKeys, EstimateKeys):
    pass


class EffectPrior(PriorBlock, AlleleKeys, NormalKeys, EstimateKeys, GeneSetKeys):
    mixture: list[NormalComponent] | None = spec_field("Several weighted components")
    pooled: bool = spec_field("Learn each row's prior from the table's other rows", False)
    history: EffectHistory | None = spec_field("Learn the prior from a table of earlier studies")
    adaptive: bool = spec_field(
        "Fit the prior to the data's table: centred on 0, or on the means in `table`", False
    )
    null_probability: Value | None = spec_field("The probability of a point mass at no effect")
    between_sd_scale: Value | None = spec_field(
        "Scale of a half-normal on a learned prior's between-study SD"
    )
    between_sd: Value | None = spec_field("Added in quadrature: how far this study may differ")
    unit_sd: Value | None = spec_field("One observation's SD, for the effective sample size")
    robust: (
        Annotated[
            NormalComponent | ValueOrColumn,
            accept_block_or(NormalComponent, parse_value, Value),
            DumpEither,
        ]
        | None
    ) = spec_field("The mixture weight of a vague component, or that component with its weight")
    rows: dict[str, EffectPrior] | None = spec_field(
        "A prior for each of some rows, by id or label"
    )
    if_missing: EffectPrior | None = spec_field("The prior for rows that have none, used as stated")

    @property
    def is_aggregated(self) -> bool:
        return self.gene_sets is not None

    def get_fallback(self) -> Self | None:
        if self.if_missing is None and self.adaptive and self.table is not None:
            defaults = {key: field.default for key, field in type(self).model_fields.items()}
            return self.model_copy(update=defaults | {"adaptive": True})
        return super().get_fallback()


class Effect(DesignKeys, TableAnalysis):
    scale: Annotated[Literal["difference", "ratio"], Word] | None = spec_field(
        "`ratio` for hazard, odds and risk ratios"
    )
    data: EffectData = spec_field("What the experiment found", ...)
    prior: EffectPrior | None = spec_field("What was believed before the data")
    arm_priors: ArmPriorKeys | None = spec_field("For two arms' counts: a prior on each arm's risk")
    posterior: EffectPosterior | None = spec_field("In place of `prior`: another tool's posterior")
    claim: Region | None = spec_field("By default: beyond 0, or beyond 1 on a ratio scale")
    alternatives: dict[str, EffectPrior] | None = spec_field("Other priors to try, by name")
