"""The prior of a rate: a gamma distribution, or a mixture of them."""

from typing import Annotated

from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.prior_binding import PriorDefinition, PriorFactory
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.core.distributions.gamma import Gamma
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.poisson import Poisson
from priorlens.core.numerics.rows import select_rows
from priorlens.priors import continuous
from priorlens.priors.continuous import IntervalKeys, MixtureComponent
from priorlens.spec.blocks import PriorBlock, spec_field
from priorlens.spec.values import DumpEither, Value, ValueOrColumn, accept_block_or, parse_value

FORMS = (("shape", "rate"), ("mean", "sd"), ("lower", "upper"))


class GammaKeys(IntervalKeys):
    shape: Value | None = spec_field("Prior events")
    rate: Value | None = spec_field("Prior exposure")
    mean: Value | None = spec_field("Mean, with `sd`")
    sd: Value | None = spec_field("Standard deviation")


class GammaComponent(MixtureComponent, GammaKeys):
    pass


class RatePrior(PriorBlock, GammaKeys):
    mixture: list[GammaComponent] | None = spec_field("Several weighted components")
    robust: (
        Annotated[
            GammaComponent | ValueOrColumn,
            accept_block_or(GammaComponent, parse_value, Value),
            DumpEither,
        ]
        | None
    ) = spec_field("The mixture weight of a vague component, or that component with its weight")
    rows: dict[str, RatePrior] | None = spec_field("A prior for each of some rows, by id or label")
    if_missing: RatePrior | None = spec_field("The prior for rows that have none, used as stated")


def _read_component(block: GammaKeys, source: SourceTable) -> Reading[PriorFactory[Poisson, Prior]]:
    reader, values = ColumnReader(source), source.match_form(block, FORMS)
    parameters = {
        key: reader.read_positive_numbers(value, f"a gamma prior's {key}")
        for key, value in values.items()
    }
    if "lower" in parameters:
        lower, upper = parameters.values()
        reader.check_interval(values["lower"], lower, upper)
        return reader.build_reading(
            lambda rows, _: Prior.from_family(
                Gamma.from_interval(select_rows(lower, rows), select_rows(upper, rows), block.level)
            )
        )
    if "shape" in parameters:
        gamma = Gamma(*parameters.values())
    else:
        mean, sd = parameters.values()
        gamma = Gamma((mean / sd) ** 2, mean / sd**2)
    return reader.build_reading(
        lambda rows, _: Prior.from_family(gamma.take(rows)),
        fingerprint={"estimate": gamma.shape / gamma.rate},
    )


def read_rate_prior(
    block: RatePrior, source: SourceTable
) -> Reading[PriorDefinition[Poisson, Prior]]:
    continuous.check_single_definition(block, (key for form in FORMS for key in form))
    if block.mixture is None:
        informative = _read_component(block, source)
    else:
        informative = continuous.read_mixture(
            block.mixture, block.location, source, _read_component
        )
    return continuous.adjust_prior(
        continuous.define_prior(informative), block.weight, block.robust, _read_component
    )
