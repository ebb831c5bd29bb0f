"""Base class of the formats with one row for each draw and one column for each element."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from priorlens.core.numerics.rows import Array
from priorlens.errors import SourceLocation
from priorlens.io.formats.draws.draws_file import (
    DrawsFile,
    Elements,
    Group,
    Variable,
    flag_invalid_draws,
    make_invalid_draw_error,
)
from priorlens.io.formats.draws.names import ColumnIndex


class WideFile(DrawsFile):
    def __init__(self, name: str, header: Sequence[str], is_cmdstan: bool = False) -> None:
        super().__init__(name)
        self.header = header
        self._index = ColumnIndex(name, header, is_cmdstan)

    @abstractmethod
    def read_columns(self, columns: list[int]) -> Array:
        """(columns, chains, draws), without warm-up."""

    @abstractmethod
    def get_location(self, column: int, chain: int, draw: int) -> SourceLocation: ...

    def list_variables(self, group: Group = Group.POSTERIOR) -> list[str]:
        return self._index.variable_names if group == Group.POSTERIOR else []

    def find_variable(self, name: str, group: Group = Group.POSTERIOR) -> Variable | None:
        elements = self._index.find_elements(name) if group == Group.POSTERIOR else {}
        return Variable(name, len(elements)) if elements else None

    def read_variables(self, variables: Sequence[Variable]) -> list[Elements]:
        elements = [self._index.find_elements(variable.name) for variable in variables]
        columns = [column for by_name in elements for column in by_name.values()]
        values = self.read_columns(columns)
        bounds = pairwise(accumulate(map(len, elements), initial=0))
        results = []
        for by_name, (start, stop) in zip(elements, bounds, strict=True):
            results.append(Elements(list(by_name), values[start:stop]))
            if (is_invalid := flag_invalid_draws(results[-1])).any():
                element, chain, draw = map(
                    int, np.unravel_index(is_invalid.argmax(), is_invalid.shape)
                )
                location = self.get_location(columns[start + element], chain, draw)
                raise make_invalid_draw_error(location)
        return results
