"""The documents that can be written: built in, from entry points, or from a template directory."""

import re
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from priorlens.registry import Registry

_DOCUMENT_FILE_NAME = re.compile(r"([a-z][a-z0-9_-]*)\.html\.j2")
# Templates under documents/ that are not documents, and stems of other output files.
_RESERVED_NAMES = ("index", "notebook", "page", "results", "references")


@dataclass(frozen=True)
class Document:
    """One output document. `name` is its `--document` value and the stem of its files."""

    name: str
    title: str
    template_directory: Path | None = None  # a plugin's templates, searched after the packaged ones
    is_supplement: bool = False  # journal captions, journal-width figures and references.bib
    is_interactive: bool = False  # its HTML includes the explorer's data and script
    lists_files: bool = False  # rendered last, with the variables `inputs` and `files`

    @property
    def template(self) -> str:
        return f"documents/{self.name}.html.j2"


AUDIT = Document("audit", "Audit of prior influence", is_interactive=True)
METHODS = Document("methods", "Supplementary methods", is_supplement=True)
RECORD = Document("record", "Record of the analysis", lists_files=True)
NOTEBOOK = Document("notebook", "Summary")
BUILTIN_DOCUMENT_NAMES = (AUDIT.name, METHODS.name, RECORD.name)

DOCUMENTS = Registry(
    "priorlens.documents",
    Document,
    {name: f"{__name__}:{name.upper()}" for name in BUILTIN_DOCUMENT_NAMES},
)


def find_documents(template_directory: Path | None) -> Mapping[str, Document]:
    """The registered documents, and one for each other `documents/NAME.html.j2`."""
    if template_directory is None:
        return DOCUMENTS
    paths = sorted(template_directory.glob("documents/*.html.j2"))
    names = [match[1] for path in paths if (match := _DOCUMENT_FILE_NAME.fullmatch(path.name))]
    added = {
        name: Document(name, re.sub("[_-]", " ", name).capitalize())
        for name in names
        if name not in _RESERVED_NAMES and name not in DOCUMENTS
    }
    return ChainMap(added, DOCUMENTS)  # type: ignore[arg-type]  # never written to
