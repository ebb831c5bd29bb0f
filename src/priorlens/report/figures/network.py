"""The graph of an edge table."""

from typing import TYPE_CHECKING

import networkx
import numpy as np

from priorlens.report.context.outcome import Outcome
from priorlens.report.figures.labels import fit_text, measure_text
from priorlens.report.figures.outcomes import OUTCOME_MARKERS, get_outcome_label
from priorlens.report.figures.panel import Panel
from priorlens.report.figures.styles import (
    LIGHT_GREY,
    WHITE,
    LineStyle,
)
from priorlens.report.figures.ticks import pad_range
from priorlens.results.analyses import Network
from priorlens.results.details import Array

if TYPE_CHECKING:
    from priorlens.report.context.analysis import AnalysisView

_EDGE_DASHES = {
    Outcome.UNADJUSTED: (5, 1.2),
    Outcome.WEAK: (5, 1.2),
    Outcome.PRIOR_ONLY: (2.6, 1.4),
    Outcome.CONTRADICTED: (4, 1.2, 1, 1.2),
    Outcome.DATA_ONLY: (0.8, 1.2),
}
_NODE_OUTLINE = LineStyle(LIGHT_GREY, 0.4)


def _compute_positions(network: Network) -> Array:
    graph = networkx.Graph([edge[:2] for edge in network.edges])
    path_lengths = dict(networkx.shortest_path_length(graph))
    # Without a finite distance between them, the layout overlays disconnected components.
    max_distance = max(max(row.values()) for row in path_lengths.values()) ** 0.6 + 0.5
    distances = {
        source: {node: row[node] ** 0.6 if node in row else max_distance for node in graph}
        for source, row in path_lengths.items()
    }
    layout = networkx.kamada_kawai_layout(graph, distances)
    return np.array([layout[node] for node in range(len(network.nodes))])


def get_graph_height(width: float, analysis: AnalysisView) -> float:
    assert analysis.checks.network is not None
    return min(30 + 3 * len(analysis.checks.network.nodes), 95 if width > 120 else 150)


def draw_graph(panel: Panel, analysis: AnalysisView) -> None:
    network = analysis.checks.network
    assert network is not None
    x, y = _compute_positions(network).T
    edge_outcomes = analysis.outcomes.gather(list(network.edge_rows))
    layers = []
    for outcome, marker in OUTCOME_MARKERS.items():
        if pairs := [
            network.edges[index][:2] for index in (edge_outcomes == outcome.value).arg_true()
        ]:
            style = LineStyle(marker.color, 0.8, _EDGE_DASHES.get(outcome, ()))
            layers.append((get_outcome_label(analysis, outcome), pairs, style))
    panel.top -= 1
    panel.draw_legend([(name, style) for name, _, style in layers], panel.left + 2)
    panel.add_margins(11, 3, 11, 3)
    panel.x_range, panel.y_range = pad_range(x, 0.01), pad_range(y, 0.01)
    for _, pairs, style in layers:
        panel.draw_segments(x[pairs], y[pairs], style)
    for name, node_x, node_y in zip(network.nodes, panel.map_x(x), panel.map_y(y), strict=True):
        label = fit_text(name, 20)
        half_width = measure_text(label) / 2 + 0.5
        box = [node_x - half_width, node_x + half_width], [node_y - 1.4, node_y + 1.4]
        panel.drawing.add_rectangle(*box, WHITE, _NODE_OUTLINE)
        panel.drawing.add_label(node_x, node_y, label)
