"""Orients a prior table's effects to the data's effect alleles."""

import numpy as np
import polars as pl

from priorlens.binding import join
from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.core.numerics.rows import Array

_COMPLEMENTS = {"A": "T", "C": "G", "G": "C", "T": "A"}


def _complement(allele: pl.Expr) -> pl.Expr:
    """Null for an indel, whose anchor base differs between the strands."""
    return allele.replace_strict(_COMPLEMENTS, default=None)


def _classify_pairs(data: pl.DataFrame, prior: pl.DataFrame) -> pl.DataFrame:
    """Return `sign` (0 if the alleles differ), `is_complemented` and `is_palindromic`."""
    pairs = data.with_columns(prior_effect=prior["effect"], prior_other=prior["other"])
    effect, other, prior_effect, prior_other = map(pl.col, pairs.columns)
    is_same = (effect == prior_effect) & (other == prior_other).fill_null(True)
    # With neither other allele known, complementary effect alleles may be a change of strand.
    may_be_complement = (
        other.is_null() & prior_other.is_null() & effect.eq_missing(_complement(prior_effect))
    )
    is_swapped = (
        (effect != prior_effect)
        & (effect == prior_other).fill_null(True)
        & (other == prior_effect).fill_null(True)
        & ~may_be_complement
    )
    opposite_effect, opposite_other = _complement(prior_effect), _complement(prior_other)
    direct_sign = pl.when(is_same).then(1).when(is_swapped).then(-1)
    opposite_sign = (
        pl.when((effect == opposite_effect) & (other == opposite_other))
        .then(1)
        .when((effect == opposite_other) & (other == opposite_effect))
        .then(-1)
    )
    is_palindromic = (other == _complement(effect)) | (prior_other == opposite_effect)
    return pairs.select(
        sign=pl.coalesce(direct_sign, opposite_sign, 0),
        is_complemented=direct_sign.is_null() & opposite_sign.is_not_null(),
        is_palindromic=is_palindromic.fill_null(False),
    )


def read_allele_signs(data: SourceTable, prior: SourceTable) -> Reading[Array] | None:
    """Return the factor, 1 or −1, for each row of `prior`; None unless both tables have alleles.

    The metadata `alleles` counts the matched rows that were swapped, complemented, mismatched
    and ambiguous.
    """
    for source, other in ((data, prior), (prior, data)):
        if source.has_specified_alleles and other.table and other.alleles is None:
            raise other.location.make_error(
                f"alleles cannot be aligned, since none were found in {other.table.file}",
                "Name its columns with `effect_allele` and `other_allele` too.",
            )
    if data.alleles is None or prior.alleles is None:
        return None
    prior_rows = join.match_sources(data, prior).rows
    data_rows = np.flatnonzero(prior_rows >= 0)
    prior_rows = prior_rows[data_rows]
    pairs = _classify_pairs(data.alleles[data_rows], prior.alleles[prior_rows])
    pair_signs, is_complemented, is_palindromic = (column.to_numpy() for column in pairs)
    is_ambiguous = is_palindromic & is_complemented.any() & (pair_signs != 0)

    def mark_prior_rows(mask: Array) -> Array:
        return np.bincount(prior_rows[mask], minlength=prior.row_count) > 0

    signs = np.ones(prior.row_count)
    signs[prior_rows] = pair_signs
    reader = ColumnReader(prior)
    reader.exclude_rows(
        mark_prior_rows(pair_signs != signs[prior_rows]),
        "several data rows have this id, with different alleles",
    )
    reader.exclude_rows(signs == 0, "the alleles differ from the data's")
    reader.exclude_rows(
        mark_prior_rows(is_ambiguous),
        "the strand of an A/T or C/G variant is unknown, since other variants changed strand",
    )
    is_usable = reader.exclusions.usable[prior_rows]
    counts = {
        "matched": len(data_rows),
        "swapped": int(np.sum((pair_signs < 0) & is_usable)),
        "complemented": int(np.sum(is_complemented & is_usable)),
        "mismatched": int(np.sum(pair_signs == 0)),
        "ambiguous": int(is_ambiguous.sum()),
    }
    return reader.build_reading(np.where(signs == 0, 1, signs), metadata={"alleles": counts})
