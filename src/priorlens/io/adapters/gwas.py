"""GWAS summary statistics: GWAS-SSF, PLINK, METAL, REGENIE, BOLT-LMM, SAIGE and similar layouts."""

import re
from collections.abc import Sequence

from priorlens.errors import SourceLocation, format_names
from priorlens.io.adapters.adapter import TableAdapter
from priorlens.io.column_names import P_VALUE_NAMES
from priorlens.io.table import Table, find_first_column

_LOG_ESTIMATES = ("beta", "effect", "b", "log_odds", "logOR")
_RATIO_ESTIMATES = ("odds_ratio", "OR", "hazard_ratio")
_STANDARD_ERRORS = ("standard_error", "SE", "StdErr", "LOG(OR)_SE", "sebeta", "se_beta")
_VARIANT_IDS = ("rsid", "rsids", "rs_id", "SNP", "MarkerName", "MarkerID", "ID", "variant_id")
_CHROMOSOMES = ("chromosome", "CHR", "CHROM")
_POSITIONS = ("base_pair_location", "BP", "POS", "position", "GENPOS")
_EFFECT_ALLELES = ("effect_allele", "EA", "A1", "tested_allele")
_OTHER_ALLELES = (
    *("other_allele", "non_effect_allele", "NEA", "OA", "A2", "A0", "OMITTED", "AX", "REF"),
)
_FREQUENCY_TOKENS = frozenset(("FREQ", "FRQ", "AF", "AC", "COUNT"))


def find_allele_columns(header: Sequence[str]) -> tuple[str | None, str | None]:
    """Return the columns of the effect allele and the other allele, by their usual names."""

    def find_column(*names: str) -> str | None:
        return find_first_column(header, names)

    if effect_allele := find_column(*_EFFECT_ALLELES):
        return effect_allele, find_column(*_OTHER_ALLELES)
    if find_column("ALLELE1") and find_column("ALLELE0"):  # REGENIE and BOLT-LMM
        return find_column("ALLELE1"), find_column("ALLELE0")
    if find_column("Allele1") and find_column("Allele2"):
        is_saige = find_column("AF_Allele2", "AC_Allele2")  # METAL's effect is that of Allele1
        return (
            (find_column("Allele2"), find_column("Allele1"))
            if is_saige
            else (find_column("Allele1"), find_column("Allele2"))
        )
    if find_column("ALT") and find_column("REF"):
        return find_column("ALT"), find_column("REF")
    pairs = _find_qualified_allele_columns(header)
    return pairs[0] if len(pairs) == 1 else (None, None)


def _find_qualified_allele_columns(header: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs of columns whose names differ only in the allele, such as UKB_A1 and UKB_A2."""
    names = {tuple(re.split(r"[\W_]+", name.upper())): name for name in header}
    return [
        (name, names[other_tokens])
        for tokens, name in names.items()
        if not _FREQUENCY_TOKENS.intersection(tokens)
        for effect, other in (("A1", "A2"), ("EA", "NEA"), ("EA", "OA"))
        if effect in tokens
        and (other_tokens := tuple(other if token == effect else token for token in tokens))
        in names
    ]


def _check_single_term(table: Table) -> None:
    """Without `hide-covar`, PLINK also writes a row for each covariate of each variant."""
    if not table.has_columns("TEST"):
        return
    terms = table.get_text(table.find_column("TEST")).drop_nulls().unique(maintain_order=True)
    if len(terms) > 1:
        raise SourceLocation(table.file, key="column TEST").make_error(
            f"the table has rows for several model terms: {format_names(terms)}",
            f"Select the variant's own term, such as `where: {{TEST: {terms[0]}}}`.",
        )


def _specialize(header: Sequence[str]) -> TableAdapter | None:
    log_estimate = find_first_column(header, _LOG_ESTIMATES)
    estimate = log_estimate or find_first_column(header, _RATIO_ESTIMATES)
    se = find_first_column(header, _STANDARD_ERRORS)
    key, column = ("se", se) if se else ("p_value", find_first_column(header, P_VALUE_NAMES))
    effect_allele, _ = find_allele_columns(header)
    if not (estimate and column and effect_allele):
        return None
    variant_id, chromosome, position = (
        find_first_column(header, names) for names in (_VARIANT_IDS, _CHROMOSOMES, _POSITIONS)
    )
    locus = (chromosome, position) if chromosome and position else ()
    return TableAdapter(
        "GWAS",
        (estimate, column, effect_allele),
        {"estimate": estimate, key: column},
        ids=(variant_id,) if variant_id else locus,
        is_ratio=log_estimate is None,
        has_natural_logs=True,
        check=_check_single_term,
    )


SUMMARY_STATISTICS = TableAdapter("GWAS", (), specialize=_specialize)
