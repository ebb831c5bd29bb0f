"""Renders a Drawing as SVG, with its text as text."""

from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from priorlens.report.figures.drawing import Circles, Drawing, Label, Polylines
from priorlens.report.figures.fonts import CENTRE_TO_BASELINE
from priorlens.report.figures.styles import FONT_SIZE, INK, MM_PER_POINT, LineStyle
from priorlens.results.details import Array

_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
# Labels are measured in DejaVu Sans. The fallbacks are no wider, so they fit too.
_FONT_FAMILY = "'DejaVu Sans', 'Helvetica Neue', Arial, sans-serif"


def create_svg_root(width: float, height: float) -> Element:
    """`width` and `height` are in points, which are also the user units."""
    return Element(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        width=f"{width:.2f}pt",
        height=f"{height:.2f}pt",
        viewBox=f"0 0 {width:.2f} {height:.2f}",
    )


def _convert_points(points: Array, height: float) -> list[float]:
    """Flattened SVG coordinates: in points, with y downwards."""
    return ((points * [1, -1] + [0, height]) / MM_PER_POINT).round(2).ravel().tolist()


def _get_paint_attributes(stroke: LineStyle | None, fill: str | None) -> dict[str, str]:
    attributes = {"fill": fill or "none"}
    if stroke:
        attributes |= {"stroke": stroke.color, "stroke-width": f"{stroke.width:g}"}
        if stroke.dashes:
            attributes["stroke-dasharray"] = " ".join(f"{dash:g}" for dash in stroke.dashes)
        if stroke.rounded:
            attributes["stroke-linecap"] = "round"
        if not fill:
            attributes["stroke-linejoin"] = "round"
    return attributes


def _add_shape(root: Element, shape: Polylines | Circles, height: float) -> None:
    paint = _get_paint_attributes(shape.stroke, shape.fill)
    if isinstance(shape, Circles):
        group, radius = SubElement(root, "g", paint), f"{shape.radius / MM_PER_POINT:.2f}"
        coordinates = _convert_points(shape.centres, height)
        for x, y in zip(coordinates[::2], coordinates[1::2], strict=True):
            SubElement(group, "circle", cx=f"{x:g}", cy=f"{y:g}", r=radius)
    elif paths := [path for path in shape.paths if len(path)]:
        closing = "Z" if shape.fill else ""
        path_format = "".join("M%g %g" + "L%g %g" * (len(path) - 1) + closing for path in paths)
        coordinates = _convert_points(np.concatenate(paths), height)
        SubElement(root, "path", paint, d=path_format % tuple(coordinates))


def _add_label(group: Element, label: Label, height: float) -> None:
    x, y, style = label.x / MM_PER_POINT, (height - label.y) / MM_PER_POINT, label.style
    attributes = {
        "x": f"{x:.2f}",
        "y": f"{y + CENTRE_TO_BASELINE * style.size:.2f}",
        "text-anchor": _ANCHORS[label.alignment],
        "transform": f"rotate(-90 {x:.2f} {y:.2f})" if label.rotated else "",
        "fill": style.color if style.color != INK else "",
        "font-size": f"{style.size:g}" if style.size != FONT_SIZE else "",
        "font-weight": "bold" if style.bold else "",
    }
    element = SubElement(group, "text", {key: value for key, value in attributes.items() if value})
    element.text = label.text


def render_svg(drawing: Drawing, include_labels: bool = True) -> bytes:
    root = create_svg_root(drawing.width / MM_PER_POINT, drawing.height / MM_PER_POINT)
    for shape in (*drawing.backgrounds, *drawing.shapes):
        _add_shape(root, shape, drawing.height)
    if include_labels:
        font = {"font-family": _FONT_FAMILY, "font-size": f"{FONT_SIZE:g}", "fill": INK}
        group = SubElement(root, "g", font)
        for label in drawing.labels:
            _add_label(group, label, drawing.height)
    return tostring(root, encoding="utf-8", xml_declaration=True)
