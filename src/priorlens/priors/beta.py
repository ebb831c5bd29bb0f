"""Beta distributions, and the prior of a proportion."""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.input_files import InputFiles
from priorlens.binding.prior_binding import PriorDefinition, PriorFactory
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.core.distributions.beta import Beta
from priorlens.core.distributions.prior import Prior
from priorlens.core.hierarchy import fit_proportion_hierarchy
from priorlens.core.likelihoods.binomial import Binomial
from priorlens.core.numerics.rows import Selection, select_rows
from priorlens.priors import continuous
from priorlens.priors.continuous import IntervalKeys, MixtureComponent
from priorlens.priors.hierarchical import read_hierarchical_prior
from priorlens.spec.blocks import PriorBlock, TableBlock, spec_field
from priorlens.spec.values import (
    DumpEither,
    Node,
    Value,
    ValueOrColumn,
    accept_block_or,
    parse_value,
)

FORMS = (("alpha", "beta"), ("mean", "sd"), ("mean", "size"), ("lower", "upper"))
COUNT_FORMS = (("events", "trials"),)
PARAMETER_KEYS = tuple(dict.fromkeys(key for form in FORMS for key in form))


class BetaKeys(IntervalKeys):
    alpha: Value | None = spec_field("First shape: prior events")
    beta: Value | None = spec_field("Second shape: prior non-events")
    mean: Value | None = spec_field("Mean, with `sd` or `size`")
    sd: Value | None = spec_field("Standard deviation")
    size: Value | None = spec_field("alpha + beta")


class BetaComponent(MixtureComponent, BetaKeys):
    pass


class CountKeys(Node):
    events: Value | None = spec_field("Number of events")
    trials: Value | None = spec_field("Number of trials")


class ProportionHistory(TableBlock, CountKeys):
    pass


class ProportionPrior(PriorBlock, BetaKeys):
    mixture: list[BetaComponent] | None = spec_field("Several weighted components")
    pooled: bool = spec_field("Learn each row's prior from the table's other rows", False)
    history: ProportionHistory | None = spec_field(
        "Learn the prior from a table of earlier studies"
    )
    robust: (
        Annotated[
            BetaComponent | ValueOrColumn,
            accept_block_or(BetaComponent, parse_value, Value),
            DumpEither,
        ]
        | None
    ) = spec_field("The mixture weight of Beta(1, 1), or another component with its weight")
    rows: dict[str, ProportionPrior] | None = spec_field(
        "A prior for each of some rows, by id or label"
    )
    if_missing: ProportionPrior | None = spec_field(
        "The prior for rows that have none, used as stated"
    )


def read_beta(block: BetaKeys, source: SourceTable) -> Reading[Callable[[Selection], Beta]]:
    """The value maps rows of `source` to their distribution."""
    reader, values = ColumnReader(source), source.match_form(block, FORMS)
    if "alpha" in values:
        shapes = (reader.read_positive_numbers(value, "a beta shape") for value in values.values())
        return reader.build_reading(Beta(*shapes).take)
    if "lower" in values:
        lower, upper = (
            reader.read_fraction(value, "an interval's end") for value in values.values()
        )
        reader.check_interval(values["lower"], lower, upper)
        return reader.build_reading(
            lambda rows: Beta.from_interval(
                select_rows(lower, rows), select_rows(upper, rows), block.level
            )
        )
    mean = reader.read_fraction(values["mean"], "a mean")
    if "size" in values:
        size = reader.read_positive_numbers(values["size"], "a size")
    else:
        size = mean * (1 - mean) / reader.read_positive_numbers(values["sd"], "an SD") ** 2 - 1
        reader.add_error(
            (size <= 0) & (mean > 0) & (mean < 1),
            values["sd"],
            "no beta distribution has this mean and so large an SD",
            "Keep `sd` below √(mean × (1 − mean)), or give `size`.",
        )
    fingerprint = {} if block.mean is None else {"estimate": mean}
    return reader.build_reading(Beta.from_size(mean, size).take, fingerprint=fingerprint)


def read_binomial(block: CountKeys, source: SourceTable) -> Reading[Binomial]:
    reader, values = ColumnReader(source), source.match_form(block, COUNT_FORMS)
    events, trials = reader.read_binomial_counts(values["events"], values["trials"])
    fingerprint = {
        "estimate": events / trials,
        "se": np.sqrt(events * (trials - events) / trials**3),
    }
    likelihood = Binomial(source.broadcast(events), trials)
    return reader.build_reading(likelihood, "counts", fingerprint=fingerprint)


def _read_component(block: BetaKeys, source: SourceTable) -> Reading[PriorFactory[Binomial, Prior]]:
    reading = read_beta(block, source)
    return reading.with_value(lambda rows, _: Prior.from_family(reading.value(rows)))


def read_proportion_prior(
    block: ProportionPrior, source: SourceTable, inputs: InputFiles
) -> Reading[PriorDefinition[Binomial, Prior]]:
    def fit_prior(data: Binomial, history: Binomial | None) -> Prior:
        studies = history or data
        interior_count = np.sum((studies.observation > 0) & (studies.observation < studies.trials))
        if interior_count < (1 if history else 2):
            raise block.location.make_error(
                "a learned prior is improper unless another study has both events and non-events",
                "Add such a study, or specify a beta prior.",
            )
        return fit_proportion_hierarchy(data, history)

    continuous.check_single_definition(block, PARAMETER_KEYS)
    if block.pooled or block.history:
        informative = read_hierarchical_prior(
            block, block.history, source, inputs, read_binomial, fit_prior
        )
    elif block.mixture is not None:
        informative = continuous.define_prior(
            continuous.read_mixture(block.mixture, block.location, source, _read_component)
        )
    else:
        informative = continuous.define_prior(_read_component(block, source))
    return continuous.adjust_prior(informative, block.weight, block.robust, _read_component)
