"""DESeq2's `results`. `lfcShrink` can keep the header, so shrinkage is detected from the values."""

from dataclasses import replace

import numpy as np

from priorlens.core.numerics.rows import Array
from priorlens.errors import SourceLocation
from priorlens.io.adapters import deseq2_tests
from priorlens.io.adapters.adapter import TableAdapter
from priorlens.io.numbers import parse_numbers
from priorlens.io.precision import compute_midpoints, sample_bounds
from priorlens.io.table import Table, find_column_indices

_MIN_BIN_ROWS = 30


def _is_likelihood_ratio_test(table: Table) -> bool:
    if table.has_columns("pvalue"):
        return deseq2_tests.find_likelihood_ratio_df(table) is not None
    # A Wald statistic has the sign of its estimate. An LRT statistic is rarely negative.
    estimate, statistic = sample_bounds(table, "log2FoldChange", "stat")
    is_negative = estimate[1] < 0
    return bool(is_negative.any() and np.mean(statistic[1][is_negative] >= 0) >= 0.9)


def _has_smaller_se_at_low_counts(table: Table) -> bool:
    """A maximum-likelihood SE grows as the counts fall. Under a normal prior it shrinks to 0."""
    if not table.has_columns("baseMean"):
        return False
    base_mean, se = map(compute_midpoints, sample_bounds(table, "baseMean", "lfcSE"))
    low, moderate = se[base_mean < 1], se[(base_mean > 3) & (base_mean < 30)]
    if min(len(low), len(moderate)) < _MIN_BIN_ROWS:
        return False
    return bool(np.median(low) < np.median(moderate))


def find_shrinkage_evidence(table: Table) -> str | None:
    """Describe what shows that the estimates are shrunken, or return None."""
    if table.has_columns("svalue"):
        return "the table has s-values"
    if table.has_columns("lfcMLE"):
        return "the table has `lfcMLE`, which DESeq2 adds only under betaPrior=TRUE"
    if table.has_columns("stat"):
        if not deseq2_tests.fits_wald_statistic(table) and not _is_likelihood_ratio_test(table):
            return "log2FoldChange / lfcSE fits no Wald, lfcThreshold or LRT `stat`"
    elif table.has_columns("pvalue") and deseq2_tests.detect_wald_test(table) is None:
        return (
            "log2FoldChange / lfcSE does not give the p-values, "
            "and there is no `stat` column to show that another test did"
        )
    if _has_smaller_se_at_low_counts(table):
        return "lfcSE is smaller for genes with almost no reads than for genes with more"
    return None


def _check_not_shrunken(table: Table) -> None:
    if evidence := find_shrinkage_evidence(table):
        raise SourceLocation(table.file).make_error(
            f"these estimates appear to be shrunken (lfcShrink or betaPrior): {evidence}. "
            "They already include a prior, which would be attributed to the data",
            "Export results(dds) as the data, with all its columns and betaPrior=FALSE. "
            "A shrunken table can be its `posterior`, or the `prior` of another experiment.",
        )


def check_renamed_columns(table: Table, estimate_column: int, se_column: int) -> None:
    """Check a table for shrinkage if `baseMean` shows that it is DESeq2's, under other names."""
    if not table.has_columns("baseMean"):
        return
    names = {estimate_column: "log2FoldChange", se_column: "lfcSE"}
    shadowed = {
        index for name in names.values() for index in find_column_indices(table.header, name)
    }
    header = (
        names.get(index, "" if index in shadowed else name)
        for index, name in enumerate(table.header)
    )
    _check_not_shrunken(replace(table, header=tuple(header)))


def _find_count_outliers(table: Table) -> dict[str, Array]:
    if not table.has_columns("pvalue"):
        return {}
    is_withheld = np.isnan(parse_numbers(table, table.find_column("pvalue")))
    return {"DESeq2 withheld the p-value (a count outlier)": is_withheld}


RESULTS = TableAdapter(
    "DESeq2",
    ("log2FoldChange", "lfcSE"),
    {"estimate": "log2FoldChange", "se": "lfcSE"},
    adjusted_p_value="padj",
    detect_test=deseq2_tests.detect_test,
    find_exclusions=_find_count_outliers,
    check_as_data=_check_not_shrunken,
)
