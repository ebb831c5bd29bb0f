"""Renders a Drawing as a PDF or PNG file, and an equation as SVG, with matplotlib."""

import io
import re
import warnings
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any, Literal, NamedTuple
from xml.etree.ElementTree import SubElement, tostring

import matplotlib
import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from priorlens.report.figures.drawing import Circles, Drawing, Polylines
from priorlens.report.figures.fonts import CENTRE_TO_BASELINE
from priorlens.report.figures.styles import INK, MM_PER_POINT
from priorlens.report.figures.svg import create_svg_root

type ImageFormat = Literal["pdf", "png"]

_MM_PER_INCH = 25.4
_EQUATION_FONT_SIZE = 10.5
_PATH_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}
_MISSING_GLYPH_WARNING = re.compile(r"Glyph (\d+) ")
_EMPTY_METADATA = {
    "pdf": dict.fromkeys(("CreationDate", "Creator", "Producer")),
    "png": {"Software": None},
}


class Equation(NamedTuple):
    svg: bytes
    width: float  # mm
    height: float


def _use_settings(settings: dict[str, Any]) -> AbstractContextManager[None]:
    """Isolates these figures from the user's rcParams, in both directions."""
    return matplotlib.style.context(["default", settings])


def _create_patch(shape: Polylines | Circles) -> PathPatch:
    if isinstance(shape, Circles):
        paths = [Path.circle(centre, shape.radius) for centre in shape.centres]
    elif shape.fill:
        paths = [Path([*path, path[0]], closed=True) for path in shape.paths if len(path)]
    else:
        paths = [Path(path) for path in shape.paths]
    patch = PathPatch(Path.make_compound_path(*paths), facecolor=shape.fill or "none", linewidth=0)
    if stroke := shape.stroke:
        patch.set(
            edgecolor=stroke.color,
            linewidth=stroke.width,
            linestyle=(0, stroke.dashes) if stroke.dashes else "solid",
            capstyle="round" if stroke.rounded else "butt",
            joinstyle="miter" if shape.fill else "round",
        )
    return patch


def _create_figure(drawing: Drawing) -> Figure:
    figure = Figure((drawing.width / _MM_PER_INCH, drawing.height / _MM_PER_INCH))
    transform = Affine2D().scale(1 / _MM_PER_INCH) + figure.dpi_scale_trans
    for shape in (*drawing.backgrounds, *drawing.shapes):
        figure.add_artist(_create_patch(shape)).set_transform(transform)
    for label in drawing.labels:
        offset = CENTRE_TO_BASELINE * label.style.size * MM_PER_POINT
        figure.text(
            label.x + offset * label.rotated,
            label.y - offset * (not label.rotated),
            label.text,
            transform=transform,
            horizontalalignment=label.alignment,
            rotation=90 * label.rotated,
            rotation_mode="anchor",
            color=label.style.color,
            fontsize=label.style.size,
            fontweight="bold" if label.style.bold else "normal",
            parse_math=False,
        )
    return figure


def _save_figure(
    drawing: Drawing, image_format: ImageFormat, fallback_families: list[str]
) -> tuple[bytes, set[str]]:
    settings = {
        "font.family": ["DejaVu Sans", *fallback_families],
        "pdf.fonttype": 3 if fallback_families else 42,  # type 42 cannot embed CFF outlines
        "lines.scale_dashes": False,
    }
    output = io.BytesIO()
    with _use_settings(settings), warnings.catch_warnings(record=True, action="always") as caught:
        _create_figure(drawing).savefig(
            output, format=image_format, dpi=300, metadata=_EMPTY_METADATA[image_format]
        )
    matches = (_MISSING_GLYPH_WARNING.match(str(warning.message)) for warning in caught)
    return output.getvalue(), {chr(int(match[1])) for match in matches if match}


def _find_font_families(characters: set[str]) -> list[str]:
    """Installed families that together cover as many of `characters` as possible."""
    families, uncovered = [], set(map(ord, characters))
    for font in sorted(fontManager.ttflist, key=lambda font: (font.weight != 400, font.name)):
        if uncovered and "Last Resort" not in font.name and font.style == "normal":
            if covered := uncovered & get_font(font.fname).get_charmap().keys():
                families.append(font.name)
            uncovered -= covered
    return families


def export_drawing(drawing: Drawing, image_format: ImageFormat) -> tuple[bytes, set[str]]:
    """Returns the file's content, and its characters that no installed font has."""
    content, missing_glyphs = _save_figure(drawing, image_format, [])
    if missing_glyphs and (families := _find_font_families(missing_glyphs)):
        return _save_figure(drawing, image_format, families)
    return content, missing_glyphs


@lru_cache(128)
def render_equation(tex: str) -> Equation:
    """`tex` as glyph outlines, cropped to their bounding box."""
    with _use_settings({}):
        font = FontProperties(math_fontfamily="stix")
        outline = TextPath((0, 0), f"${tex}$", _EQUATION_FONT_SIZE, font)
        outline_points = np.asarray(outline.vertices)[outline.codes != Path.CLOSEPOLY]
    (left, bottom), (right, top) = outline_points.min(0) - 1, outline_points.max(0) + 1
    transform = Affine2D().translate(-left, -top).scale(1, -1)
    commands = (
        "Z" if code == Path.CLOSEPOLY else _PATH_COMMANDS[code] + " ".join(f"{v:.2f}" for v in xy)
        for xy, code in outline.iter_segments(transform, simplify=False)
    )
    root = create_svg_root(right - left, top - bottom)
    SubElement(root, "path", d="".join(commands), fill=INK)
    return Equation(tostring(root), (right - left) * MM_PER_POINT, (top - bottom) * MM_PER_POINT)
