"""The files that a spec names: path resolution, and a log of those read."""

import os
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from priorlens.io.table import Table
from priorlens.spec.tree import Frame, Scalar


class RowGroup(NamedTuple):
    """One value of the column under `by`."""

    column: str
    value: str


@dataclass
class InputFiles:
    directory: Path
    # Overrides path resolution, so that a record reads only the inputs stored in it.
    locate: Callable[[Scalar], Path] | None = None
    read: list[tuple[Scalar, Path]] = field(default_factory=list)
    # Called with each file and what was read from it, when a record is being made.
    on_read: Callable[[Path, object], None] | None = None
    # Under `by`: the group to which tables are restricted, and the tables that the groups share.
    group: RowGroup | None = None
    table_cache: dict[Hashable, Table] | None = None

    def resolve_path(self, reference: Scalar | Frame) -> Path:
        if isinstance(reference, Frame):
            raise reference.location.make_error(
                "expected a path, got a data frame", "Give the path of a file."
            )
        # Path.expanduser would raise on a name such as ~copy.csv.
        relative = os.path.expanduser(str(reference))  # noqa: PTH111
        path = self.locate(reference) if self.locate else (self.directory / relative).absolute()
        self.read.append((reference, path))
        try:
            if path.is_file():
                path.open("rb").close()
                return path
            reason = "it is not a regular file" if path.exists() else "there is no such file"
        except OSError as error:
            reason = str(error.strerror)
        fix = "Check the path, which is relative to the spec."
        if "\\" in reference:
            fix = "Separate directories with /, which works on every system."
        raise reference.location.make_error(f"the file cannot be read: {reason}", fix, reference)
