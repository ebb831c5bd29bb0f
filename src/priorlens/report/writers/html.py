"""The HTML that a browser opens, and the parts of it that the other formats share."""

import base64
from collections.abc import Iterator, Mapping
from dataclasses import replace

from markupsafe import Markup
from selectolax.lexbor import LexborHTMLParser, LexborNode

from priorlens.errors import SourceLocation
from priorlens.report.environment import read_sources
from priorlens.report.figures.drawing import Drawing
from priorlens.report.figures.layout import paint_figure
from priorlens.report.figures.spec import COLUMN_WIDTH
from priorlens.report.figures.svg import render_svg
from priorlens.report.page import Page
from priorlens.report.writers.explorer_data import build_explorer_data

PIXELS_PER_MM = 96 / 25.4
_FIGURE_SCHEME = "figure:"
_SCREEN_ONLY = "form, button, .screen-only, nav:has(.back)"
_EXPLORER_LINKS = 'a[href^="#rows"]'
_SCRIPT_NAMES = ("numbers", "rows", "row_figure", "controls", "row_view", "explorer")
_MAX_PHONE_COLUMNS = {"prose": 2, "other": 5}
_PHONE_MEDIA_QUERY = "screen and (max-width: 36rem)"

type Drawings = Mapping[str, Drawing]  # by the URL that the page gave the figure


def parse_body(page: Page, static: bool = False) -> LexborNode:
    """The page's body element. If `static`, without the controls that need a browser."""
    body = LexborHTMLParser(f"<!DOCTYPE html><body>{page.body}").body
    assert body is not None
    if static:
        for element in reversed(body.css(_SCREEN_ONLY)):  # descendants first
            element.decompose()
        for link in body.css(_EXPLORER_LINKS):
            link.unwrap(delete_empty=True)
    return body


def add_class(element: LexborNode, name: str) -> None:
    element.attrs["class"] = f"{element.attrs.sget('class')} {name}".lstrip()


def replace_element(element: LexborNode, markup: str) -> None:
    """Replaces `element` with the nodes that `markup` parses to."""
    fragment = LexborHTMLParser(f"<!DOCTYPE html><body>{markup}").body
    assert fragment is not None
    for node in fragment.iter(include_text=True):
        element.insert_before(node)
    element.decompose()


def iterate_figure_images(body: LexborNode, page: Page) -> Iterator[tuple[LexborNode, str]]:
    """Each img element that shows a figure or an equation, with its URL."""
    for image in body.css(f'img[src^="{_FIGURE_SCHEME}"]'):
        url = image.attrs.sget("src")
        if url not in page.figures and url not in page.equations:
            raise SourceLocation(page.document.template).make_error(
                "an img element has a src that names no figure",
                "Use the `url` of the object that page.figure() returns.",
                url,
            )
        yield image, url


def get_figure_path(url: str, suffix: str) -> str:
    """Relative to the output directory."""
    return f"figures/{url.removeprefix(_FIGURE_SCHEME)}{suffix}"


def encode_svg_url(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def set_image_source(image: LexborNode, svg: bytes, width: float, height: float) -> None:
    """`width` and `height` are in millimetres."""
    add_class(image, "generated")
    image.attrs["src"] = encode_svg_url(svg)
    image.attrs["width"] = f"{width * PIXELS_PER_MM:.0f}"
    image.attrs["height"] = f"{height * PIXELS_PER_MM:.0f}"


def embed_equation(image: LexborNode, tex: str) -> None:
    from priorlens.report.figures.export import render_equation

    set_image_source(image, *render_equation(tex))


def read_styles(page: Page, medium: str) -> str:
    names = (f"styles/{name}.css" for name in ("base", medium, "custom"))
    return read_sources(page.environment, *names)


def wrap_body(
    page: Page, body: LexborNode, style: str = "", data: str = "", script: str = ""
) -> str:
    """The complete HTML document."""
    return page.environment.get_template("documents/page.html.j2").render(
        page=page,
        findings=page.findings,
        date=page.date,
        body=Markup(body.inner_html),
        style=Markup(style),
        data=Markup(data),
        script=Markup(script),
    )


def _add_phone_variant(image: LexborNode, drawing: Drawing) -> None:
    """Scaled down to a phone, a wide figure is illegible. `drawing` is its narrow layout."""
    picture = Markup('<picture><source media="{}" srcset="{}" width="{:.0f}" height="{:.0f}">{}')
    markup = picture.format(
        _PHONE_MEDIA_QUERY,
        encode_svg_url(render_svg(drawing)),
        drawing.width * PIXELS_PER_MM,
        drawing.height * PIXELS_PER_MM,
        Markup(image.html),
    )
    replace_element(image, markup)


def _get_column_headings(table: LexborNode) -> list[str]:
    """Each heading is joined to any that spans it from a row above."""
    rows = [
        [" ".join(cell.text().split()) for cell in row.css("th") for _ in range(_get_colspan(cell))]
        for row in table.css("thead > tr")
    ]
    return [", ".join(filter(None, column)) for column in zip(*rows, strict=False)]


def _get_colspan(cell: LexborNode) -> int:
    return int(cell.attrs.sget("colspan") or 1)


def _mark_wide_tables(body: LexborNode) -> None:
    """On a phone, screen.css shows each as a list, with a heading before every value."""
    for table in body.css(".scroll > table"):
        headings = _get_column_headings(table)
        kind = "prose" if "prose" in table.attrs.sget("class").split() else "other"
        if len(headings) > _MAX_PHONE_COLUMNS[kind]:
            add_class(table, "stacked")
            for row in table.css("tbody > tr"):
                for cell, heading in zip(row.css("th, td")[1:], headings[1:], strict=False):
                    if heading:
                        cell.attrs["data-label"] = heading


def build_html(page: Page, drawings: Drawings) -> bytes:
    """One self-contained file."""
    body = parse_body(page)
    _mark_wide_tables(body)
    for image, url in iterate_figure_images(body, page):
        if url in page.equations:
            embed_equation(image, page.equations[url])
            continue
        drawing, spec = drawings[url], page.figures[url]
        set_image_source(image, render_svg(drawing), drawing.width, drawing.height)
        if spec.width > COLUMN_WIDTH:
            _add_phone_variant(image, paint_figure(replace(spec, width=COLUMN_WIDTH)))
    style = read_styles(page, "screen")
    if not page.document.is_interactive:
        return wrap_body(page, body, style).encode()
    script = read_sources(page.environment, *(f"scripts/{name}.js" for name in _SCRIPT_NAMES))
    return wrap_body(page, body, style, build_explorer_data(page.report), script).encode()
