"""ArviZ's netCDF files. Dimensions are identified by name, whatever their order."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from priorlens.core.numerics.rows import Array
from priorlens.errors import SourceLocation, make_missing_extra_error
from priorlens.io.formats.draws.draws_file import (
    DrawsFile,
    Elements,
    Group,
    Variable,
    flag_invalid_draws,
    make_invalid_draw_error,
)
from priorlens.io.formats.draws.names import format_element_name, split_element_name

if TYPE_CHECKING:
    import h5netcdf

SAMPLE_DIMENSIONS = ("chain", "draw")
LABELLED_GROUPS = (Group.POSTERIOR, Group.PRIOR, Group.LOG_PRIOR)
# What h5py and h5netcdf raise on a corrupt file, depending on where the corruption is.
_READ_ERRORS = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    RuntimeError,
    AttributeError,
    OverflowError,
)


def get_group(file: h5netcdf.File, group: Group) -> h5netcdf.Group:
    """A file without groups, as `idata.posterior.to_netcdf()` writes, is the posterior."""
    return file.groups[group.value] if file.groups else file


def read_labels(group: h5netcdf.Group, dimension: str, size: int) -> list[str]:
    labels = group.variables[dimension][...] if dimension in group.variables else range(size)
    return [label.decode() if isinstance(label, bytes) else str(label) for label in labels]


class NetcdfFile(DrawsFile):
    format = "ArviZ"

    def __init__(self, path: Path, name: str) -> None:
        super().__init__(name)
        self.path = path
        self.used_variables: set[tuple[Group, str]] = set()
        # The size of each dimension of each numeric variable.
        self._shapes: dict[Group, dict[str, dict[str, int]]] = {group: {} for group in Group}
        self._element_indices: dict[tuple[Group, str], dict[str, tuple[int, ...]]] = {}
        with self.open() as file:
            for group in (group for group in Group if group in (file.groups or ["posterior"])):
                for key, variable in get_group(file, group).variables.items():
                    dimensions = variable.dimensions
                    has_draws = "draw" in dimensions or group == Group.OBSERVED_DATA
                    if (
                        has_draws
                        and key not in dimensions
                        and np.dtype(variable.dtype).kind in "fiub"
                    ):
                        self._shapes[group][key] = dict(
                            zip(dimensions, variable.shape, strict=True)
                        )
        if not self._shapes[Group.POSTERIOR] and not self._shapes[Group.PRIOR]:
            raise SourceLocation(name).make_error(
                "the netCDF file has no posterior variable with a `draw` dimension",
                "Save the whole fit with ArviZ's to_netcdf, without stacking its chains.",
            )

    @contextmanager
    def open(self) -> Iterator[h5netcdf.File]:
        location = SourceLocation(self.name)
        try:
            import h5netcdf
            import h5py
        except ImportError:
            raise make_missing_extra_error(location, "draws", "reading netCDF") from None
        try:
            with h5py.File(self.path) as hdf_file:
                # If h5netcdf opens a corrupt root group, its destructor prints a traceback.
                hdf_file.attrs.get("_nc3_strict")
                with h5netcdf.File(hdf_file, "r") as file:
                    yield file
        except _READ_ERRORS:
            raise location.make_error(
                "the netCDF file cannot be read: it is corrupt, compressed, or not netCDF-4",
                "Save it again with ArviZ's to_netcdf.",
            ) from None

    def _get_element_shape(self, group: Group, stem: str) -> dict[str, int]:
        shape = self._shapes[group][stem]
        return {key: size for key, size in shape.items() if key not in SAMPLE_DIMENSIONS}

    def _index_elements(self, group: Group, stem: str) -> dict[str, tuple[int, ...]]:
        """Elements are named by their coordinates' labels, or by zero-based indices."""
        if (group, stem) not in self._element_indices:
            shape = self._get_element_shape(group, stem)
            self.check_value_count(50 * math.prod(shape.values()))
            with self.open() as file:
                labels = [read_labels(get_group(file, group), *entry) for entry in shape.items()]
            names = [format_element_name(stem, element) for element in product(*labels)]
            indices = dict(zip(names, np.ndindex(*shape.values()), strict=False))
            if len(indices) != math.prod(shape.values()):
                raise SourceLocation(self.name).make_error(
                    "this variable's coordinates repeat a label", "Make the labels unique.", stem
                )
            self._element_indices[group, stem] = indices
        return self._element_indices[group, stem]

    def list_variables(self, group: Group = Group.POSTERIOR) -> list[str]:
        return list(self._shapes[group])

    def count_values(self, variable: Variable) -> int:
        shape = self._shapes[variable.group][self._get_stem(variable)]
        return variable.element_count * math.prod(shape.get(key, 1) for key in SAMPLE_DIMENSIONS)

    def _get_stem(self, variable: Variable) -> str:
        is_entire_array = variable.name in self._shapes[variable.group]
        return variable.name if is_entire_array else split_element_name(variable.name)[0]

    def find_variable(self, name: str, group: Group = Group.POSTERIOR) -> Variable | None:
        if name in self._shapes[group]:
            return Variable(name, math.prod(self._get_element_shape(group, name).values()), group)
        stem, element = split_element_name(name)
        if stem in self._shapes[group]:
            for spelling in (name, element):
                if spelling in self._index_elements(group, stem):
                    return Variable(spelling, 1, group)
        return None

    def _read_array(self, file: h5netcdf.File, variable: Variable) -> Array:
        """(elements, chains, draws). A missing `chain` or `draw` dimension has size 1."""
        group, stem = variable.group, self._get_stem(variable)
        self.used_variables.add((group, stem))
        shape = self._shapes[group][stem]
        selection: dict[str, slice] = dict.fromkeys(shape, slice(None))
        if stem != variable.name:
            indices = self._index_elements(group, stem)[variable.name]
            for key, index in zip(self._get_element_shape(group, stem), indices, strict=True):
                selection[key] = slice(index, index + 1)
        stored = get_group(file, group).variables[stem]
        values = np.asarray(stored[tuple(selection.values()) or ...], float)
        axes = [list(shape).index(key) for key in SAMPLE_DIMENSIONS if key in shape]
        values = np.moveaxis(values, axes, range(-len(axes), 0))
        sample_shape = [shape.get(key, 1) for key in SAMPLE_DIMENSIONS]
        return values.reshape(variable.element_count, *sample_shape)

    def _list_elements(self, variable: Variable) -> list[str]:
        if variable.name not in self._shapes[variable.group]:
            return [variable.name]
        if variable.group in LABELLED_GROUPS:
            return list(self._index_elements(variable.group, variable.name))
        # Observations are named by index: their labels may repeat, and may identify people.
        return [format_element_name(variable.name, [i]) for i in range(variable.element_count)]

    def read_variables(self, variables: Sequence[Variable]) -> list[Elements]:
        self.check_value_count(sum(map(self.count_values, variables)))
        names = [self._list_elements(variable) for variable in variables]
        with self.open() as file:
            arrays = [self._read_array(file, variable) for variable in variables]
        results = list(map(Elements, names, arrays, strict=True))
        for variable, elements in zip(variables, results, strict=True):
            allows_missing = variable.group in (Group.OBSERVED_DATA, Group.POSTERIOR_PREDICTIVE)
            if not allows_missing and flag_invalid_draws(elements).any():
                key = f"{variable.group} variable {variable.name}"
                raise make_invalid_draw_error(SourceLocation(self.name, None, key))
        return results

    def has_posterior_shape(self, name: str, group: Group) -> bool:
        """Whether the variable exists, with as many chains and draws as the posterior."""
        shapes = [self._shapes[group].get(name, {}), *self._shapes[Group.POSTERIOR].values()]
        return len({tuple(map(shape.get, SAMPLE_DIMENSIONS)) for shape in shapes}) == 1
