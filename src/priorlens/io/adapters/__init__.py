"""The registry of table adapters, which recognise another tool's output by its columns.

A package adds a `TableAdapter` through the entry-point group `priorlens.adapters`.
"""

from collections.abc import Sequence

from priorlens.io.adapters.adapter import TableAdapter, ToolTest
from priorlens.io.table import find_column_indices
from priorlens.registry import Registry

__all__ = ["ADAPTERS", "TableAdapter", "ToolTest", "collect_header_hints", "detect_adapter"]

# The first adapter whose signature matches is used.
_BUILTINS = {
    "deseq2": "deseq2:RESULTS",
    "limma": "limma:TOP_TABLE",
    "edger_quasi_likelihood": "edger:QUASI_LIKELIHOOD",
    "edger_likelihood_ratio": "edger:LIKELIHOOD_RATIO",
    "edger_exact": "edger:EXACT",
    "string_export": "string_db:WEB_EXPORT",
    "string_links": "string_db:LINKS",
    "string_api": "string_db:API",
    "seurat": "single_cell:SEURAT",
    "scanpy": "single_cell:SCANPY",
    "gwas": "gwas:SUMMARY_STATISTICS",
}
ADAPTERS = Registry(
    "priorlens.adapters",
    TableAdapter,
    {name: f"{__name__}.{reference}" for name, reference in _BUILTINS.items()},
)
_VCF = TableAdapter(
    "VCF",
    ("chrom", "pos", "ref", "alt", "sample", "alt_reads", "depth"),
    ids=("chrom", "pos", "ref", "alt"),
)


def collect_header_hints() -> frozenset[str]:
    """Return the adapters' column names, which help to locate a header."""
    names = {name for adapter in ADAPTERS.values() for name in adapter.signature if len(name) > 2}
    return frozenset(names | {"#node1", "#CHROM"})


def detect_adapter(header: Sequence[str], from_vcf: bool = False) -> TableAdapter | None:
    if from_vcf:
        return _VCF
    for adapter in ADAPTERS.values():
        if all(find_column_indices(header, name) for name in adapter.signature):
            match = adapter.specialize(header) if adapter.specialize else adapter
            if match:
                return match
    return None
