"""Opens a record as data: within a size limit, and without running anything in it."""

import hashlib
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from pydantic import BaseModel, ValidationError

from priorlens import limits
from priorlens.archive import layout
from priorlens.errors import SourceLocation, truncate_text

_MANIFEST_LINE = re.compile(r"^([0-9a-f]{64})  (.+)$", re.MULTILINE)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
_MAX_METADATA_BYTES = 20_000_000  # the manifest and the description are read into memory


class _FormatHeader(BaseModel):
    format: int


class InputDescription(BaseModel):
    """An input as it was when the record was made."""

    name: str
    size: int
    sha256: str
    original_name: str | None = None  # not in format 1

    @property
    def file_name(self) -> str:
        return self.original_name or self.name.rsplit("/", 1)[-1]


class RecordDescription(_FormatHeader):
    """The contents of record.json."""

    method_revision: int = 1  # not in format 1
    priorlens: str
    tables: list[str] = []  # the further tables; not in format 1
    has_inputs: bool
    inputs: list[InputDescription]

    @property
    def table_files(self) -> list[str]:
        return [layout.RESULTS, *(f"{name}.csv" for name in self.tables)]


@dataclass(frozen=True)
class Record:
    location: SourceLocation
    archive: zipfile.ZipFile
    names: set[str]
    _hashes: dict[str, str] = field(default_factory=dict)  # "" for a corrupt file

    def iterate_blocks(
        self, name: str, split: Callable[[IO[bytes]], Iterable[bytes]]
    ) -> Iterator[bytes]:
        """Hashes the file as it is read. A corrupt file ends early, and its hash is then ""."""
        digest = hashlib.sha256()
        # zipfile decompresses the other methods without a bound on memory.
        if self.archive.getinfo(name).compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            with suppress(*_ZIP_ERRORS), self.archive.open(name) as file:
                for block in split(file):
                    digest.update(block)
                    yield block
                self._hashes[name] = digest.hexdigest()
        self._hashes.setdefault(name, "")

    def _compute_hash(self, name: str) -> str:
        if name not in self._hashes:
            for _ in self.iterate_blocks(name, lambda file: iter(lambda: file.read(1 << 20), b"")):
                pass
        return self._hashes[name]

    def _read_metadata(self, name: str) -> bytes:
        if name not in self.names or not self._compute_hash(name):
            return b""
        with self.archive.open(name) as file:
            return file.read(_MAX_METADATA_BYTES)

    def list_changed_files(self, skip_results: bool = False) -> list[str]:
        """One message for each file that does not match the manifest.

        Decompressing results.csv takes most of the time, so a caller that reads it checks the
        other files first, and calls this again afterwards.
        """
        if layout.MANIFEST not in self.names:
            return [f"{layout.MANIFEST} is missing."]
        manifest = self._read_metadata(layout.MANIFEST)
        lines = _MANIFEST_LINE.findall(manifest.decode(errors="replace"))
        expected = {name: digest for digest, name in lines}
        messages = []
        if manifest != layout.format_manifest(expected):
            messages.append(f"{layout.MANIFEST} has changed.")
        for name in sorted(expected.keys() | self.names - {layout.MANIFEST}):
            label = truncate_text(name if name.isprintable() else ascii(name), 200)
            if name not in self.names:
                messages.append(f"{label} is missing, though {layout.MANIFEST} lists it.")
            elif name not in expected:
                messages.append(f"{label} was added: {layout.MANIFEST} does not list it.")
            elif skip_results and name == layout.RESULTS:
                continue
            elif expected[name] != self._compute_hash(name):
                messages.append(f"{label} has changed: it does not match {layout.MANIFEST}.")
        return messages

    def check_format(self) -> None:
        """Raises InputError if the record's format is newer than this version reads."""
        try:
            header = _FormatHeader.model_validate_json(self._read_metadata(layout.DESCRIPTION))
        except ValidationError:
            return
        if header.format > layout.FORMAT:
            raise self.location.make_error(
                f"this record is from a newer version: its {layout.DESCRIPTION} gives format "
                f"{header.format}, and this priorlens reads up to format {layout.FORMAT}",
                "Install a later priorlens.",
            )

    def read_description(self) -> RecordDescription:
        self.check_format()
        error = self.location.make_error(
            "this record is not complete", "Ask its author for another copy."
        )
        try:
            description = RecordDescription.model_validate_json(
                self._read_metadata(layout.DESCRIPTION)
            )
        except ValidationError:
            raise error from None
        if not {layout.SPEC, layout.FULL_SPEC, *description.table_files} <= self.names:
            raise error
        return description

    @contextmanager
    def extract_files(self, names: Iterable[str]) -> Iterator[dict[str, Path]]:
        """Temporary copies. They are numbered, so that no name in the zip controls a path."""
        with tempfile.TemporaryDirectory(prefix="priorlens-") as directory:
            paths = {name: Path(directory, str(index)) for index, name in enumerate(names)}
            for name, path in paths.items():
                with self.archive.open(name) as source, path.open("wb") as target:
                    shutil.copyfileobj(source, target)
            yield paths


def _list_entries(archive: zipfile.ZipFile, location: SourceLocation) -> list[zipfile.ZipInfo]:
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    if (
        len(entries) > limits.MAX_RECORD_FILES
        or sum(entry.file_size for entry in entries) > limits.MAX_UNPACKED_BYTES
    ):
        raise location.make_error(
            f"this unpacks to more than {layout.format_size_limit()}",
            "priorlens writes no such record; ask its author for another copy.",
        )
    for entry in entries:
        if archive.getinfo(entry.filename) is not entry:
            raise location.make_error(
                "a file is in the zip twice", "Ask its author for another copy.", entry.filename
            )
    if not {entry.filename for entry in entries} & {layout.MANIFEST, layout.DESCRIPTION}:
        raise location.make_error(
            "this zip is not a priorlens record", "Give one that `archive` wrote."
        )
    return entries


@contextmanager
def open_record(path: Path) -> Iterator[Record]:
    location = SourceLocation(str(path))
    try:
        archive = zipfile.ZipFile(path)
    except (OSError, ValueError, *_ZIP_ERRORS) as error:
        reason = getattr(error, "strerror", None) or "it is not a complete zip file"
        raise location.make_error(
            f"the record cannot be read: {reason}", "Check the path, or copy it again."
        ) from None
    with archive:
        yield Record(
            location, archive, {entry.filename for entry in _list_entries(archive, location)}
        )
