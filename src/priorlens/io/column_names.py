"""Classifies columns by name, in tables that no adapter recognises."""

import re
from collections.abc import Sequence

from priorlens.errors import SourceLocation, format_names
from priorlens.io.table import Table, find_first_column

RATIO_COLUMN = re.compile(
    r"a?[hor]r|irr|(hazard|odds|risk|rate)[._ -]?ratio|relative[._ -]?risk|exp[._(]?(coef|b)[.)]?",
    re.IGNORECASE,
)
FOLD_CHANGE_COLUMN = re.compile(
    r"(?!.*(log|ln|l2))((.*[._ -])?(fc|fold([._ -]?changes?)?)([._ -].*)?|(.*[._ -])?ratio)",
    re.IGNORECASE,
)
# Names are matched in any case and with any punctuation: "p value" also finds P.Value.
P_VALUE_NAMES = ("p value", "p val", "pvals", "p", "Pr(>|t|)", "Pr(>|z|)", "P>|t|", "P>|z|")
STATISTIC_NAMES = (
    *("t", "t value", "t stat", "t statistic", "t ratio"),
    *("z", "z value", "z score", "statistic", "stat"),
)
SQUARED_STATISTIC_NAMES = ("F", "F value", "F statistic", "F stat", "LR", "chisq", "chi2")
LOWER_NAMES = (
    "lower",
    "CI.L",
    "conf.low",
    "ci lower",
    "lower ci",
    "lower CL",
    "ci.lb",
    "LCL",
    "L95",
    "2.5 %",
)
UPPER_NAMES = (
    "upper",
    "CI.R",
    "conf.high",
    "ci upper",
    "upper ci",
    "upper CL",
    "ci.ub",
    "UCL",
    "U95",
    "97.5 %",
)

_ADJUSTED = re.compile(
    r"adj|fdr|bonf|(?<!un)corrected"
    r"|(^|[^a-z])(q[._ -]?(val(ue)?s?)?|bh|holm|fwer|lfsr|s[._ -]?values?)($|[^a-z])",
    re.IGNORECASE,
)
_ADJUSTED_P_VALUE = re.compile(
    r"fdr|bh|fwer|holm|bonferroni|q[._ -]?(val(ue)?s?)?"
    r"|(adj(usted)?|fdr|bh|bonf(erroni)?)[._ -]?[pq][._ -]?(val(ue)?s?)?"
    r"|p[._ -]?(val(ue)?s?)?[._ -]?(adj(ust(ed)?)?|fdr|bh|bonf(erroni)?)",
    re.IGNORECASE,
)
_RAW_P_VALUE = re.compile(r"(^|[^a-z])(p[._ -]?val(ue)?s?|p)($|[^a-z])", re.IGNORECASE)


def is_adjusted(name: str) -> bool:
    return bool(_ADJUSTED.search(re.sub("(un|non)[._ -]?adj", "", name, flags=re.IGNORECASE)))


def find_raw_p_columns(header: Sequence[str]) -> list[str]:
    return [name for name in header if _RAW_P_VALUE.search(name) and not is_adjusted(name)]


def find_p_value_column(header: Sequence[str]) -> str | None:
    """Return the column of raw p-values that most likely belongs to the table's estimate."""
    candidates = [name for name in find_raw_p_columns(header) if "log" not in name.casefold()]
    return find_first_column(header, P_VALUE_NAMES) or (
        candidates[0] if len(candidates) == 1 else None
    )


def find_adjusted_p_value_column(header: Sequence[str]) -> str | None:
    return next((name for name in header if _ADJUSTED_P_VALUE.fullmatch(name)), None)


def check_raw_p_available(table: Table, location: SourceLocation) -> None:
    adjusted = [name for name in table.header if is_adjusted(name)]
    if adjusted and not find_raw_p_columns(table.header):
        raise location.make_error(
            f"{table.file} has only adjusted p-values ({format_names(adjusted)}), "
            "from which no standard error can be recovered",
            "Export the standard errors, confidence intervals or raw p-values, "
            "and name them with `se`, `lower` and `upper`, or `p_value`.",
        )
