"""HTML to PDF, through WeasyPrint's public interface. Only the PDF worker imports this module."""

import logging
from functools import cache
from typing import override

import weasyprint
from weasyprint.text.fonts import FontConfiguration
from weasyprint.urls import URLFetcher

from priorlens.report.figures.fonts import get_font_path

# Private family names, so that an installed font of the same name cannot replace these.
_FONT_FACES = {
    "STIXGeneral": "font-family: priorlens-text",
    "STIXGeneralBol": "font-family: priorlens-text; font-weight: bold",
    "STIXGeneralItalic": "font-family: priorlens-text; font-style: italic",
    "STIXGeneralBolIta": "font-family: priorlens-text; font-weight: bold; font-style: italic",
    "DejaVuSans": "font-family: priorlens-sans",
    "DejaVuSans-Bold": "font-family: priorlens-sans; font-weight: bold",
}
_MAX_MESSAGE_LENGTH = 300
# Embedding a font has a one-off cost for each highest glyph id, so these have the usual ones.
_SAMPLE_HTML = "<p>fi − ’ <b>fi</b> <i>y</i></p><div>fi − ●▲○◐</div>"
_SAMPLE_CSS = "p { font-family: priorlens-text; width: 2em } div { font-family: priorlens-sans }"


class RenderLog(logging.Handler):
    """WeasyPrint reports an image that it cannot load, or a missing glyph, only by logging."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.errors: list[str] = []
        self.missing_glyphs: set[str] = set()

    @override
    def emit(self, record: logging.LogRecord) -> None:
        if str(record.msg).startswith(".notdef") and isinstance(record.args, tuple):
            self.missing_glyphs.add(str(record.args[0]))
        elif record.levelno >= logging.ERROR:
            self.errors.append(record.getMessage()[:_MAX_MESSAGE_LENGTH])


@cache
def _load_fonts() -> FontConfiguration:
    configuration = FontConfiguration()
    rules = (
        f'@font-face {{ {descriptors}; src: url("{get_font_path(name).as_uri()}") }}'
        for name, descriptors in _FONT_FACES.items()
    )
    fetcher = URLFetcher(allowed_protocols={"file"})
    weasyprint.CSS(string="".join(rules), font_config=configuration, url_fetcher=fetcher)
    return configuration


@cache
def _get_fetcher() -> URLFetcher:
    """A document can load neither a file nor anything from the network."""
    return URLFetcher(allowed_protocols={"data"})


def render_pdf(html: str, css: str) -> tuple[bytes, RenderLog]:
    log, logger = RenderLog(), logging.getLogger("weasyprint")
    logger.addHandler(log)
    try:
        fonts, fetcher = _load_fonts(), _get_fetcher()
        stylesheet = weasyprint.CSS(string=css, font_config=fonts, url_fetcher=fetcher)
        content = weasyprint.HTML(string=html, url_fetcher=fetcher).write_pdf(
            font_config=fonts, stylesheets=[stylesheet], pdf_variant="pdf/a-3u"
        )
    finally:
        logger.removeHandler(log)
    return content, log


def warm_up() -> None:
    """Loads the fonts, and fills WeasyPrint's caches, while the worker would be idle."""
    render_pdf(_SAMPLE_HTML, _SAMPLE_CSS)
