"""Word, LaTeX and Markdown, from the same HTML as every other format."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from markupsafe import Markup
from selectolax.lexbor import LexborNode

from priorlens.errors import SourceLocation
from priorlens.report.figures.drawing import Drawing
from priorlens.report.page import Page, get_build_time
from priorlens.report.writers import html, latex, word


class _Target(NamedTuple):
    suffix: str
    figure_suffix: str
    arguments: tuple[str, ...]


_H1_AS_TITLE = "--shift-heading-level-by=-1"
_TARGETS = {
    "docx": _Target(".docx", ".png", ("--to=docx", _H1_AS_TITLE, "--reference-doc=reference.docx")),
    "latex": _Target(".tex", ".pdf", ("--to=latex", _H1_AS_TITLE, "--template=page.tex")),
    "md": _Target(".md", ".svg", ("--to=gfm+tex_math_dollars", "--wrap=none")),
}
_FILTER_PATH = Path(__file__).with_suffix(".lua")
# pandoc would write these as raw HTML, or as needless wrappers.
_WRAPPERS = (
    'div, header, section, article, wbr, a[href^="#"], span:not([data-field], [data-bookmark])'
)
_MAX_WORD_IMAGE_WIDTH = 164.0  # mm
_MAX_MESSAGE_LENGTH = 300


def _replace_equation(image: LexborNode, tex: str, format_name: str) -> None:
    """By its TeX source, followed by its number."""
    container = image.parent if image.parent and image.parent.css_matches(".equation") else image
    tex = tex.replace(r"\dfrac", r"\frac")
    if number := container.text().strip():
        tex += rf" \qquad {number}"
    tex = word.adapt_tex(tex) if format_name == "docx" else tex
    html.replace_element(container, f'<p><script type="math/tex; mode=display">{tex}</script></p>')


def _link_figure(image: LexborNode, path: str, drawing: Drawing, format_name: str) -> None:
    for name in image.attributes.keys() - {"alt"}:
        del image.attrs[name]
    image.attrs["src"] = path
    if format_name == "docx":
        image.attrs["width"] = f"{min(drawing.width, _MAX_WORD_IMAGE_WIDTH):.0f}mm"


def _replace_figures_with_paragraphs(body: LexborNode, format_name: str) -> None:
    """Markdown has no figures, and pandoc 2 replaces a Word figure's alt text with its caption."""
    paragraph = Markup(
        '<div custom-style="{}"><p>{}</p></div>' if format_name == "docx" else "<p>{1}"
    )
    for figure in body.css("figure"):
        caption = figure.css_first("figcaption")
        caption_markup = Markup(caption.inner_html if caption else "")
        if caption:
            caption.decompose()
        markup = paragraph.format("Captioned Figure", Markup(figure.inner_html))
        html.replace_element(figure, markup + paragraph.format("Image Caption", caption_markup))


def _inline_cell_styles(body: LexborNode) -> None:
    """pandoc ignores CSS, and a bold cell means that a criterion is met."""
    for cell in body.css("td.number, th.number"):
        cell.attrs["align"] = "right"
    for cell in body.css("td.emphasis"):
        cell.inner_html = f"<b>{cell.inner_html}</b>"


def _simplify_body(page: Page, format_name: str, drawings: html.Drawings) -> LexborNode:
    body = html.parse_body(page, static=True)
    body.strip_tags(["nav"])
    for image, url in html.iterate_figure_images(body, page):
        if url in page.equations:
            _replace_equation(image, page.equations[url], format_name)
        else:
            path = html.get_figure_path(url, _TARGETS[format_name].figure_suffix)
            _link_figure(image, path, drawings[url], format_name)
    _inline_cell_styles(body)
    if format_name == "docx":
        word.insert_number_fields(body)
    for element in reversed(body.css(_WRAPPERS)):
        element.unwrap(delete_empty=True)
    if format_name != "latex":
        _replace_figures_with_paragraphs(body, format_name)
    return body


def _run_pandoc(markup: str, arguments: tuple[str, ...], files: Mapping[str, bytes]) -> bytes:
    """`files` are written to pandoc's working directory."""
    command = [
        "pandoc",
        "--from=html-auto_identifiers",
        f"--lua-filter={_FILTER_PATH}",
        "--output=-",
    ]
    with tempfile.TemporaryDirectory(prefix="priorlens-") as directory:
        for name, content in files.items():
            (path := Path(directory, name)).parent.mkdir(exist_ok=True)
            path.write_bytes(content)
        process = subprocess.run(
            [*command, *arguments],
            input=markup.encode(),
            capture_output=True,
            cwd=directory,
            env=os.environ | {"SOURCE_DATE_EPOCH": str(int(get_build_time().timestamp()))},
            check=False,
        )
    if process.returncode:
        reason = process.stderr.decode(errors="replace").strip()[:_MAX_MESSAGE_LENGTH]
        raise SourceLocation().make_error(f"pandoc failed: {reason}", "Use pandoc 2.17 or later.")
    return process.stdout


def convert_page(
    page: Page,
    format_name: str,
    drawings: html.Drawings,
    export_drawing: Callable[[Drawing, Literal["png"]], bytes],
) -> tuple[str, bytes]:
    """Returns the file's name and content."""
    target, body = _TARGETS[format_name], _simplify_body(page, format_name, drawings)
    files = {}
    if format_name == "latex":
        files["page.tex"] = latex.build_latex_template(page, body.text())
    elif format_name == "docx":
        files["reference.docx"] = word.build_reference_document(page)
        for url, drawing in drawings.items():
            files[html.get_figure_path(url, target.figure_suffix)] = export_drawing(drawing, "png")
    return page.name + target.suffix, _run_pandoc(body.inner_html or "", target.arguments, files)
