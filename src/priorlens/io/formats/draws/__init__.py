"""MCMC draws from CmdStan CSV, ArviZ netCDF, or a table such as posterior and tidybayes export."""

from pathlib import Path

from priorlens.io.formats.draws.cmdstan import CmdStanFile
from priorlens.io.formats.draws.draws_file import DrawsFile
from priorlens.io.formats.draws.netcdf import NetcdfFile
from priorlens.io.formats.draws.tables import open_draws_table
from priorlens.io.text import open_text, translate_read_errors

# A table with one of these columns holds draws.
SAMPLER_COLUMNS = ("lp__", "lprior", ".chain", ".draw")


def detect_draws_format(path: Path, name: str) -> type[CmdStanFile | NetcdfFile] | None:
    """None for any other file, which may still be a table of draws."""
    with translate_read_errors(name), open_text(path) as file:
        start = file.read(8192)
    if start.startswith((b"\x89HDF", b"CDF\x01", b"CDF\x02")):
        return NetcdfFile
    return CmdStanFile if b"# stan_version_major" in start else None


def open_draws(path: Path, name: str) -> DrawsFile:
    """Reads which variables the file has, but not their values."""
    return (detect_draws_format(path, name) or open_draws_table)(path, name)
