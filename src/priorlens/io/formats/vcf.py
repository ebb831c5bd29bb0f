"""A VCF as a long table, with one row for each ALT of each selected sample."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

import polars as pl

from priorlens import limits
from priorlens.errors import SourceLocation, format_names, make_missing_extra_error, suggest_names
from priorlens.io import text
from priorlens.io.formats.vcf_depths import (
    COUNT_KEYS,
    Counts,
    compute_allele_counts,
    compute_site_depths,
)
from priorlens.io.table import Table

if TYPE_CHECKING:
    from cyvcf2 import Variant

USED_FORMAT_KEYS = (*COUNT_KEYS, "FT")
USED_INFO_KEYS = ("DP4", "DP")  # read only if the file has no sample columns
COLUMNS = ("chrom", "pos", "ref", "alt", "sample", "alt_reads", "depth", "FILTER")

_ROW_SCHEMA = pl.Schema(
    dict.fromkeys(("chrom", "pos", "ref", "alt", "sample", "FILTER"), pl.String())
    | dict.fromkeys(("alt_reads", "line_total", "dp", "line"), pl.Int64())
    | {"has_plain_ad": pl.Boolean()}
)
_ALLELE_KEY = ("chrom", "pos", "ref", "alt", "sample")
_FIXED_FIELD_COUNT = 9  # CHROM to FORMAT
_MAX_HEADER_LINES = 1_000_000
_HTSLIB_MISSING, _HTSLIB_VECTOR_END = -(2**31), -(2**31) + 1
_RECORD_START = re.compile(r"[^\t]+\t[0-9]+\t[^\t]*\t[^\t]+\t[^\t]+\t")

type _Row = tuple[str | int | None, ...]


def read_vcf(path: Path, name: str, samples: list[str] | None) -> Table:
    location = SourceLocation(name)
    max_records = limits.MAX_VCF_ROWS // len(samples or [""])
    record_lines: list[int] = []
    with (
        text.convert_to_utf8(path, name, max_lines=max_records + _MAX_HEADER_LINES) as utf8_path,
        utf8_path.open(encoding="utf-8") as file,
    ):
        column_line, header_line_count = _read_header(file, location)
        available = column_line.split("\t")[_FIXED_FIELD_COUNT:]
        selected = _select_samples(available, samples, location)
        if _count_lines(utf8_path) - header_line_count > max_records:
            raise location.make_error(
                f"the VCF gives more than {limits.MAX_VCF_ROWS:,} rows (records × samples)",
                "Split it, or select fewer samples.",
            )

        def iterate_valid_lines() -> Iterator[bytes]:
            yield _build_header(column_line, has_samples=bool(available)).encode()
            for line_number, line in enumerate(file, header_line_count + 1):
                if line.strip() and not line.startswith("#"):
                    _check_record(line, column_line, name, line_number)
                    record_lines.append(line_number)
                    # GT is not used, and htslib rejects the leading "/" or "|" of VCF 4.4.
                    yield f"{line.rstrip().replace('\tGT:', '\tGT_TEXT:')}\n".encode()

        with text.write_temporary_file(iterate_valid_lines()) as valid_path:
            rows = _parse_records(valid_path, name, record_lines, selected)
    return _build_table(name, pl.DataFrame(rows, _ROW_SCHEMA, orient="row"), list(selected))


def _read_header(file: IO[str], location: SourceLocation) -> tuple[str, int]:
    """Return the #CHROM line and its line number."""
    for line_number, line in enumerate(file, 1):
        if line.startswith("#CHROM\t"):
            return line.strip(), line_number
        if line.strip() and not line.startswith("##"):
            break
    raise location.make_error(
        "the VCF has no tab-separated #CHROM line before its records",
        "Check the file with `bcftools view`.",
    )


def _count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(partial(file.read, 1 << 20), b""))


def _build_header(column_line: str, has_samples: bool) -> str:
    """Declare the fields that are read, since callers' own declarations are often wrong."""
    section, keys = ("FORMAT", COUNT_KEYS) if has_samples else ("INFO", USED_INFO_KEYS)
    declarations = [f'##{section}=<ID={key},Number=.,Type=Integer,Description="">' for key in keys]
    return "\n".join(["##fileformat=VCFv4.2", *declarations, column_line, ""])


def _check_record(line: str, column_line: str, name: str, line_number: int) -> None:
    """htslib crashes the process on a record with too few fields."""
    tab_count = column_line.count("\t")
    if line.rstrip().count("\t") != tab_count or not _RECORD_START.match(line):
        raise SourceLocation(name, line_number).make_error(
            "this is not a complete VCF record",
            f"Give the header's {tab_count + 1} fields, separated by tabs, with an integer POS.",
            line.rstrip(),
        )
    if not line.endswith("\n"):
        raise SourceLocation(name, line_number).make_error(
            "the last line has no line terminator, so the file may be truncated inside it",
            "Copy the file again; or, if it is complete, add a newline at its end.",
        )


