"""`screening`: whether a condition is present, given its base rate and a test."""

from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.binding.input_files import InputFiles
from priorlens.binding.table_loader import load_source
from priorlens.models import Model
from priorlens.models.shared.evidence import EvidenceData, read_evidence
from priorlens.models.shared.presence import PresenceAnalysis, bind_presence
from priorlens.results.rules import Rules
from priorlens.spec.blocks import spec_field


class Screening(PresenceAnalysis):
    data: EvidenceData = spec_field("What the test found", ...)


def bind_screening(analysis: Screening, inputs: InputFiles, rules: Rules) -> BoundAnalysis:
    data, assumptions = read_evidence(analysis.data, load_source(analysis.data, inputs))
    return bind_presence(analysis, inputs, data, assumptions)


MODEL = Model(Screening, bind_screening)
