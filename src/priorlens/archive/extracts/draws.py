"""Extracts of CmdStan and ArviZ files: the variables that were read."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from priorlens.archive.extracts.text import create_text_file
from priorlens.io.formats.draws.cmdstan import CmdStanFile
from priorlens.io.formats.draws.netcdf import (
    LABELLED_GROUPS,
    SAMPLE_DIMENSIONS,
    NetcdfFile,
    get_group,
    read_labels,
)


def write_cmdstan(files: Sequence[CmdStanFile], target: Path) -> None:
    """Warm-up is dropped, and so are the comments, which hold paths."""
    source = files[0]
    columns = sorted(set().union(*(file.used_columns for file in files)))
    with create_text_file(target) as file:
        print(f"# stan_version_major = {source.settings.get('stan_version_major', 2)}", file=file)
        print(",".join(source.header[column] for column in columns), file=file)
        for line in islice(source.iterate_rows(), source.warmup_count, None):
            values = line.split(",")
            print(",".join([values[column] for column in columns]), file=file)


def write_netcdf(files: Sequence[NetcdfFile], target: Path) -> None:
    """Attributes are dropped, and so are the labels of observations."""
    import h5netcdf
    import h5py

    variables = sorted(set().union(*(file.used_variables for file in files)))
    with h5netcdf.File(target, "w") as extract, files[0].open() as source:
        for group, name in variables:
            source_group = get_group(source, group)
            variable = source_group.variables[name]
            if group.value not in extract.groups:
                extract.create_group(group.value)
            target_group = extract.groups[group.value]
            for dimension, size in zip(variable.dimensions, variable.shape, strict=True):
                if dimension in target_group.dimensions:
                    continue
                target_group.dimensions[dimension] = size
                if group in LABELLED_GROUPS and dimension not in SAMPLE_DIMENSIONS:
                    labels = np.array(read_labels(source_group, dimension, size), object)
                    target_group.create_variable(
                        dimension, (dimension,), h5py.string_dtype(), labels
                    )
            values = np.asarray(variable[...])
            values = values.astype(np.int8) if values.dtype == bool else values
            target_group.create_variable(name, variable.dimensions, data=values)
