"""CmdStan's CSV output: one chain, with the sampler's settings in comments."""

import math
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from priorlens.core.numerics.rows import Array
from priorlens.errors import SourceLocation
from priorlens.io.formats.draws.wide import WideFile
from priorlens.io.text import iterate_lines

_SETTING = re.compile(r"#\s*(\w+)\s*=\s*(\S+)")
_END_OF_WARMUP = "# Adaptation terminated"


class CmdStanFile(WideFile):
    format = "CmdStan"

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.settings = path, dict[str, str]()
        self.used_columns: set[int] = set()
        self._line_numbers: list[int] = []  # of the rows of draws
        self._rows_before_marker: int | None = None
        header = ""
        for _, line in iterate_lines(path, name):
            if line and not line.startswith("#"):
                header = line
                break
            if match := _SETTING.match(line):
                self.settings.setdefault(match[1], match[2])
        if (method := self.settings.get("method", "sample")) != "sample":
            raise SourceLocation(name).make_error(
                "this CmdStan output is not from MCMC", "Run it with method=sample.", method
            )
        super().__init__(name, header.split(","), is_cmdstan=True)

    def iterate_rows(self) -> Iterator[str]:
        """The lines of draws, warm-up included."""
        self._line_numbers, has_header = [], False
        for line_number, line in iterate_lines(self.path, self.name):
            if line.startswith(_END_OF_WARMUP):
                self._rows_before_marker = len(self._line_numbers)
            if not line or line.startswith("#"):
                continue
            if has_header:
                self._line_numbers.append(line_number)
                self._check_row(line, line_number)
                yield line
            has_header = True

    def _check_row(self, line: str, line_number: int) -> None:
        location = SourceLocation(self.name, line_number)
        if line.startswith(self.header[0]):
            raise location.make_error(
                "this CmdStan file has a second header", "List each chain's own file in `files`."
            )
        if (value_count := line.count(",") + 1) != len(self.header):
            raise location.make_error(
                f"this CmdStan row has {value_count:,} values for {len(self.header):,} columns",
                "Let the sampler finish, or copy the file again.",
            )

    def _count_saved_rows(self, *keys: str) -> int | None:
        """The number of rows that the first of these settings gives, after thinning."""
        iterations = next((self.settings[key] for key in keys if key in self.settings), "")
        thin = self.settings.get("thin", "1")
        if not re.fullmatch(r"[0-9]{1,12} [1-9][0-9]{0,11}", f"{iterations} {thin}"):
            return None
        return math.ceil(int(iterations) / int(thin))

    def _count_declared_warmup(self) -> int:
        is_saved = self.settings.get("save_warmup") in ("1", "true")
        return (self._count_saved_rows("num_warmup", "warmup") or 0) if is_saved else 0

    def _count_warmup_rows(self, row_count: int) -> int:
        """The rows take precedence over `save_warmup`, which is wrong in an edited file."""
        if self._rows_before_marker:
            return self._rows_before_marker
        warmup_count = self._count_saved_rows("num_warmup", "warmup") or 0
        sample_count = self._count_saved_rows("num_samples")
        if row_count - warmup_count == sample_count:
            return warmup_count
        if row_count == sample_count or self._rows_before_marker == 0:
            return 0
        return min(self._count_declared_warmup(), row_count)

    def read_columns(self, columns: list[int]) -> Array:
        self.used_columns.update(columns)

        def iterate_within_limit() -> Iterator[str]:
            for row_count, line in enumerate(self.iterate_rows(), 1):
                self.check_value_count(row_count * len(columns))
                yield line

        rows = iterate_within_limit()
        if (first_row := next(rows, None)) is None:
            return np.empty((len(columns), 1, 0))
        try:
            values = np.loadtxt(
                chain([first_row], rows), delimiter=",", comments=None, usecols=columns, ndmin=2
            )
        except ValueError:
            raise SourceLocation(self.name, self._line_numbers[-1]).make_error(
                "this CmdStan row holds a value that is not a number", "Copy the file again."
            ) from None
        self.warmup_count = self._count_warmup_rows(len(values))
        self.is_irregular = self.warmup_count != self._count_declared_warmup()
        return values[self.warmup_count :].T[:, None, :]

    def get_location(self, column: int, chain: int, draw: int) -> SourceLocation:
        line_number = self._line_numbers[self.warmup_count + draw]
        return SourceLocation(self.name, line_number, f"column {self.header[column]}")
