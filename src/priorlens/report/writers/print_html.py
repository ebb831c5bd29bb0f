"""The HTML and CSS from which WeasyPrint makes a page's PDF."""

import re

from markupsafe import Markup
from selectolax.lexbor import LexborNode

from priorlens.report.figures.drawing import Drawing, Label
from priorlens.report.figures.styles import FONT_SIZE, INK
from priorlens.report.figures.svg import render_svg
from priorlens.report.page import Page
from priorlens.report.writers import html

_ZERO_WIDTH_SPACE = "\u200b"
_BLOCK_TAGS = frozenset(
    [
        "article",
        "blockquote",
        "caption",
        "col",
        "colgroup",
        "div",
        "figcaption",
        "figure",
        "h1",
        "h2",
        "h3",
        "h4",
        "header",
        "li",
        "ol",
        "p",
        "section",
        "table",
        "tbody",
        "td",
        "th",
        "thead",
        "tr",
        "ul",
    ]
)
# A table within both limits is kept on one page.
_MAX_UNBROKEN_ROWS = 9
_MAX_UNBROKEN_LENGTH = 900
# WeasyPrint takes quadratic time to break a word. No identifier that a person reads is this long.
_MAX_WORD_LENGTH = 400
_OVERLONG_WORD = re.compile(rf"(?<![^ ])[^ ]{{{_MAX_WORD_LENGTH + 1},}}")
# WeasyPrint sets SVG text one letter at a time, which is slower, unkerned and wrong for scripts
# that join letters. A figure's labels are therefore HTML elements, positioned over its shapes.
_FIGURE_STYLES = f"""
pl-drawing {{ display: block; position: relative; max-width: 100%; margin: 0 auto; text-indent: 0;
  font: {FONT_SIZE}pt/0 priorlens-sans, sans-serif; color: {INK}; white-space: pre }}
pl-drawing > img {{ display: block; width: 100%; margin: 0 }}
pl-left, pl-center, pl-right {{ position: absolute; width: 200mm; text-align: left }}
pl-center {{ margin-left: -100mm; text-align: center }}
pl-right {{ margin-left: -200mm; text-align: right }}
"""


def _render_label(label: Label, drawing: Drawing) -> Markup:
    style = label.style
    declarations = {
        f"left:{label.x / drawing.width:.2%};top:{1 - label.y / drawing.height:.2%}": True,
        "transform:rotate(-90deg)": label.rotated,
        f"color:{style.color}": style.color != INK,
        f"font-size:{style.size}pt": style.size != FONT_SIZE,
        "font-weight:bold": style.bold,
    }
    css = ";".join(declaration for declaration, applies in declarations.items() if applies)
    return Markup('<pl-{0} style="{1}">{2}</pl-{0}>').format(label.alignment, css, label.text)


def _embed_drawing(image: LexborNode, drawing: Drawing) -> None:
    image.attrs["src"] = html.encode_svg_url(render_svg(drawing, include_labels=False))
    labels = "".join(_render_label(label, drawing) for label in drawing.labels)
    markup = f'<pl-drawing style="width:{drawing.width}mm">{image.html}{labels}</pl-drawing>'
    html.replace_element(image, markup)


def _elide_word(match: re.Match[str]) -> str:
    return f"{match[0][:100]}…{match[0][-30:]}"


def _relocate_trailing_space(node: LexborNode, text: str) -> str:
    """Returns `text`, without its trailing space if that can be dropped or moved.

    Where only a text node's trailing space overflows, WeasyPrint sets one word on the line.
    """
    next_sibling = node.next
    if not text.endswith(" ") or not node.parent:
        return text
    if (next_sibling or node.parent).tag in _BLOCK_TAGS:
        return text[:-1]
    first = next_sibling.first_child if next_sibling else None
    if text != " " and first and first.is_text_node:
        first.insert_before(" ")
        return text[:-1]
    return text


def _prepare_line_breaks(body: LexborNode) -> None:
    for element in body.css("wbr"):  # which WeasyPrint ignores
        element.replace_with(_ZERO_WIDTH_SPACE)
    body.merge_text_nodes()
    for node in [node for node in body.traverse(include_text=True) if node.is_text_node]:
        if node.parent and node.parent.tag not in ("style", "pre"):
            text = _OVERLONG_WORD.sub(_elide_word, node.text_content or "")
            node.replace_with(_relocate_trailing_space(node, text))


def build_print_html(page: Page, drawings: html.Drawings) -> str:
    body = html.parse_body(page, static=True)
    _prepare_line_breaks(body)
    for table in body.css("table"):
        if len(table.css("tr")) <= _MAX_UNBROKEN_ROWS and len(table.text()) < _MAX_UNBROKEN_LENGTH:
            html.add_class(table, "unbroken")
    for image, url in html.iterate_figure_images(body, page):
        if url in page.equations:
            html.embed_equation(image, page.equations[url])
        else:
            _embed_drawing(image, drawings[url])
    return html.wrap_body(page, body)


def build_print_css(page: Page) -> str:
    page_size = f"@page {{ size: {page.findings.layout.paper} }}"
    return page_size + _FIGURE_STYLES + html.read_styles(page, "print")
