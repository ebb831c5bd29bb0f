"""Marker tables of Seurat and scanpy, whose tests count cells as replicates."""

from collections.abc import Sequence

import numpy as np

from priorlens.core.numerics.rows import Array
from priorlens.io.adapters.adapter import TableAdapter
from priorlens.io.numbers import parse_numbers, parse_numbers_or_nan
from priorlens.io.table import Table, find_column_indices, find_first_column

# scanpy adds 1e-9 to each mean, so against a mean of 0 it reports about 30 + log2(mean).
_MAX_PLAUSIBLE_LOG_FOLD_CHANGE = 15
_MAX_LOG_FOLD_CHANGE_IF_UNDETECTED = 8  # a fraction of 0 can also be a rounded one


def _specialize_seurat(header: Sequence[str]) -> TableAdapter | None:
    if not (estimate := find_first_column(header, ("avg_log2FC", "avg_logFC"))):
        return None
    return TableAdapter(
        "Seurat",
        (estimate, "p_val", "p_val_adj"),
        {"estimate": estimate, "p_value": "p_val"},
        # FindAllMarkers appends digits to repeated row names, and keeps the real name here.
        ids=("gene",) if find_column_indices(header, "gene") else (),
        adjusted_p_value="p_val_adj",
        adjustment="Bonferroni",
        replicate_unit="cell",
    )


def _find_scanpy_artefacts(table: Table) -> dict[str, Array]:
    estimate, score = (
        parse_numbers(table, table.find_column(name)) for name in ("logfoldchanges", "scores")
    )
    is_artefact = np.abs(estimate) > _MAX_PLAUSIBLE_LOG_FOLD_CHANGE
    for name in ("pct_nz_group", "pct_nz_reference"):
        if table.has_columns(name):
            is_undetected = parse_numbers_or_nan(table, table.find_column(name)) == 0
            is_artefact |= is_undetected & (np.abs(estimate) > _MAX_LOG_FOLD_CHANGE_IF_UNDETECTED)
    return {
        "one group has no expression, so scanpy's fold change is an artefact": is_artefact,
        "scanpy's test statistic and fold change have opposite signs": estimate * score < 0,
    }


def _specialize_scanpy(header: Sequence[str]) -> TableAdapter:
    return TableAdapter(
        "scanpy",
        SCANPY.signature,
        {"estimate": "logfoldchanges", "p_value": "pvals"},
        ids=("names",) if find_column_indices(header, "names") else (),
        statistic=("z", "scores"),
        adjusted_p_value="pvals_adj",
        replicate_unit="cell",
        find_exclusions=_find_scanpy_artefacts,
    )


SEURAT = TableAdapter("Seurat", ("p_val", "p_val_adj"), specialize=_specialize_seurat)
SCANPY = TableAdapter(
    "scanpy", ("scores", "logfoldchanges", "pvals"), specialize=_specialize_scanpy
)
