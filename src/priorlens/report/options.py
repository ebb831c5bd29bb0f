"""The requested documents and formats, validated before the spec is evaluated."""

import os
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from priorlens.errors import ErrorCollector, InputError, SourceLocation, parse_choices
from priorlens.report.document import BUILTIN_DOCUMENT_NAMES, Document, find_documents
from priorlens.report.overrides import warn_about_unmatched_overrides
from priorlens.report.writers import pdf

PANDOC_FORMATS = ("docx", "latex", "md")
FORMATS = ("html", "pdf", *PANDOC_FORMATS, "xlsx")


def _parse_document_names(value: str | Iterable[str], directory: Path | None) -> tuple[str, ...]:
    names = value if isinstance(value, str) else list(value)
    try:  # built-in names need no scan of the entry points
        return parse_choices(names, BUILTIN_DOCUMENT_NAMES, "--document")
    except InputError:
        return parse_choices(names, find_documents(directory), "--document")


@dataclass(frozen=True)
class ReportOptions:
    documents: tuple[str, ...]
    formats: tuple[str, ...]
    templates: Path | None = None
    journal_figures: bool = True
    index_href: str | None = None  # the batch index, relative to the output directory

    @classmethod
    def from_arguments(
        cls,
        document: str | Iterable[str],
        format: str | Iterable[str],
        templates: str | os.PathLike[str] | None = None,
    ) -> Self:
        errors = ErrorCollector()
        directory = None if templates is None else Path(templates)
        formats: tuple[str, ...] = ()
        with errors.collect():
            documents = _parse_document_names(document, directory)
        with errors.collect():
            formats = parse_choices(format, FORMATS, "--format")
        if directory is not None and not directory.is_dir():
            errors.add(
                SourceLocation(key="--templates"),
                "the path is not a directory",
                "Give the directory that contains your templates.",
                templates,
            )
        if set(formats) & set(PANDOC_FORMATS) and not shutil.which("pandoc"):
            installer = "brew install" if sys.platform == "darwin" else "sudo apt-get install"
            errors.add(
                SourceLocation(),
                "Word, LaTeX and Markdown need pandoc, which is not on PATH",
                f"Run `{installer} pandoc`, or `conda install -c conda-forge pandoc`.",
            )
        errors.raise_if_any()
        options = cls(documents, formats, directory)
        if directory is not None:
            requested = [options.get_document(name).template for name in documents]
            warn_about_unmatched_overrides(directory, requested)
        return options

    def get_document(self, name: str) -> Document:
        return find_documents(self.templates)[name]

    def prepare(self, max_workers: int = 2) -> None:
        """Starts the PDF workers, so that they import WeasyPrint while the spec is evaluated."""
        if "pdf" in self.formats:
            pdf.start_workers(self.documents, max_workers)
