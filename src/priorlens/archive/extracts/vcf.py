"""Extracts of a VCF: the samples and sites that were read, and only their read counts."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from priorlens.archive.extracts.text import create_text_file
from priorlens.io.formats.vcf import USED_FORMAT_KEYS, USED_INFO_KEYS
from priorlens.io.table import RECORD, Table
from priorlens.io.text import iterate_lines

_ID, _QUAL, _INFO, _FORMAT = 2, 5, 7, 8


def _iterate_fields(path: Path) -> Iterator[tuple[int, list[str]]]:
    for line_number, line in iterate_lines(path, path.name):
        yield line_number, line.rstrip().split("\t")


def _reduce_record(fields: list[str], sample_columns: list[int]) -> list[str]:
    reduced = fields[:_FORMAT]
    reduced[_ID] = reduced[_QUAL] = reduced[_INFO] = "."
    if not sample_columns:
        entries = (e for e in fields[_INFO].split(";") if e.partition("=")[0] in USED_INFO_KEYS)
        reduced[_INFO] = ";".join(entries) or "."
        return reduced
    keys = fields[_FORMAT].split(":")
    indices = [index for index, key in enumerate(keys) if key in USED_FORMAT_KEYS]
    reduced.append(":".join(keys[index] for index in indices) or "AD")
    for column in sample_columns:
        values = fields[column].split(":")
        reduced.append(":".join(values[index] for index in indices if index < len(values)) or ".")
    return reduced


def write_vcf(source: Path, tables: Sequence[Table], target: Path) -> None:
    """The header is dropped, since it holds command lines and the names of other samples."""
    samples = {name for table in tables for name in cast("list[str]", table.metadata["samples"])}
    used_lines = {
        table.find_line_number(record) for table in tables for record in table.frame[RECORD]
    }
    # A site's depth depends on all of its lines.
    sites = {
        tuple(fields[:2]) for number, fields in _iterate_fields(source) if number in used_lines
    }
    sample_columns: list[int] = []
    with create_text_file(target) as file:
        for _, fields in _iterate_fields(source):
            if fields[0] == "#CHROM":
                sample_columns = [
                    i for i in range(_FORMAT + 1, len(fields)) if fields[i] in samples
                ]
                fixed = fields[: _FORMAT + bool(sample_columns)]
                print(*fixed, *(fields[i] for i in sample_columns), sep="\t", file=file)
            elif fields[0].startswith("##fileformat="):
                print(fields[0], file=file)
            elif tuple(fields[:2]) in sites:
                print(*_reduce_record(fields, sample_columns), sep="\t", file=file)
