"""Opens a text file for writing, compressed according to its suffix."""

import gzip
import io
from pathlib import Path
from typing import TextIO


def create_text_file(path: Path) -> TextIO:
    """UTF-8, and gzipped for a .gz or .bgz suffix, with mtime 0 so that it is reproducible."""
    if path.suffix.lower() in (".gz", ".bgz"):
        return io.TextIOWrapper(gzip.GzipFile(path, "wb", 6, mtime=0), "utf-8", newline="")
    return path.open("w", encoding="utf-8", newline="")
