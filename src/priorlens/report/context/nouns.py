"""Infers what the rows of a table are, and how the spec's `unit` fits into a sentence."""

import re

from priorlens.results.analyses import AnalysisFindings

_SAMPLED_ID_COUNT = 20
_ID_PATTERNS = {
    "pathway": r"(HALLMARK|KEGG|REACTOME|BIOCARTA|WP|PID|GOBP)_|R-[A-Z]{3}-\d",
    "gene": r"ENS[A-Z]*G\d",
    "transcript": r"ENS[A-Z]*T\d",
    "variant": r"rs\d+$",
}
_ID_COLUMN_NOUNS = {
    noun: noun
    for noun in (
        *("pathway", "protein", "transcript", "metabolite", "peak", "probe", "variant", "gene"),
        *("site", "school", "hospital", "centre", "trial", "drug", "compound", "endpoint"),
    )
} | {"symbol": "gene", "snp": "variant", "rsid": "variant"}
_GENE_TOOLS = ("DESeq2", "edgeR", "limma", "Seurat", "scanpy")
_QUANTITY_NAME = re.compile(
    r"^(log|ln\b)|\b(change|ratio|difference|score|effect|coefficient|slope|rate|risk|odds"
    r"|proportion|fraction|incidence|prevalence|beta|size|OR|HR|RR)$"
)


def infer_item_noun(analysis: AnalysisFindings) -> str | None:
    """A singular noun with a regular plural, or None if the inputs do not show one."""
    ids = analysis.table["item"].head(_SAMPLED_ID_COUNT)
    for noun, pattern in _ID_PATTERNS.items():
        if all(re.match(pattern, item) for item in ids):
            return noun
    if analysis.data.metadata.get("gene_sets"):
        return "gene set"
    words = re.findall("[a-z]+", " ".join(analysis.data.metadata.get("id", ())).lower())
    for word, noun in _ID_COLUMN_NOUNS.items():
        if word in words:
            return noun
    if analysis.data.tool == "GWAS":
        return "variant"
    return "gene" if str(analysis.data.tool).startswith(_GENE_TOOLS) else None


def is_quantity_name(unit: str) -> bool:
    """True for "log2 fold change", which names the quantity; False for "mmHg", which follows it."""
    return bool(_QUANTITY_NAME.search(unit))
