"""From findings to files. PDF workers lay out their documents while the rest is written."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from priorlens.report.document import Document
from priorlens.report.environment import get_environment, translate_template_errors
from priorlens.report.figures.drawing import Drawing
from priorlens.report.figures.layout import paint_figure
from priorlens.report.figures.spec import JOURNAL_WIDTHS
from priorlens.report.figures.svg import render_svg
from priorlens.report.options import PANDOC_FORMATS, ReportOptions
from priorlens.report.page import Page, render_notebook_page, render_page
from priorlens.report.writers import html, output, pdf, print_html, spreadsheet
from priorlens.results.analyses import Findings

if TYPE_CHECKING:
    from priorlens.report.figures.export import ImageFormat

_MAX_REPORTED_GLYPHS = 20
_logger = logging.getLogger("priorlens")


class FileEntry(NamedTuple):
    """A file, as the record lists it."""

    name: str
    size: int
    sha256: str

    @classmethod
    def from_path(cls, name: str, path: Path) -> Self:
        return cls(name, path.stat().st_size, output.hash_file(path))


def list_files(directory: Path) -> list[FileEntry]:
    names = output.list_relative_paths(directory)
    return [FileEntry.from_path(name, directory / name) for name in names]


@dataclass
class ReportBuilder:
    """Writes the requested documents and the result tables into `staging_directory`."""

    findings: Findings
    options: ReportOptions
    staging_directory: Path
    missing_glyphs: set[str] = field(default_factory=set)

    @property
    def documents(self) -> list[Document]:
        return [self.options.get_document(name) for name in self.options.documents]

    @property
    def has_workbook(self) -> bool:
        is_small = self.findings.table.height <= spreadsheet.MAX_DEFAULT_WORKBOOK_ROWS
        has_supplement = any(document.is_supplement for document in self.documents)
        return "xlsx" in self.options.formats or (is_small and has_supplement)

    def save(self, name: str, content: bytes) -> None:
        (path := self.staging_directory / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content)

    def write_all(self, list_inputs: Callable[[], list[FileEntry]], **variables: object) -> None:
        """`variables` are passed to every document's template."""
        with self._write_documents((d for d in self.documents if not d.lists_files), variables):
            self._write_tables()
        if listing_documents := [document for document in self.documents if document.lists_files]:
            variables |= {"inputs": list_inputs(), "files": list_files(self.staging_directory)}
            with self._write_documents(listing_documents, variables):
                pass
        self._warn_about_missing_glyphs()

    @contextmanager
    def _write_documents(
        self, documents: Iterable[Document], variables: dict[str, object]
    ) -> Iterator[None]:
        """The body of the `with` statement runs while the PDF workers are busy."""
        with ExitStack() as stack:
            pages, pdf_jobs = [], {}
            for document in documents:
                with translate_template_errors(self.options.templates):
                    page, drawings = self._render_document(document, variables)
                    pages.append((page, drawings))
                    if "pdf" in self.options.formats:
                        print_markup = print_html.build_print_html(page, drawings)
                        job = pdf.PdfJob(print_markup, print_html.build_print_css(page))
                        stack.callback(job.cancel)
                        pdf_jobs[f"{page.name}.pdf"] = job
            for page, drawings in pages:
                self._write_figures(page, drawings)
                self._write_text_formats(page, drawings)
            yield
            for name, job in pdf_jobs.items():
                content, missing_glyphs = job.get_result()
                self.missing_glyphs |= missing_glyphs
                self.save(name, content)

    def _render_document(
        self, document: Document, variables: dict[str, object]
    ) -> tuple[Page, html.Drawings]:
        environment = get_environment(self.options.templates)
        index_href = self.options.index_href
        page = render_page(document, self.findings, environment, index_href, **variables)
        return page, {url: paint_figure(spec) for url, spec in page.figures.items()}

    def _export_drawing(self, drawing: Drawing, image_format: ImageFormat) -> bytes:
        from priorlens.report.figures.export import export_drawing

        content, missing_glyphs = export_drawing(drawing, image_format)
        self.missing_glyphs |= missing_glyphs
        return content

    def _write_figures(self, page: Page, drawings: html.Drawings) -> None:
        for url, drawing in drawings.items():
            self.save(html.get_figure_path(url, ".svg"), render_svg(drawing))
            if "latex" in self.options.formats:
                self.save(html.get_figure_path(url, ".pdf"), self._export_drawing(drawing, "pdf"))
            if page.document.is_supplement and self.options.journal_figures:
                for width in JOURNAL_WIDTHS:
                    resized = paint_figure(replace(page.figures[url], width=width))
                    path = html.get_figure_path(url, f"-{width:.0f}mm.pdf")
                    self.save(path, self._export_drawing(resized, "pdf"))

    def _write_text_formats(self, page: Page, drawings: html.Drawings) -> None:
        if "html" in self.options.formats:
            self.save(f"{page.name}.html", html.build_html(page, drawings))
        if page.document.is_supplement and (bibtex := page.bibtex):
            self.save("references.bib", bibtex.encode())
        for name in (name for name in self.options.formats if name in PANDOC_FORMATS):
            from priorlens.report.writers import pandoc

            self.save(*pandoc.convert_page(page, name, drawings, self._export_drawing))

    def _write_tables(self) -> None:
        for name, table in {"results": self.findings.table, **self.findings.tables}.items():
            spreadsheet.write_csv(table, self.staging_directory / f"{name}.csv")
        if self.has_workbook:
            path = self.staging_directory / "results.xlsx"
            spreadsheet.write_results_workbook(self.findings.table, path)

    def _warn_about_missing_glyphs(self) -> None:
        if characters := sorted(self.missing_glyphs)[:_MAX_REPORTED_GLYPHS]:
            names = ", ".join(f"{character} (U+{ord(character):04X})" for character in characters)
            _logger.warning(
                f"No installed font has {names}, so a box is printed instead. "
                "Install a font that has it, such as one of the Noto family."
            )


def write_report(
    findings: Findings,
    options: ReportOptions,
    output_directory: Path,
    inputs: list[Path],
    spec_text: str,
) -> list[Path]:
    """`spec_text` is any text that changes when the spec does."""
    with output.create_staging_directory(output_directory) as staging_directory:
        ReportBuilder(findings, options, staging_directory).write_all(
            lambda: [FileEntry.from_path(path.name, path) for path in inputs],
            archived=None,
        )
        return output.publish_files(staging_directory, output_directory, spec_text, inputs)


def render_notebook(findings: Findings) -> str:
    return render_notebook_page(findings).body
