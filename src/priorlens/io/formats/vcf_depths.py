"""Allelic depths of a VCF record, from the fields that each variant caller writes."""

from collections.abc import Mapping, Sequence

import polars as pl

type Counts = list[int | None]  # None is the VCF's missing value

COUNT_KEYS = ("AD", "RD", "DP", "LAA", "LAD", "AU", "CU", "GU", "TU", "TAR", "TIR", "AO", "RO")
# Below this fraction of DP, a line's depths are taken to omit the reads of another allele.
_MIN_EXPLAINED_FRACTION = 0.8


def compute_allele_counts(
    fields: Mapping[str, Counts], alleles: Sequence[str]
) -> tuple[Counts, int]:
    """Return one sample's count for REF and each ALT, and the total over all alleles."""
    counts = _select_counts(fields, alleles)
    if len(counts) != len(alleles) or counts[0] is None:
        return [None] * len(alleles), 0
    total = sum(filter(None, counts))
    if "AD" not in fields and "AU" in fields:  # Strelka also counts the bases that are no ALT
        total = sum(fields.get(f"{base}U", [0])[0] or 0 for base in "ACGT")
    if fields.get("DP") == [total]:  # no read is left for an allele whose count is missing
        counts = [count or 0 for count in counts]
    return counts, total


def _select_counts(fields: Mapping[str, Counts], alleles: Sequence[str]) -> Counts:
    """`fields` has only the keys for which the sample has a value."""
    match fields:
        case {"AD": alt, "RD": [ref]} if len(alt) == len(alleles) - 1:  # VarScan
            return [ref, *alt]
        case {"AD": depths}:
            return depths
        case {"LAD": [ref, *local_depths]}:  # VCF 4.5: LAA has the local ALTs' indices
            depth_by_index = dict(zip(fields.get("LAA", []), local_depths, strict=False))
            return [ref, *(depth_by_index.get(index) for index in range(1, len(alleles)))]
        case {"TAR": [ref, *_], "TIR": [alt, *_]}:  # Strelka's indels; the first value is tier 1
            return [ref, alt]
        case {"AU": _}:  # Strelka's SNVs
            return [fields.get(f"{allele.upper()}U", [None])[0] for allele in alleles]
        case {"RO": [ref], "AO": alt}:  # freebayes
            return [ref, *alt]
        case {"DP4": [int() as a, int() as b, int() as c, int() as d]}:  # LoFreq, by strand
            return [a + b, c + d]
    return []


def compute_site_depths(frame: pl.DataFrame) -> pl.Series:
    """Return each row's depth, including the reads of ALTs that are on other lines.

    `bcftools norm -m-`, VarDict and LoFreq write one line for each ALT, with only REF's count and
    that ALT's. `frame` has a row for each sample and ALT, with `line_total` and the line's `dp`.
    """
    site, line_total, dp = ("sample", "chrom", "pos", "ref"), pl.col("line_total"), pl.col("dp")
    alt_reads = pl.col("alt_reads").fill_null(0)
    is_distinct = pl.struct(*site, "alt").is_first_distinct()
    frame = frame.with_columns(distinct_reads=alt_reads * is_distinct)
    other_reads = pl.col("distinct_reads").sum().over(site) - alt_reads.sum().over("sample", "line")
    site_total = line_total + other_reads.clip(0)
    # Some callers count the other ALTs' reads as REF, so the sum can exceed DP.
    depth = pl.min_horizontal(site_total, pl.max_horizontal(dp.fill_null(site_total), line_total))
    is_partial = (pl.len().over("sample", "line") == 1) | (
        pl.col("alt_reads").null_count().over("sample", "line") > 0
    )
    depth = pl.when(is_partial & (depth < _MIN_EXPLAINED_FRACTION * dp)).then(dp).otherwise(depth)
    return frame.select(depth=pl.when(pl.col("alt_reads").is_not_null()).then(depth)).to_series()
