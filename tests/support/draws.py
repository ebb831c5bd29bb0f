"""Builds files of draws."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import ndtri

import priorlens


def make_normal_fit(mean, sd, estimate, se, count=4000):
    """Exact quantiles of a normal posterior, in a scrambled order."""
    variance = 1 / (sd**-2 + se**-2)
    scores = ndtri((1237 * np.arange(count) % count + 0.5) / count)
    draws = variance * (mean / sd**2 + estimate / se**2) + variance**0.5 * scores
    densities = stats.norm.logpdf(draws, mean, sd), stats.norm.logpdf(estimate, draws, se)
    return pl.DataFrame({"mu": draws, "lprior": densities[0], "log_lik": densities[1]})


def evaluate_draws(*files, parameters="mu", analysis=None, **data):
    data |= {"files": list(files), "parameters": parameters}
    keys = {"name": "Fit", "model": "draws", "data": data} | (analysis or {})
    return priorlens.evaluate({"analyses": [keys]})


def write_netcdf(path, coordinates=None, **groups):
    """Each group maps a variable's name to (dimensions, values)."""
    h5netcdf, h5py = pytest.importorskip("h5netcdf"), pytest.importorskip("h5py")
    with h5netcdf.File(path, "w") as file:
        for name, variables in groups.items():
            group = file if name == "root" else file.create_group(name)
            for key, (dimensions, values) in variables.items():
                for dimension, size in zip(dimensions, np.shape(values), strict=True):
                    if dimension not in group.dimensions:
                        group.dimensions[dimension] = size
                        if labels := (coordinates or {}).get(dimension):
                            labels = np.array(labels, object)
                            group.create_variable(
                                dimension, [dimension], h5py.string_dtype(), labels
                            )
                group.create_variable(key, dimensions, data=values)
    return path


def write_cmdstan(path, columns, settings="", marker_row=None):
    """`marker_row` is the number of rows before the comment that ends warm-up."""
    lines = pl.DataFrame({"lp__": 0.0, **columns}).write_csv().splitlines()
    if marker_row is not None:
        lines.insert(marker_row + 1, "# Adaptation terminated\n# Step size = 0.9")
    comments = "".join(f"# {line}\n" for line in settings.split(";") if line)
    path.write_text(f"# stan_version_major = 2\n{comments}" + "\n".join(lines) + "\n# Elapsed\n")
    return path
