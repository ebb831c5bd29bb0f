"""One analysis of a starter spec, as lines of YAML with comments."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import yaml

from priorlens.errors import format_names

_MAX_LISTED_CHOICES = 40
_PRIOR_LINES = {
    "effect": ("mean:", "sd:  # or give a 95% interval, as lower and upper"),
    "ratio": ("lower:  # the ends of a 95% interval for the ratio", "upper:"),
    "proportion": ("mean:", "size:  # how many trials the prior is worth"),
    "rate": ("mean:", "sd:"),
    "edge": ("probability:  # that a pair is linked",),
    "variant": ("probability:  # that a locus holds a variant",),
}
PER_ROW_HINT = "# For one prior a row, name columns of the data's table, or give another `table`."
ADAPTIVE_HINT = "# With no prior of your own, `prior: {adaptive: true}` fits one to these data."
NOISE_LINES = ("mean:  # the error rate; or give normals' alt_reads and depth", "size:")


class Draft(NamedTuple):
    model: str
    lines: list[str]
    is_recognised: bool = True


def format_scalar(text: str) -> str:
    """A YAML scalar on one line, since it may be placed in a comment."""
    if re.fullmatch(r"(\.\./)*[A-Za-z][\w./-]*", text):
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf).strip()


def format_choices(names: Iterable[str]) -> str:
    return format_names(map(format_scalar, names), _MAX_LISTED_CHOICES)


def format_block(key: str, *lines: str) -> list[str]:
    return [f"{key}:", *(f"  {line}" for line in lines)]


def format_prior(kind: str, *hints: str) -> list[str]:
    return format_block(
        "prior",
        "# What was believed before these data. It has no default: state it.",
        *_PRIOR_LINES[kind],
        *hints,
        "# source: where it came from",
        "# rationale: why it applies here",
    )
