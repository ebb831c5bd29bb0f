"""`proportion`: events out of trials, under a beta prior."""

from functools import partial

from priorlens.binding.analysis_binding import bind_rows
from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.binding.input_files import InputFiles
from priorlens.binding.prior_binding import PriorBinder
from priorlens.binding.table_loader import load_source
from priorlens.core.posteriors.continuous import ContinuousStudy
from priorlens.models import Model
from priorlens.models.shared.claims import build_region_claim
from priorlens.models.shared.design_keys import DesignKeys
from priorlens.priors.beta import CountKeys, ProportionPrior, read_binomial, read_proportion_prior
from priorlens.results.rules import Rules
from priorlens.spec.analysis import TableAnalysis
from priorlens.spec.blocks import DataBlock, spec_field
from priorlens.spec.claims import Region


class ProportionData(DataBlock, CountKeys):
    pass


class Proportion(DesignKeys, TableAnalysis):
    data: ProportionData = spec_field("What the experiment found", ...)
    prior: ProportionPrior = spec_field("What was believed before the data", ...)
    claim: Region | None = spec_field("By default there is none")
    alternatives: dict[str, ProportionPrior] | None = spec_field("Other priors to try, by name")


def bind_proportion(analysis: Proportion, inputs: InputFiles, rules: Rules) -> BoundAnalysis:
    claim = build_region_claim(analysis.claim, rules, support=(0, 1))
    data = read_binomial(analysis.data, load_source(analysis.data, inputs))
    binder = PriorBinder(data, inputs, partial(read_proportion_prior, inputs=inputs))
    return bind_rows(
        analysis, claim, binder, ContinuousStudy, analysis.prior, analysis.alternatives
    )


MODEL = Model(Proportion, bind_proportion)
