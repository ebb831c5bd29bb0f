"""edgeR's `topTags`, from the quasi-likelihood, likelihood-ratio or exact test."""

from dataclasses import replace

from priorlens.errors import SourceLocation
from priorlens.io.adapters.adapter import TableAdapter
from priorlens.io.table import Table


def _check_not_treat(table: Table) -> None:
    if table.has_columns("unshrunk.logFC"):
        raise SourceLocation(table.file).make_error(
            "this is edgeR's glmTreat, whose p-values test a threshold and give no standard error",
            "Export topTags(glmQLFTest(fit), n=Inf), "
            "and state the threshold as `claim: {beyond: …}`.",
        )


_TOP_TAGS = TableAdapter(
    "edgeR", (), {"estimate": "logFC", "p_value": "PValue"}, adjusted_p_value="FDR"
)
QUASI_LIKELIHOOD = replace(
    _TOP_TAGS,
    name="edgeR quasi-likelihood",
    signature=("logFC", "F", "PValue"),
    statistic=("F", "F"),
)
LIKELIHOOD_RATIO = replace(
    _TOP_TAGS,
    name="edgeR likelihood-ratio",
    signature=("logFC", "LR", "PValue"),
    statistic=("LR", "LR"),
)
EXACT = replace(
    _TOP_TAGS,
    name="edgeR exact-test",
    signature=("logFC", "logCPM", "PValue"),
    check=_check_not_treat,
)