def _select_samples(
    available: list[str], requested: list[str] | None, location: SourceLocation
) -> dict[str, int]:
    """Map each selected sample to its index. A file with no sample columns has one, unnamed."""
    if requested is None and len(available) > 1:
        fix = f"Choose with `sample` in data, or `samples` in noise: {format_names(available)}."
        raise location.make_error("the VCF has several samples", fix)
    for sample in requested or []:
        if sample not in available:
            fix = suggest_names(sample, available, "samples") if available else "Remove the key."
            raise location.make_error("the VCF has no such sample", fix, sample)
    return {sample: available.index(sample) for sample in requested or available} or {"": 0}


def _parse_records(
    path: Path, name: str, record_lines: Sequence[int], samples: dict[str, int]
) -> list[_Row]:
    try:
        import cyvcf2
    except ImportError:
        raise make_missing_extra_error(SourceLocation(name), "vcf", "reading a VCF") from None
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    rows: list[_Row] = []
    line_number = None
    try:
        with closing(cyvcf2.VCF(str(path))) as reader:
            for line_number in record_lines:
                rows += _iterate_rows(next(reader), samples, name, line_number)
    except Exception as error:  # cyvcf2 reports an invalid record with a bare Exception
        if type(error) not in (Exception, OSError, ValueError, KeyError, StopIteration):
            raise
        raise SourceLocation(name, line_number).make_error(
            "this is not valid VCF", "Check the file with `bcftools view`."
        ) from None
    return rows


def _convert_counts(values: list[int]) -> Counts:
    return [
        None if value == _HTSLIB_MISSING else value
        for value in values
        if value != _HTSLIB_VECTOR_END
    ]


def _read_info_counts(record: Variant) -> dict[str, Counts]:
    values = {key: record.INFO.get(key) for key in USED_INFO_KEYS}
    return {
        key: list(value) if isinstance(value, tuple) else [value] for key, value in values.items()
    }


def _iterate_rows(
    record: Variant, samples: dict[str, int], name: str, line_number: int
) -> Iterator[_Row]:
    format_keys, alleles = record.FORMAT, [record.REF, *(record.ALT or ["."])]
    arrays = {key: record.format(key) for key in format_keys if key in COUNT_KEYS}
    sample_filters = record.format("FT") if "FT" in format_keys else None
    site = (record.CHROM, str(record.POS), alleles[0])
    record_filter = ";".join(record.FILTERS) or "."
    for sample, index in samples.items():
        if sample:
            fields = {key: _convert_counts(array[index].tolist()) for key, array in arrays.items()}
        else:
            fields = _read_info_counts(record)
        fields = {key: values for key, values in fields.items() if values.count(None) < len(values)}
        counts, total = compute_allele_counts(fields, alleles)
        if (min_count := min(filter(None, counts), default=0)) < 0:
            raise SourceLocation(name, line_number).make_error(
                "an allelic depth is negative", "Check the file.", min_count
            )
        row_filter = record_filter
        if sample_filters is not None and record_filter in ("PASS", "."):
            sample_filter = str(sample_filters[index])
            row_filter = record_filter if sample_filter in ("", ".") else sample_filter
        dp, has_plain_ad = (
            fields.get("DP", [None])[0],
            counts == fields.get("AD") and None not in counts,
        )
        for alt, alt_reads in zip(alleles[1:], counts[1:], strict=True):
            yield (*site, alt, sample, row_filter, alt_reads, total, dp, line_number, has_plain_ad)


def _build_table(name: str, rows: pl.DataFrame, samples: list[str]) -> Table:
    if rows.height and rows["alt_reads"].null_count() == rows.height:
        raise SourceLocation(name).make_error(
            "no record has allelic depths for this sample",
            "Use a caller's output with FORMAT/AD or LAD, or that of Strelka, VarScan, freebayes "
            "or LoFreq. AF × DP is no substitute.",
        )
    rows = rows.with_columns(compute_site_depths(rows))
    is_regular = rows["has_plain_ad"] & rows["depth"].eq_missing(rows["line_total"])
    is_regular &= rows.select(*_ALLELE_KEY).is_unique()
    # `irregular_count` is the number of rows whose reads are not simply AD[i] out of sum(AD).
    metadata = {"samples": samples, "irregular_count": int((~is_regular).sum())}
    table = Table.from_frame(name, rows.select(COLUMNS))
    return replace(table, find_line_number=rows["line"].item, metadata=metadata)
