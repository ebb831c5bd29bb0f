"""Caches compiled templates between runs. Compilation takes a quarter of a short run's time."""

from contextlib import suppress
from pathlib import Path
from typing import override

import jinja2
import platformdirs
from jinja2.bccache import Bucket

from priorlens.version import __version__


class _OptionalCache(jinja2.FileSystemBytecodeCache):
    """A cache that cannot be read or written, as in a read-only container, is skipped."""

    @override
    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError):
            super().load_bytecode(bucket)

    @override
    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(0o700, parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


def create_bytecode_cache() -> jinja2.BytecodeCache:
    """Jinja checks each entry against the template's source and the Python version."""
    version = f"{__version__}-jinja-{jinja2.__version__}"
    return _OptionalCache(platformdirs.user_cache_dir("priorlens", False, version))
