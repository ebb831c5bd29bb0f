"""Filters for the grammar of a sentence. Markup stays markup, and plain text stays plain."""

import html
import re
from collections.abc import Iterable

from jinja2.runtime import LoopContext
from markupsafe import Markup

from priorlens.report.filters import numbers
from priorlens.results.rules import VERDICTS

_MAX_UNBROKEN_LENGTH = 22
_QUANTITY_NAMES = {
    "ppv": "the PPV",
    "npv": "the NPV",
    "claims": "the number of claims",
    "rows": "the number of rows",
    "data_contradict": "contradiction by the data",
}
_SUPERSCRIPTS = str.maketrans("0123456789−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")


def select_form(count: float, singular: str, plural: str) -> str:
    """The form of a verb or pronoun that agrees with `count`; "none" takes the singular."""
    return singular if count in (0, 1) else plural


def format_count_of(count: float, singular: str, plural: str | None = None) -> str:
    noun = singular if count == 1 else plural or f"{singular}s"
    return f"{numbers.format_count(count)}\u00a0{noun}"


def spell_count(count: float) -> str:
    """For "the one that" and "none of", where a digit would read badly."""
    return {0: "none", 1: "one"}.get(round(count)) or numbers.format_count(count)


def format_degrees(degrees: float) -> Markup:
    return numbers.format_plain(degrees, 3) + (" degree" if degrees == 1 else " degrees")


def get_separator(loop: LoopContext, conjunction: str = "and") -> str:
    """What follows an item of a list: a comma, the conjunction, or nothing."""
    return "" if loop.last else f" {conjunction} " if loop.revindex == 2 else ", "


def format_list(
    items: Iterable[str], conjunction: str = "and", limit: int = 100, total: int | None = None
) -> Markup:
    """Such as "a, b and c"; past `limit` of `total` items, "a, b and 7 others"."""
    items = list(items)
    total = total or len(items)
    if total > min(limit, len(items)):
        items = items[: limit - 1]
        items.append(format_count_of(total - len(items), "other"))
    head = Markup(", ").join(items[:-1])
    return Markup(f" {conjunction} ").join([head, *items[-1:]] if head else items)


def add_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def capitalize_first_word(text: str) -> str:
    """Leaves a first word such as "mmHg", "p53" or "limma", whose case is fixed."""
    is_ordinary = re.match(r"(?!limma|scanpy)(log\d+|[a-z]+)(?=[\s,:;-]|$)", text)
    return text[:1].upper() + text[1:] if is_ordinary else text


def lower_first_letter(text: str) -> str:
    return text[:1].lower() + text[1:]


def end_sentence(text: str) -> str:
    text = text.strip()
    return text if text.endswith((".", "!", "?")) else text + "."


def replace_hyphen_minus(text: str) -> str:
    return re.sub(r"-(?=\d)", "−", text)


def describe_column(column: str) -> str:
    if column in VERDICTS:
        return f"the number of {column} rows"
    return _QUANTITY_NAMES.get(column, f"the {column.replace('_', ' ')}")


def insert_break_points(name: str) -> Markup:
    """A long id may wrap after its underscores."""
    text = Markup.escape(name)
    return text.replace("_", Markup("_<wbr>")) if len(name) > _MAX_UNBROKEN_LENGTH else text


def replace_backticks(text: str) -> str:
    """Messages put the spec's keys in backticks; documents put them in quotation marks."""
    return re.sub(r"`([^`]*)`", r"“\1”", text)


def extract_cause(reason: str) -> str:
    """A row's `reason`, without the advice to the author that may follow a semicolon."""
    return replace_backticks(reason.split("; ")[0])


def convert_to_text(value: str) -> str:
    """Markup as plain text, for figures, attributes and the terminal."""
    if not isinstance(value, Markup):
        return value
    markup = re.sub("<sup>(.*?)</sup>", lambda match: match[1].translate(_SUPERSCRIPTS), str(value))
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


FILTERS = {
    "agree": select_form,
    "breakable": insert_break_points,
    "capital": capitalize_first_word,
    "cause": extract_cause,
    "counted": format_count_of,
    "degrees": format_degrees,
    "listed": format_list,
    "minus": replace_hyphen_minus,
    "quantity": describe_column,
    "quoted": replace_backticks,
    "sentence": end_sentence,
    "spelled": spell_count,
    "text": convert_to_text,
    "then": get_separator,
    "uncapital": lower_first_letter,
    "with_article": add_article,
}
