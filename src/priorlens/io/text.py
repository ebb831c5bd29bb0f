"""Text files: decompression, decoding to UTF-8, and the limits on size and line length."""

import codecs
import gzip
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, cast

from priorlens import limits
from priorlens.errors import InputError, SourceLocation

_BLOCK_BYTES = 1 << 20
_BGZF_EOF = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def _is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def _is_truncated_bgzf(path: Path) -> bool:
    """An interrupted bgzip leaves valid gzip blocks, but not the empty block that ends the file."""
    with path.open("rb") as file:
        if file.read(16) != _BGZF_EOF[:16]:
            return False
        file.seek(max(path.stat().st_size - len(_BGZF_EOF), 0))
        return file.read() != _BGZF_EOF


def open_text(path: Path) -> IO[bytes]:
    """Open a file for binary reading, through gzip if it is compressed."""
    return cast("IO[bytes]", gzip.open(path)) if _is_gzip(path) else path.open("rb")


def _make_encoding_error(name: str) -> InputError:
    return SourceLocation(name).make_error(
        "the file is not UTF-8, UTF-16 or Windows-1252 text, or contains NUL characters",
        "Save it as UTF-8 (in Excel: CSV UTF-8). Of compressed text, only gzip is read.",
    )


@contextmanager
def translate_read_errors(name: str) -> Iterator[None]:
    """Convert I/O, decompression and decoding exceptions to InputError."""
    try:
        yield
    except UnicodeError:
        raise _make_encoding_error(name) from None
    except EOFError, zlib.error, gzip.BadGzipFile:
        raise SourceLocation(name).make_error(
            "the gzip file is corrupt or truncated", "Copy or compress it again."
        ) from None
    except OSError as error:
        raise SourceLocation(name).make_error(
            f"the file cannot be read: {error.strerror}",
            "Check the file, and that the temporary directory (TMPDIR) has space to decompress it.",
        ) from None


def _make_size_error(name: str, limit: int, unit: str) -> InputError:
    return SourceLocation(name).make_error(
        f"the file has more than {limit:,} {unit}",
        "Split it, or keep only the rows and columns that the analysis needs.",
    )


def _iterate_blocks(
    path: Path, name: str, max_bytes: int, max_lines: int | None
) -> Iterator[bytes]:
    """Yield decompressed blocks, and raise as soon as a limit is exceeded."""
    byte_count = line_count = line_length = 0
    if path.stat().st_size > max_bytes:
        raise _make_size_error(name, max_bytes, "bytes")
    if _is_truncated_bgzf(path):
        raise EOFError
    with open_text(path) as file:
        # A block is no longer than the limit, so only a line that spans blocks can exceed it.
        while block := file.read(min(_BLOCK_BYTES, limits.MAX_LINE_BYTES)):
            terminator = b"\n" if b"\n" in block else b"\r"
            first_end = block.find(terminator)
            line_length += len(block) if first_end < 0 else first_end
            if line_length > limits.MAX_LINE_BYTES:
                raise SourceLocation(name, line_count + 1).make_error(
                    f"a line is longer than {limits.MAX_LINE_BYTES:,} bytes",
                    "Check that this is the right file.",
                )
            if first_end >= 0:
                line_length = len(block) - block.rfind(terminator) - 1
            byte_count += len(block)
            line_count += block.count(terminator)
            if byte_count > max_bytes:
                raise _make_size_error(name, max_bytes, "bytes when decompressed")
            if max_lines is not None and line_count > max_lines:
                raise _make_size_error(name, max_lines, "lines")
            yield block


def _is_ascii_text(block: bytes) -> bool:
    return block.isascii() and b"\0" not in block


def _transcode_blocks(blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """Yield UTF-8. Leading ASCII blocks carry no information about the encoding."""
    for block in blocks:
        if not _is_ascii_text(block):
            break
        yield block
    else:
        return
    import chardet  # 60 ms, which an ASCII file does not need

    encoding = chardet.detect(
        block, max_bytes=len(block), include_encodings=_ENCODINGS, no_match_encoding=None
    )["encoding"]
    if encoding is None:
        raise _make_encoding_error(name)
    for text in codecs.iterdecode(chain([block], blocks), encoding):
        if "\0" in text:
            raise _make_encoding_error(name)
        yield text.encode()


@contextmanager
def write_temporary_file(blocks: Iterable[bytes]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="priorlens-") as directory:
        path = Path(directory, "table")
        with path.open("wb") as file:
            file.writelines(blocks)
        yield path


@contextmanager
def convert_to_utf8(
    path: Path, name: str, max_bytes: int | None = None, max_lines: int | None = None
) -> Iterator[Path]:
    """Provide the text as an uncompressed UTF-8 file with no BOM, once it is within all limits."""
    arguments = (path, name, max_bytes or limits.MAX_UNPACKED_BYTES, max_lines)
    with translate_read_errors(name):
        if not _is_gzip(path) and all(map(_is_ascii_text, _iterate_blocks(*arguments))):
            yield path
        else:
            with write_temporary_file(_transcode_blocks(_iterate_blocks(*arguments), name)) as copy:
                yield copy


def iterate_lines(
    path: Path, name: str, max_bytes: int | None = None, max_lines: int | None = None
) -> Iterator[tuple[int, str]]:
    """Yield (line number, line), without the line terminator or trailing spaces."""
    with (
        convert_to_utf8(path, name, max_bytes, max_lines) as utf8_path,
        utf8_path.open(encoding="utf-8") as file,
    ):
        for line_number, line in enumerate(file, 1):
            yield line_number, line.rstrip("\n ")
