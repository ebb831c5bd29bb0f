"""The prior of a present-or-absent model: a probability of presence."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.prior_binding import PriorDefinition
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.core.distributions.odds import Odds
from priorlens.core.likelihoods.evidence import Evidence
from priorlens.core.numerics.rows import select_rows, to_scalar
from priorlens.results.inputs import PriorMetadata
from priorlens.spec.blocks import PriorBlock, spec_field
from priorlens.spec.values import Value


class ProbabilityPrior(PriorBlock):
    probability: Value | None = spec_field("The probability of presence before the data")
    rows: dict[str, ProbabilityPrior] | None = spec_field(
        "A prior for each of some rows, by id or label"
    )
    if_missing: ProbabilityPrior | None = spec_field(
        "The prior for rows that have none, used as stated"
    )


def read_probability_prior(
    block: ProbabilityPrior, source: SourceTable
) -> Reading[PriorDefinition[Evidence, Odds]]:
    reader = ColumnReader(source)
    adapter = source.adapter if source.adapter and "probability" in source.adapter.keys else None
    values = source.match_form(block, [("probability",)], adapter.keys if adapter else None)
    value, divisor = values["probability"], 1.0
    # Scores that are all <= 1 have been rescaled already.
    if adapter and source.find_column(value) is not None and np.any(reader.read_numbers(value) > 1):
        divisor = adapter.score_divisor
    log_odds = logit(reader.read_fraction(value, "a prior probability", divisor=divisor))
    modifiers = {}
    if block.weight is not None:
        log_odds = log_odds * reader.read_fraction(
            block.weight, "a prior's weight", allow_bounds=True
        )
        modifiers["weight"] = block.weight.to_plain()

    def describe_prior(prior: Odds, metadata: PriorMetadata) -> PriorMetadata:
        if metadata.kind != "stated":
            return metadata
        return replace(metadata, probability=to_scalar(expit(prior.present)))

    definition = PriorDefinition[Evidence, Odds](
        lambda rows, _: Odds(select_rows(log_odds, rows)),
        modifiers=modifiers,
        describe=describe_prior,
    )
    return reader.build_reading(definition, adapter_name=adapter.name if adapter else None)
