"""Base of the present-or-absent models: a probability as the prior, and a state as the claim."""

from collections.abc import Mapping

from priorlens.binding.analysis_binding import bind_rows
from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.binding.input_files import InputFiles
from priorlens.binding.prior_binding import PriorBinder
from priorlens.binding.reading import Reading
from priorlens.core.likelihoods.evidence import Evidence
from priorlens.core.posteriors.binary import BinaryStudy
from priorlens.models.shared.claims import build_state_claim
from priorlens.priors.probability import ProbabilityPrior, read_probability_prior
from priorlens.results.alternative import Alternative
from priorlens.spec.analysis import TableAnalysis
from priorlens.spec.blocks import spec_field
from priorlens.spec.claims import StateClaim


class PresenceAnalysis(TableAnalysis):
    prior: ProbabilityPrior = spec_field("What was believed before the data", ...)
    claim: StateClaim | None = spec_field("By default: present")
    alternatives: dict[str, ProbabilityPrior] | None = spec_field("Other priors to try, by name")


def bind_presence(
    analysis: PresenceAnalysis,
    inputs: InputFiles,
    data: Reading[Evidence],
    assumptions: Mapping[Alternative, Evidence],
    directed: bool = True,
    id_separator: str = ":",
) -> BoundAnalysis:
    return bind_rows(
        analysis,
        build_state_claim(analysis.claim),
        PriorBinder(data, inputs, read_probability_prior, directed),
        BinaryStudy.from_evidence,
        analysis.prior,
        analysis.alternatives,
        assumptions,
        id_separator,
        may_be_truncated=data.method == "correlation",
    )
