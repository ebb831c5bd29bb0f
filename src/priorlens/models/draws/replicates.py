"""Finds the replicated and the observed data of a posterior predictive check."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from priorlens.binding.table_loader import load_source
from priorlens.core.numerics.rows import Array
from priorlens.errors import SourceLocation
from priorlens.io.formats.draws.draws_file import Elements, Group, Variable
from priorlens.io.formats.draws.netcdf import NetcdfFile
from priorlens.io.numbers import parse_numbers
from priorlens.models.draws.fit_files import FitFiles
from priorlens.models.draws.schema import PredictiveCheckBlock
from priorlens.models.draws.variables import find_variable

# A check that the spec did not request must not dominate the memory used.
_MAX_DETECTED_VALUES = 10_000_000
_MAX_DETECTED_CHECKS = 4


class Replicates(NamedTuple):
    name: str
    observed: Array  # (observations,)
    values: Array  # (observations, all draws)


@dataclass(frozen=True)
class ReplicatesRequest:
    variable: Variable
    observed: Array  # NaN where an observation is missing
    location: SourceLocation | None = None  # None if the spec did not request this check

    def pair_with(self, elements: Elements) -> Replicates | None:
        """Drops the missing observations and their replicates."""
        is_present = ~np.isnan(self.observed)
        values = elements.values.reshape(len(is_present), -1)
        values = values if is_present.all() else values[is_present]
        observed = self.observed[is_present]
        if len(observed) and np.isfinite(observed).all() and np.isfinite(values).all():
            return Replicates(self.variable.name, observed, values)
        if self.location:
            raise self.location.make_error(
                "`predictive_check` needs at least one observation, and only finite values",
                "Check `observed` and `replicates`.",
            )
        return None


def _find_observed_variable(file: NetcdfFile, replicates: Variable) -> Variable | None:
    """The variable of the same name, or the only one of the same size (y, for y_rep)."""
    names = file.list_variables(Group.OBSERVED_DATA)
    candidates = [replicates.name] if replicates.name in names else names
    matches = [
        variable
        for name in candidates
        if (variable := file.find_variable(name, Group.OBSERVED_DATA))
        and variable.element_count == replicates.element_count
        and (len(candidates) == 1 or replicates.name.startswith(f"{name}_"))
    ]
    return matches[0] if len(matches) == 1 else None


def _detect_replicates(files: FitFiles) -> list[ReplicatesRequest]:
    arviz_files = [file for file in files.files if isinstance(file, NetcdfFile)]
    if len(arviz_files) < len(files.files):
        return []
    file, group, requests = arviz_files[0], Group.POSTERIOR_PREDICTIVE, []
    for name in file.list_variables(group)[:_MAX_DETECTED_CHECKS]:
        variable = file.find_variable(name, group)
        if (
            variable
            and all(other.has_posterior_shape(name, group) for other in arviz_files)
            and 0 < file.count_values(variable) * len(arviz_files) <= _MAX_DETECTED_VALUES
            and (observed := _find_observed_variable(file, variable))
        ):
            [elements] = file.read_variables([observed])
            requests.append(ReplicatesRequest(variable, elements.values.ravel()))
    return requests


def _read_observed(block: PredictiveCheckBlock, files: FitFiles, replicates: Variable) -> Array:
    if block.observed:
        column = block.observed.column
        if (table := load_source(block.observed, files.inputs, id_width=0).table) is not None:
            return parse_numbers(table, table.find_column(column.text, column.location))
    elif isinstance(file := files.first, NetcdfFile) and (
        observed := _find_observed_variable(file, replicates)
    ):
        return file.read_variables([observed])[0].values.ravel()
    raise block.location.make_error(
        "`predictive_check` needs the observed data", "Add `observed: {table: FILE, column: NAME}`."
    )


def find_replicates(block: PredictiveCheckBlock | None, files: FitFiles) -> list[ReplicatesRequest]:
    if block is None:
        return _detect_replicates(files)
    variable = find_variable(
        files.first, block.replicates, Group.POSTERIOR_PREDICTIVE, Group.POSTERIOR
    )
    observed = _read_observed(block, files, variable)
    if len(observed) != variable.element_count:
        observed = observed[~np.isnan(observed)]  # a model is often fitted to the complete cases
    if len(observed) != variable.element_count:
        raise block.location.make_error(
            f"`replicates` has {variable.element_count:,} elements, "
            f"but there are {len(observed):,} observations",
            "Give the rows that the model was fitted to; `where` selects them.",
        )
    return [ReplicatesRequest(variable, observed, block.location)]
