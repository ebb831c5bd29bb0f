"""Guesses which spec key each column holds, from the names that are commonly used."""

import re

from priorlens.io.column_names import RATIO_COLUMN, find_raw_p_columns
from priorlens.io.table import Table

# Patterns match a header in lower case, without punctuation.
_KEY_PATTERNS = {
    "estimate": r"estimate|effect(size)?|beta|coef(ficient)?|yi|(mean)?diff(erence)?|change"
    r"|(avg)?l(og)?2?(fc|foldchange)|log(hr|or|rr)",
    "se": r"sei?|sem|stderr(or)?|standarderror|lfcse",
    "df": r"df|dof|degreesoffreedom",
    "lower": r"(95)?(ci|conf)?(low(er)?|lo)(95)?(ci)?|cil|lcl|l95",
    "upper": r"(95)?(ci|conf)?(upp(er)?|high|hi)(95)?(ci)?|ci[ru]|ucl|u95",
    "events": r"events?|responders|successes|cases|deaths|count|r|y",
    "trials": r"trials|total|patients|subjects|n|k",
    "exposure": r"exposure|(person|patient)(years|days|time)|pyears",
    "correlation": r"r|rho|corr?|correlation|pearsonr?",
    "samples": r"n|n?samples",
    "alt_reads": r"alt(reads|count|depth)|t(est|umou?r)?alt(count)?",
    "depth": r"(t|test|tumou?r|total)?depth|dp|coverage",
    "likelihood_ratio": r"likelihoodratio|lr",
    "result": r"result|call",
    "sensitivity": r"sens(itivity)?",
    "specificity": r"spec(ificity)?",
    "mean": r"mean|average",
    "sd": r"sd|stdev|standarddeviation",
    "n": r"n|size|count",
    "study": r"stud(y|ies)(id|name|lab(el)?)?|studlab|slab|trial(id|name)?|authors?",
    "cluster": r"cluster|celltype",
}
_ARM_PATTERNS = {
    "treatment": r"t|e|1|trt|treat(ment|ed)?|drug|active|exp(erimental)?|intervention|vaccine",
    "control": r"c|2|ctrl?|control|placebo|vehicle",
}
_ARM_KEY_PATTERNS = {
    "events": r"events?|responders|deaths|cases|pos|r",
    "non_events": r"nonevents?|neg",
    "trials": r"trials|total|patients|n",
    "mean": r"mean|m",
    "sd": r"sd",
    "n": r"n",
}
_METAFOR_COLUMNS = {
    "treatment": {"ai": "events", "bi": "non_events", "n1i": "trials"},
    "control": {"ci": "events", "di": "non_events", "n2i": "trials"},
}
_ARM_FORMS = (("mean", "sd", "n"), ("events", "trials"), ("events", "non_events"))


def _normalize_header(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def guess_columns(table: Table) -> dict[str, str]:
    """Maps spec keys to columns. The first of several candidates is used."""
    columns: dict[str, str] = {}
    for name in table.header:
        if RATIO_COLUMN.fullmatch(name):
            columns.setdefault("estimate", name)
        for key, pattern in _KEY_PATTERNS.items():
            if re.fullmatch(pattern, _normalize_header(name)):
                columns.setdefault(key, name)
    for name in find_raw_p_columns(table.header)[:1]:
        columns["p_value"] = name
    if "correlation" in columns:
        cells = table.get_text(table.header.index(columns["correlation"]))
        if (cells.cast(float, strict=False).abs() > 1).any():
            del columns["correlation"]  # r also abbreviates responders
    return columns


def guess_arm_columns(table: Table) -> dict[str, dict[str, str]] | None:
    """Each arm's columns by key, for a table that has a treatment and a control in every row."""
    arms: dict[str, dict[str, str]] = {arm: {} for arm in _ARM_PATTERNS}
    for name in table.header:
        header = _normalize_header(name)
        for arm, arm_pattern in _ARM_PATTERNS.items():
            if header in _METAFOR_COLUMNS[arm]:
                arms[arm].setdefault(_METAFOR_COLUMNS[arm][header], name)
            for key, pattern in _ARM_KEY_PATTERNS.items():
                if re.fullmatch(f"({arm_pattern})({pattern})|({pattern})({arm_pattern})", header):
                    arms[arm].setdefault(key, name)
    for form in _ARM_FORMS:
        if all(columns.keys() >= set(form) for columns in arms.values()):
            return {arm: {key: columns[key] for key in form} for arm, columns in arms.items()}
    return None
