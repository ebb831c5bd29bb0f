"""Renders one document, and numbers its figures, tables, equations and appendices."""

import datetime
import os
import re
import sys
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_uppercase

import jinja2
from jinja2.runtime import Macro
from markupsafe import Markup

from priorlens.errors import SourceLocation
from priorlens.report.context.analysis import AnalysisView
from priorlens.report.context.claim import ClaimView
from priorlens.report.context.report import ReportView
from priorlens.report.document import NOTEBOOK, Document
from priorlens.report.environment import get_environment
from priorlens.report.figures.spec import FigureSpec, PanelSpec
from priorlens.report.references import Reference, format_bibtex, load_references
from priorlens.results.analyses import AnalysisFindings, Findings

_LABEL_FORMATS = {
    "supplementary": ("Supplementary Figure\u00a0{}", "Supplementary Table\u00a0{}"),
    "plos": ("S{}\u00a0Fig", "S{}\u00a0Table"),
    "s-number": ("Figure\u00a0S{}", "Table\u00a0S{}"),
    "plain": ("Figure\u00a0{}", "Table\u00a0{}"),
}
_LIBRARIES = ("numpy", "scipy", "polars")
_WHITESPACE = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufffe\uffff]")
_EQUATION = Markup('<div class="equation" id="{}"><img src="{}" alt="{}"><span>({})</span></div>')


def get_build_time() -> datetime.datetime:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        if epoch:
            return datetime.datetime.fromtimestamp(int(epoch), datetime.UTC)
    except ValueError, OverflowError, OSError:
        raise SourceLocation(key="SOURCE_DATE_EPOCH").make_error(
            "the value is not a Unix time", "Give whole seconds since 1970, or unset it.", epoch
        ) from None
    return datetime.datetime.now().astimezone().replace(microsecond=0)


def get_software_versions(extra_packages: Iterable[str] = ()) -> dict[str, str]:
    from importlib import metadata

    versions = {name: metadata.version(name) for name in (*_LIBRARIES, *extra_packages)}
    return {"Python": ".".join(map(str, sys.version_info[:3]))} | versions


@dataclass(frozen=True)
class Numbered:
    """A figure or a table. It prints as a cross-reference."""

    label: str
    anchor: str
    url: str = ""

    def __html__(self) -> str:
        return f'<a href="#{self.anchor}">{self.label}</a>'


@dataclass(eq=False, repr=False)
class Page:
    """The state of one document. `figures` and `equations` are keyed by their image URLs."""

    document: Document
    findings: Findings
    environment: jinja2.Environment
    index_href: str | None = None
    body: str = ""
    figures: dict[str, FigureSpec] = field(default_factory=dict)
    equations: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        layout, is_supplement = self.findings.layout, self.document.is_supplement
        style = layout.caption_style if is_supplement else "plain"
        self._figure_format, self._table_format = _LABEL_FORMATS[style]
        self._first_figure = layout.first_figure if is_supplement else 1
        self._next_table = layout.first_table if is_supplement else 1
        self._reserved_tables: dict[Hashable, Numbered] = {}
        self._cited: dict[str, Reference] = {}
        self._topics: set[Hashable] = set()
        self._appendix_letters = iter(ascii_uppercase)
        self.name = self.document.name
        self.date = get_build_time()
        self.report = ReportView(self.findings, self.environment)

    def cards(self, analysis: AnalysisFindings | AnalysisView) -> tuple[ClaimView, ...]:
        """The detailed rows of one analysis."""
        return next(view for view in self.report.analyses if view.name == analysis.name).claims

    @property
    def all_cards(self) -> list[ClaimView]:
        report = self.report
        return [*report.singles, *(claim for entry in report.tables for claim in entry.claims)]

    @cached_property
    def software(self) -> dict[str, str]:
        has_draws = any(analysis.prior.kind == "fitted" for analysis in self.findings.analyses)
        return get_software_versions(["arviz-stats"] if has_draws else [])

    def first_time(self, *topic: Hashable) -> bool:
        """True only on the first call with `topic` in this document."""
        is_new = topic not in self._topics
        self._topics.add(topic)
        return is_new

    @property
    def next_figure(self) -> Numbered:
        """What the next call of `figure` returns, for text that precedes the figure."""
        number = self._first_figure + len(self.figures)
        url = f"figure:{self.name}-figure-{number}"
        return Numbered(self._figure_format.format(number), f"figure-{number}", url)

    def figure(self, panels: Iterable[PanelSpec]) -> Numbered:
        figure = self.next_figure
        self.figures[figure.url] = FigureSpec.from_panels(panels)
        return figure

    def table(self) -> Numbered:
        number = self._next_table
        self._next_table += 1
        return Numbered(self._table_format.format(number), f"table-{number}")

    def reserve_table(self, *key: Hashable) -> Numbered:
        """The same table for the same `key`, so that text can refer to one that comes later."""
        if key not in self._reserved_tables:
            self._reserved_tables[key] = self.table()
        return self._reserved_tables[key]

    def appendix(self) -> str:
        return f"Appendix\u00a0{next(self._appendix_letters)}."

    def show_equation(self, alt: str, caller: Macro) -> Markup:
        """For `{% call page.show_equation(alt) %}TeX{% endcall %}`."""
        number = len(self.equations) + 1
        url = f"figure:{self.name}-equation-{number}"
        self.equations[url] = " ".join(caller().split())
        return _EQUATION.format(f"equation-{number}", url, alt, number)

    def cite(self, *keys: str) -> str:
        """Such as "(Love et al. 2014)". The works are added to `references`."""
        known = load_references(self.environment)
        if unknown := [key for key in keys if key not in known]:
            raise jinja2.TemplateRuntimeError(f"no file in references/ defines {unknown[0]!r}")
        self._cited |= {key: known[key] for key in keys}
        return f"({'; '.join(known[key].citation for key in keys)})"

    @property
    def references(self) -> list[Reference]:
        """The works cited so far, in alphabetical order."""
        return sorted(self._cited.values(), key=lambda reference: reference.citation.casefold())

    @property
    def bibtex(self) -> str:
        return format_bibtex(self.references)


def render_page(
    document: Document,
    findings: Findings,
    environment: jinja2.Environment,
    index_href: str | None = None,
    **variables: object,
) -> Page:
    if document.template_directory:
        assert environment.loader is not None
        plugin_loader = jinja2.FileSystemLoader(document.template_directory, "utf-8-sig")
        environment = environment.overlay(
            loader=jinja2.ChoiceLoader([environment.loader, plugin_loader])
        )
    page = Page(document, findings, environment, index_href)
    markup = environment.get_template(document.template).render(
        page=page, report=page.report, findings=findings, rules=findings.rules, **variables
    )
    page.body = _UNPRINTABLE.sub("\ufffd", _WHITESPACE.sub(" ", markup)).strip()
    return page


def render_notebook_page(findings: Findings) -> Page:
    return render_page(NOTEBOOK, findings, get_environment(None))
