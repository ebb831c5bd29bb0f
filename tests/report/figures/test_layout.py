import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import priorlens
from priorlens.report.context.forest import ForestGroup, ForestRow, Interval
from priorlens.report.context.outcome import Outcome
from priorlens.report.document import AUDIT
from priorlens.report.environment import get_environment, read_sources
from priorlens.report.figures.drawing import Circles
from priorlens.report.figures.labels import measure_text
from priorlens.report.figures.layout import paint_figure
from priorlens.report.figures.outcomes import OUTCOME_MARKERS
from priorlens.report.figures.spec import COLUMN_WIDTH, FULL_WIDTH, FigureSpec, PanelSpec
from priorlens.report.figures.styles import INK
from priorlens.report.page import render_page
from support.documents import SPECS

GLYPHS = {
    ("circle", "solid"): "●",
    ("circle", "half"): "◐",
    ("circle", "hollow"): "○",
    ("triangle", "solid"): "▲",
    ("inverted_triangle", "hollow"): "▽",
}


def list_figures(spec):
    findings = priorlens.evaluate(spec).findings
    return list(render_page(AUDIT, findings, get_environment(None)).figures.values())


def get_box(label):
    """Left, bottom, right and top."""
    width = measure_text(label.text, label.style)
    start = -width * {"left": 0, "center": 0.5, "right": 1}[label.alignment]
    if label.rotated:
        return label.x - 0.9, label.y + start, label.x + 0.9, label.y + start + width
    return label.x + start, label.y - 0.9, label.x + start + width, label.y + 0.9


@pytest.mark.parametrize(
    "name", ["worked-examples", "markers", "network", "winners-curse", "trials"]
)
def test_labels_are_whole_and_do_not_overlap(name):
    for spec in list_figures(SPECS / f"{name}.yaml"):
        for width in (spec.width, COLUMN_WIDTH):
            drawing = paint_figure(replace(spec, width=width))
            boxes = [(get_box(label), label.text) for label in drawing.labels]
            for (left, bottom, right, top), text in boxes:
                assert min(left, bottom, width - right, drawing.height - top) > -0.1, text
                assert not re.search("…|nan|inf\\b", text)
            for (a, first), (b, second) in combinations(boxes, 2):
                assert a[0] >= b[2] or b[0] >= a[2] or a[1] >= b[3] or b[1] >= a[3], (first, second)


@pytest.mark.parametrize("width", [FULL_WIDTH, COLUMN_WIDTH])
def test_forest_plots_estimate_at_its_tick(width):
    row = ForestRow(
        "A", Outcome.ESTIMATE, None, Interval(1, 0.3, 9), Interval(2, 1.1, 4), "d", "p", "50%"
    )
    group = ForestGroup(None, "Odds ratio", "log", (1.0,), (row,))
    drawing = paint_figure(FigureSpec((PanelSpec("forest.intervals", ((group,),)),), width))
    [tick] = (label for label in drawing.labels if label.text == "2")
    *_, marker = (shape for shape in drawing.shapes if isinstance(shape, Circles))
    assert marker.centres[0, 0] == pytest.approx(tick.x)


def test_weight_sensitivity_is_clipped_at_smallest_printed_tail():
    analysis = {"name": "A", "model": "effect", "claim": {"above": 0}}
    analysis |= {"data": {"estimate": 8, "se": 1}, "prior": {"mean": 8, "sd": 1}}
    findings = priorlens.evaluate({"analyses": [analysis]}).findings
    [claim] = render_page(AUDIT, findings, get_environment(None)).report.singles
    drawing = paint_figure(FigureSpec((PanelSpec("claim.weight_sensitivity", (claim,)),)))
    [tick] = (label for label in drawing.labels if label.text == "≥99.99%")
    [curve] = (shape for shape in drawing.shapes if shape.stroke and shape.stroke.color == INK)
    assert np.allclose(curve.paths[0][:, 1], tick.y)


def test_markers_match_marks_in_text():
    rules = re.findall(
        r"(\.mark[^{]*)\{[^}]*color: (\S+) \}",
        read_sources(get_environment(None), "styles/base.css"),
    )
    colors = {name.strip(): color for selectors, color in rules for name in selectors.split(",")}
    for outcome, marker in OUTCOME_MARKERS.items():
        assert GLYPHS[marker.shape, marker.fill] == outcome.mark
        assert (
            colors.get(f".mark.{outcome}", colors[".mark"]).replace("inherit", INK) == marker.color
        )


def test_forest_dots_an_unknown_end_to_the_edge():
    row = ForestRow("A", Outcome.BOTH, None, Interval(1, 0), Interval(2, 1, 4), "d", "p", "50%")
    group = ForestGroup(None, "Effect", "linear", (), (row,))
    drawing = paint_figure(FigureSpec((PanelSpec("forest.intervals", ((group,),)),)))
    [dotted] = (shape for shape in drawing.shapes if shape.stroke and shape.stroke.dashes)
    ticks = {label.text: label.x for label in drawing.labels}
    start, end = dotted.paths[0][:, 0]
    assert start == pytest.approx(ticks["1"])
    assert end > ticks["4"]
