"""Names of array elements: theta[1,2], CmdStan's theta.1.2 and R's theta.1.2. are the same."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from priorlens.errors import SourceLocation

_BRACKETED = re.compile(r"([^\[]+)\[(.*)\]")
_DOTTED = re.compile(r"(.+?)((?:\.[0-9]+)+)\.?")


def format_element_name(stem: str, indices: Iterable[object]) -> str:
    labels = list(map(str, indices))
    return f"{stem}[{','.join(labels)}]" if labels else stem


def split_element_name(name: str) -> tuple[str, str]:
    """The array's name, and the element's in bracket notation."""
    if match := _BRACKETED.fullmatch(name):
        return match[1], name.replace(", ", ",")
    if match := _DOTTED.fullmatch(name):
        return match[1], format_element_name(match[1], match[2][1:].split("."))
    return name, name


class ColumnIndex:
    """Finds variables in a header, in constant time for each.

    Outside CmdStan a dot need not mark an index (b_dose0.5), so a column that is looked up by its
    own name keeps that name.
    """

    def __init__(self, file: str, header: Sequence[str], is_cmdstan: bool) -> None:
        self._file, self._is_cmdstan = file, is_cmdstan
        self._columns: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._arrays: dict[str, list[tuple[str, int]]] = defaultdict(list)
        stems: dict[str, None] = {}
        for index, name in enumerate(header):
            stem, element = split_element_name(name)
            is_element = is_cmdstan or name.endswith("]")
            stems[stem if is_element else name] = None
            self._columns[name].append((element if is_element else name, index))
            if stem != name:
                self._arrays[stem].append((element, index))
            if element != name:
                self._arrays[element].append((element, index))
        self.variable_names = list(stems)
        self._spellings = {name.casefold(): name for name in (*self._arrays, *self._columns)}

    def find_elements(self, name: str) -> dict[str, int]:
        """The column index of each element of the variable; empty if there is no such variable."""
        spellings = [name, split_element_name(name)[1]]
        if not self._is_cmdstan:
            spellings.append(self._spellings.get(name.casefold(), name))
        for spelling in spellings:
            if matches := self._columns.get(spelling) or self._arrays.get(spelling):
                if len(elements := dict(matches)) < len(matches):
                    raise SourceLocation(self._file).make_error(
                        "two columns have this name", "Rename one.", name
                    )
                return elements
        return {}
