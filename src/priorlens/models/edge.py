"""`edge`: whether two nodes of a network are linked."""

from dataclasses import replace

from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.binding.input_files import InputFiles
from priorlens.binding.table_loader import load_source
from priorlens.models import Model
from priorlens.models.shared.evidence import EvidenceData, read_evidence
from priorlens.models.shared.presence import PresenceAnalysis, bind_presence
from priorlens.results.rules import Rules
from priorlens.spec.blocks import spec_field


class Edge(PresenceAnalysis):
    data: EvidenceData = spec_field("What the experiment found", ...)
    directed: bool = spec_field("Whether A - B differs from B - A", False)


def bind_edge(analysis: Edge, inputs: InputFiles, rules: Rules) -> BoundAnalysis:
    directed = analysis.directed or analysis.data.directed
    source = load_source(analysis.data, inputs, id_width=2)
    data, assumptions = read_evidence(analysis.data, source)
    bound = bind_presence(analysis, inputs, data, assumptions, directed, " - ")
    pairs = source.ids if source.ids is not None and source.ids.width == 2 else None
    return replace(bound, pairs=pairs, directed=directed)


MODEL = Model(Edge, bind_edge)
