"""Shared by the continuous priors: mixtures, the power-prior `weight`, and `robust`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from priorlens import limits
from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.prior_binding import PriorDefinition, PriorFactory
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.core.distributions.prior import Prior
from priorlens.core.numerics.rows import Selection, select_rows
from priorlens.errors import SourceLocation, format_names
from priorlens.results.inputs import PriorMetadata
from priorlens.spec.blocks import PriorBlock, Share, spec_field
from priorlens.spec.values import Node, Value, ValueOrColumn

_WEIGHT_SUM_TOLERANCE = 0.0101  # admits 0.33 typed three times
_COMPOSITE_KEYS = ("mixture", "pooled", "history")

type ComponentReader[C, L] = Callable[[C, SourceTable], Reading[PriorFactory[L, Prior]]]


class IntervalKeys(Node):
    lower: Value | None = spec_field("Lower end of an interval")
    upper: Value | None = spec_field("Upper end of an interval")
    level: Share = spec_field("That interval's level, whatever `settings` says", 0.95)


class MixtureComponent(Node):
    weight: Value = spec_field("This component's mixture weight", ...)


def check_single_definition(block: PriorBlock, parameter_keys: Iterable[str]) -> None:
    """A prior has parameters of its own, or is a mixture, or is fitted to other studies."""
    keys = [
        *block.get_specified_keys(parameter_keys)[:1],
        *block.get_specified_keys(_COMPOSITE_KEYS),
    ]
    if len(keys) > 1:
        raise block.location.make_error(
            f"this prior is stated in two ways: {format_names(keys)}",
            "Keep one: its own parameters, `mixture`, `pooled` or `history`.",
        )


def read_mixture[C: MixtureComponent, L](
    components: Sequence[C],
    location: SourceLocation,
    source: SourceTable,
    read_component: ComponentReader[C, L],
) -> Reading[PriorFactory[L, Prior]]:
    if not 1 <= len(components) <= limits.MAX_MIXTURE_PARTS:
        raise location.make_error(
            f"`mixture` must have from 1 to {limits.MAX_MIXTURE_PARTS} components, "
            f"got {len(components)}",
            "Change the list.",
        )
    reader = ColumnReader(source)
    weights = [
        reader.read_fraction(component.weight, "a mixture weight", allow_bounds=True)
        for component in components
    ]
    factories = [
        reader.merge_reading(read_component(component, source)) for component in components
    ]
    total = sum(weights, np.zeros(1))
    reader.add_error(
        np.abs(total - 1) > _WEIGHT_SUM_TOLERANCE,
        components[0].weight,
        "the weights in `mixture` do not add up to 1",
        "Correct them.",
    )
    nonzero = [pair for pair in zip(weights, factories, strict=True) if pair[0].any()]

    def build_prior(rows: Selection, likelihood: L) -> Prior:
        return Prior.from_parts(
            [select_rows(weight / total, rows) for weight, _ in nonzero],
            [factory(rows, likelihood) for _, factory in nonzero],
        )

    return replace(reader.build_reading(build_prior), fingerprint={})


def define_prior[L](reading: Reading[PriorFactory[L, Prior]]) -> Reading[PriorDefinition[L, Prior]]:
    return reading.with_value(PriorDefinition(reading.value))


def adjust_prior[C: MixtureComponent, L](
    informative: Reading[PriorDefinition[L, Prior]],
    weight: ValueOrColumn | None,
    robust: C | ValueOrColumn | None,
    read_component: ComponentReader[C, L],
) -> Reading[PriorDefinition[L, Prior]]:
    """Raises the informative prior to the power `weight`, then adds the vague component."""
    reader = ColumnReader(informative.source)
    definition = reader.merge_reading(informative)
    modifiers = dict(definition.modifiers)
    exponent = vague_weight = build_vague = None
    if weight is not None:
        exponent = reader.read_fraction(weight, "a prior's weight", allow_bounds=True)
        modifiers["weight"] = weight.to_plain()
    if robust is not None:
        value = robust if isinstance(robust, ValueOrColumn) else robust.weight
        modifiers["robust"] = value.to_plain()
        vague_weight = reader.read_fraction(value, "the vague part's share", allow_bounds=True)
        reader.add_error(
            vague_weight == 1,
            value,
            "`robust` of 1 leaves no informative prior",
            "Specify the vague prior as the prior itself.",
        )
        if not isinstance(robust, ValueOrColumn) and robust.model_fields_set - {"weight", "level"}:
            build_vague = reader.merge_reading(read_component(robust, informative.source))
        if weight is not None:
            reader.add_error(
                (exponent == 0) & (vague_weight > 0),
                weight,
                "a prior of weight 0 leaves nothing to make robust",
                "Remove `robust`, or give a `weight` > 0.",
            )

    def build_prior(rows: Selection, likelihood: L) -> Prior:
        prior = definition.build(rows, likelihood)
        if exponent is not None:
            prior = prior.apply_power(select_rows(exponent, rows))
        if vague_weight is not None and vague_weight.any():
            vague = build_vague(rows, likelihood) if build_vague else None
            prior = prior.add_vague_component(select_rows(vague_weight, rows), vague)
        return prior

    def describe_prior(prior: Prior, metadata: PriorMetadata) -> PriorMetadata:
        if metadata.kind in ("stated", "history"):  # all rows share the prior
            metadata = replace(metadata, parts=prior.take(np.zeros(1, int)).describe_parts())
        return definition.describe(prior, metadata)

    return reader.build_reading(
        replace(definition, build=build_prior, modifiers=modifiers, describe=describe_prior)
    )


def add_point_mass[L](
    continuous: Reading[PriorDefinition[L, Prior]], null_probability: ValueOrColumn | None
) -> Reading[PriorDefinition[L, Prior]]:
    """Puts `null_probability` at no effect, and the rest on the continuous prior."""
    if null_probability is None:
        return continuous
    reader = ColumnReader(continuous.source)
    definition = reader.merge_reading(continuous)
    probability = reader.read_fraction(null_probability, "a null probability", allow_bounds=True)
    reader.exclude_or_reject_rows(
        probability == 1,
        null_probability,
        "a null probability of 1",
        "Give a value < 1: a probability of 1 cannot be updated.",
    )

    def build_prior(rows: Selection, likelihood: L) -> Prior:
        prior = definition.build(rows, likelihood)
        return prior.with_point_mass(select_rows(probability, rows)) if probability.any() else prior

    modifiers = {**definition.modifiers, "null_probability": null_probability.to_plain()}
    return reader.build_reading(replace(definition, build=build_prior, modifiers=modifiers))
