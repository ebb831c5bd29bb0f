"""Reads the alleles of a table of genetic associations."""

import polars as pl

from priorlens.io.adapters.gwas import find_allele_columns
from priorlens.io.table import Table
from priorlens.spec.blocks import spec_field
from priorlens.spec.values import Node, Value

_ALLELE = r"^([ACGTN]+|[IDR0-]|<.*>)$"
_SAMPLE_ROW_COUNT = 200


class AlleleKeys(Node):
    effect_allele: Value | None = spec_field("The column of the allele that the estimate is for")
    other_allele: Value | None = spec_field("The column of the other allele")


def _read_allele_column(table: Table, column: int) -> pl.Series:
    # R's read.table parses a column that contains only the base T as logical.
    alleles = table.get_text(column).str.to_uppercase().replace("TRUE", "T")
    return alleles.replace(["", ".", "NA"], None)


def read_alleles(block: AlleleKeys, table: Table) -> pl.DataFrame | None:
    """Return the columns `effect` and `other`, or None if the table names no effect allele."""
    effect_name, other_name = find_allele_columns(table.header)
    if block.effect_allele:
        effect_column = table.find_column(block.effect_allele.text, block.effect_allele.location)
        if table.header[effect_column] == other_name:
            other_name = effect_name
    elif effect_name:
        effect_column = table.find_column(effect_name)
    elif block.other_allele:
        raise block.other_allele.location.make_error(
            "`other_allele` needs `effect_allele`", "Name the column of the effect allele."
        )
    else:
        return None
    effect = _read_allele_column(table, effect_column)
    sample = effect.drop_nulls().head(_SAMPLE_ROW_COUNT)
    if not block.effect_allele and sample.str.contains(_ALLELE).sum() <= len(sample) / 2:
        return None  # such as a plate's well A1

    other = effect.clear(len(effect))
    if block.other_allele:
        column = table.find_column(block.other_allele.text, block.other_allele.location)
        other = _read_allele_column(table, column)
    elif other_name:
        other = _read_allele_column(table, table.find_column(other_name))
        if other_name.upper() == "REF" and table.has_columns("ALT"):  # PLINK 2 tests either one
            other = other.zip_with(
                other != effect, _read_allele_column(table, table.find_column("ALT"))
            )
    return pl.DataFrame({"effect": effect, "other": other})
