"""Normalises ids made of a chromosome, a position and alleles, so that their spellings match."""

from collections.abc import Sequence
from itertools import takewhile

import polars as pl

from priorlens.io.table import find_first_column

_NAMES_BY_ROLE = {
    "chrom": ("chrom", "chr", "chromosome", "seqnames", "contig"),
    "pos": ("pos", "position", "bp", "base_pair_location", "genpos", "start", "start_position"),
    "ref": ("ref", "reference", "ref_allele", "reference_allele"),
    "alt": ("alt", "alternate", "alt_allele", "alternate_allele"),
}
_VARIANT = pl.Struct({"offset": pl.Int64, "ref": pl.String, "alt": pl.String})


def _count_shared_bases(ref: str, alt: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, ref, alt, strict=False)))


def _trim_alleles(ref: str, alt: str) -> tuple[int, str, str]:
    """Remove shared trailing, then leading bases, down to one. Return the position's offset too."""
    max_length = min(len(ref), len(alt)) - 1
    suffix_length = min(_count_shared_bases(ref[::-1], alt[::-1]), max_length)
    ref, alt = ref[: len(ref) - suffix_length], alt[: len(alt) - suffix_length]
    offset = min(_count_shared_bases(ref, alt), max_length - suffix_length)
    return offset, ref[offset:], alt[offset:]


def _trim_variants(alleles: pl.Series) -> pl.Series:
    frame = alleles.struct.unnest().select(offset=pl.lit(0, pl.Int64), ref="ref", alt="alt")
    is_trimmable = pl.all_horizontal(pl.col("ref", "alt").str.contains("^[ACGTN]{2,}$"))
    rows = frame.with_row_index().filter(is_trimmable)
    if rows.is_empty():
        return frame.to_struct()
    trimmed = [_trim_alleles(ref, alt) for ref, alt in rows.select("ref", "alt").iter_rows()]
    columns = zip(frame.get_columns(), zip(*trimmed, strict=True), strict=True)
    return pl.DataFrame(
        [column.scatter(rows["index"], values) for column, values in columns]
    ).to_struct()


def normalize_locus_ids(columns: Sequence[pl.Expr], names: Sequence[str]) -> list[pl.Expr]:
    """`names` are the data's id columns. Unless one is a position, `columns` are unchanged."""
    normalized = list(columns)
    indices = {
        role: names.index(name)
        for role, role_names in _NAMES_BY_ROLE.items()
        if (name := find_first_column(names, role_names))
    }
    if "pos" not in indices or len(names) != len(columns):
        return normalized
    if "chrom" in indices:
        chrom = columns[indices["chrom"]].str.to_uppercase().str.strip_prefix("CHR")
        normalized[indices["chrom"]] = chrom.replace("M", "MT")
    for role in indices.keys() & {"ref", "alt"}:
        # R's read.table parses a column that contains only the base T as logical.
        normalized[indices[role]] = columns[indices[role]].str.to_uppercase().replace("TRUE", "T")

    # R writes 27000000 as 2.7e+07, pandas as 27000000.0 and a spreadsheet as 27,000,000.
    text = columns[indices["pos"]]
    number = text.str.replace_all(r"[,\s]([0-9]{3})", "${1}").cast(pl.Float64, strict=False)
    position: pl.Expr = pl.when(number == number.floor()).then(number.cast(pl.Int64, strict=False))
    if "ref" in indices and "alt" in indices:
        alleles = pl.struct(ref=normalized[indices["ref"]], alt=normalized[indices["alt"]])
        variant = alleles.map_batches(_trim_variants, _VARIANT, is_elementwise=True).struct
        position += variant.field("offset")
        normalized[indices["ref"]], normalized[indices["alt"]] = (
            variant.field("ref"),
            variant.field("alt"),
        )
    normalized[indices["pos"]] = position.cast(pl.String).fill_null(text)
    return normalized
