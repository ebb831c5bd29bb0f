"""GMT files: each line has a gene set's name, a description and its members."""

import csv
from pathlib import Path

import polars as pl

from priorlens import limits
from priorlens.errors import SourceLocation
from priorlens.io.text import iterate_lines


def read_gene_sets(path: Path, name: str) -> tuple[list[str], pl.DataFrame]:
    """Return the sets' names, and their distinct members as (set index, member) rows."""
    set_names: list[str] = []
    members: list[list[str]] = []
    lines = iterate_lines(path, name, limits.MAX_GENE_SET_BYTES, limits.MAX_GENE_SETS)
    for line_number, line in lines:
        if not line.strip() or line.startswith("#"):
            continue
        try:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter="\t"))]
        except csv.Error:
            cells = []
        if len(cells) < 2 or not cells[0]:
            raise SourceLocation(name, line_number).make_error(
                "this is not a line of a GMT file",
                "Write a name, a description and the members, separated by tabs.",
                line,
            )
        set_names.append(cells[0])
        members.append([member for member in dict.fromkeys(cells[2:]) if member])
    if not any(members):
        raise SourceLocation(name).make_error(
            "the file contains no gene set with members", "Check that it is a GMT file."
        )
    frame = pl.DataFrame(
        {"set": range(len(members)), "member": members},
        {"set": pl.Int64, "member": pl.List(pl.String)},
    )
    return set_names, frame.explode("member").drop_nulls()
