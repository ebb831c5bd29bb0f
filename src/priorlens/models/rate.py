"""`rate`: events in some exposure, under a gamma prior."""

import numpy as np

from priorlens.binding.analysis_binding import bind_rows
from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.input_files import InputFiles
from priorlens.binding.prior_binding import PriorBinder
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.binding.table_loader import load_source
from priorlens.core.likelihoods.poisson import Poisson
from priorlens.core.posteriors.continuous import ContinuousStudy
from priorlens.models import Model
from priorlens.models.shared.claims import build_region_claim
from priorlens.models.shared.design_keys import DesignKeys
from priorlens.priors.gamma import RatePrior, read_rate_prior
from priorlens.results.rules import Rules
from priorlens.spec.analysis import TableAnalysis
from priorlens.spec.blocks import DataBlock, spec_field
from priorlens.spec.claims import Region
from priorlens.spec.values import Value

FORMS = (("events", "exposure"),)


class RateData(DataBlock):
    events: Value | None = spec_field("Number of events")
    exposure: Value | None = spec_field("The time, or other exposure, in which they occurred")


class Rate(DesignKeys, TableAnalysis):
    data: RateData = spec_field("What the experiment found", ...)
    prior: RatePrior = spec_field("What was believed before the data", ...)
    claim: Region | None = spec_field("By default there is none")
    alternatives: dict[str, RatePrior] | None = spec_field("Other priors to try, by name")


def _read_poisson(block: RateData, source: SourceTable) -> Reading[Poisson]:
    reader, values = ColumnReader(source), source.match_form(block, FORMS)
    events = reader.read_count(values["events"])
    exposure = reader.read_positive_numbers(values["exposure"], "an exposure")
    fingerprint = {"estimate": events / exposure, "se": np.sqrt(events) / exposure}
    likelihood = Poisson(source.broadcast(events), exposure)
    return reader.build_reading(likelihood, "counts", fingerprint=fingerprint)


def bind_rate(analysis: Rate, inputs: InputFiles, rules: Rules) -> BoundAnalysis:
    claim = build_region_claim(analysis.claim, rules, support=(0, np.inf))
    data = _read_poisson(analysis.data, load_source(analysis.data, inputs))
    binder = PriorBinder(data, inputs, read_rate_prior)
    return bind_rows(
        analysis, claim, binder, ContinuousStudy, analysis.prior, analysis.alternatives
    )


MODEL = Model(Rate, bind_rate)
