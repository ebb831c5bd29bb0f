"""The files of one fit, read as one set of chains."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from priorlens.binding.input_files import InputFiles
from priorlens.core.numerics.rows import Array
from priorlens.errors import SourceLocation
from priorlens.io.files import convert_frame
from priorlens.io.formats.draws import open_draws
from priorlens.io.formats.draws.draws_file import DrawsFile, Elements, Variable
from priorlens.io.formats.draws.tables import wrap_draws_table
from priorlens.spec.tree import Frame
from priorlens.spec.values import Files

MIN_CHAIN_LENGTH = 50


def concatenate_elements(parts: Sequence[Elements]) -> Elements:
    """An element that is in several parts is kept once."""
    if len(parts) == 1:
        return parts[0]
    rows = {name: row for part in parts for name, row in zip(*part, strict=True)}
    return Elements(list(rows), np.array(list(rows.values())))


def select_elements(
    elements: Elements, names: list[str], file: str, location: SourceLocation
) -> Array:
    """The values of `names`, in that order."""
    if elements.names == names:
        return elements.values
    indices = {name: index for index, name in enumerate(elements.names)}
    for name in names:
        if name not in indices:
            raise location.make_error(
                f"{file} lacks an element that the first file of draws has",
                "Use fits of one model, whose elements are indexed alike.",
                name,
            )
    return elements.values[[indices[name] for name in names]]


@dataclass(frozen=True)
class FitFiles:
    files: list[DrawsFile]
    paths: list[Path | None]
    inputs: InputFiles
    location: SourceLocation

    @classmethod
    def open(cls, references: Files, inputs: InputFiles, location: SourceLocation) -> Self:
        files, paths = [], list[Path | None]()
        for reference in references:
            if isinstance(reference, Frame):
                table = convert_frame(reference.frame, reference.location.key)
                files.append(wrap_draws_table(table))
                paths.append(None)
                continue
            path = inputs.resolve_path(reference)
            if any(other and other.samefile(path) for other in paths):
                raise location.make_error(
                    "a file is listed twice", "List each chain once.", reference
                )
            files.append(open_draws(path, str(reference)))
            paths.append(path)
        return cls(files, paths, inputs, location)

    @property
    def first(self) -> DrawsFile:
        return self.files[0]

    def read_variables[K](
        self, variables: Mapping[K, Sequence[Variable]]
    ) -> dict[K, list[Elements]]:
        """Reads each file once. The `variables` are those that were found in the first file."""
        flattened = [variable for entries in variables.values() for variable in entries]
        by_file = [self._read_file(file, flattened) for file in self.files]
        for file, path in zip(self.files, self.paths, strict=True):
            if path and self.inputs.on_read:
                self.inputs.on_read(path, file.get_used_content())
        merged = (self._merge_chains(parts) for parts in zip(*by_file, strict=True))
        return {key: [next(merged) for _ in entries] for key, entries in variables.items()}

    def _read_file(self, file: DrawsFile, variables: list[Variable]) -> list[Elements]:
        own_variables = []
        for variable in variables:
            if (own_variable := file.find_variable(variable.name, variable.group)) is None:
                raise file.make_missing_variable_error(variable.name, self.location)
            own_variables.append(own_variable)
        return file.read_variables(own_variables)

    def _merge_chains(self, parts: Sequence[Elements]) -> Elements:
        lengths = [part.values.shape[2] for part in parts]
        if len(set(lengths)) > 1:
            raise self.location.make_error(
                f"the chains differ in length, from {min(lengths):,} to {max(lengths):,} draws",
                "Use files from one finished run.",
            )
        if lengths[0] < MIN_CHAIN_LENGTH:
            raise self.location.make_error(
                f"each chain needs at least {MIN_CHAIN_LENGTH} draws after warm-up, "
                f"got {lengths[0]}",
                "Run the sampler for longer.",
            )
        if len(parts) == 1:
            return parts[0]
        names = parts[0].names
        blocks = [
            select_elements(part, names, file.name, self.location)
            for part, file in zip(parts, self.files, strict=True)
        ]
        return Elements(names, np.concatenate(blocks, axis=1))
