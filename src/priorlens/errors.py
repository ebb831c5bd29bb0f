"""Input errors, each with its source location, its message and a fix."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches

_MAX_VALUE_LENGTH = 80
_MAX_REPORTED_ERRORS = 50


@dataclass(frozen=True)
class SourceLocation:
    """A position in a spec or a table."""

    file: str = ""
    line: int | None = None
    key: str = ""

    def __str__(self) -> str:
        parts = (self.file, f"line {self.line}" if self.line else "", truncate_text(self.key, 200))
        return ", ".join(part for part in parts if part)

    def make_error(self, message: str, fix: str, value: object = None) -> InputError:
        return InputError([InputIssue(self, message, fix, None if value is None else str(value))])


@dataclass(frozen=True)
class InputIssue:
    location: SourceLocation
    message: str
    fix: str
    value: str | None = None  # the offending input

    def __str__(self) -> str:
        prefix = f"{self.location}: " if str(self.location) else ""
        suffix = "" if self.value is None else f" (found {truncate_text(self.value)!r})"
        return f"{prefix}{self.message}{suffix}.\n  Fix: {self.fix}"


class InputError(Exception):
    """Bad input or a missing program. The command line exits with status 2."""

    def __init__(self, problems: Iterable[InputIssue]) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(self.problems)

    def __str__(self) -> str:
        count = len(self.problems)
        lines = [str(problem) for problem in self.problems[:_MAX_REPORTED_ERRORS]]
        if count > _MAX_REPORTED_ERRORS:
            lines.append(f"... and {count - _MAX_REPORTED_ERRORS:,} more.")
        return "\n".join(lines if count == 1 else [f"{count:,} problems:", *lines])


class NumericalError(ArithmeticError):
    """A quadrature or root search that did not converge."""


class ErrorCollector:
    """Accumulates input errors, so that one run reports them all."""

    def __init__(self, issues: Iterable[InputIssue] = ()) -> None:
        self.issues = list(issues)

    def add(self, location: SourceLocation, message: str, fix: str, value: object = None) -> None:
        self.issues.extend(location.make_error(message, fix, value).problems)

    @contextmanager
    def collect(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.issues.extend(error.problems)

    def raise_if_any(self) -> None:
        if self.issues:
            raise InputError(self.issues)


def truncate_text(text: str, limit: int = _MAX_VALUE_LENGTH) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def format_names(names: Iterable[object], max_count: int = 25) -> str:
    texts = [truncate_text(str(name)) or "(unnamed)" for name in names]
    return ", ".join(texts[:max_count]) + (", …" if len(texts) > max_count else "")


def suggest_names(word: str, known: Iterable[str], noun: str) -> str:
    """The fix for a misspelt name: the closest match in `known`, then all of `known`."""
    by_lower_case = {name.lower(): name for name in known}
    nearest = get_close_matches(word.lower()[:200], by_lower_case, n=1)
    suggestion = f"Did you mean {by_lower_case[nearest[0]]!r}? " if nearest else ""
    return f"{suggestion}The {noun} are: {format_names(by_lower_case.values())}."


def make_missing_extra_error(location: SourceLocation, extra: str, purpose: str) -> InputError:
    fix = f'In the priorlens directory, run: pip install ".[{extra}]"'
    return location.make_error(f"{purpose} needs the `{extra}` extra", fix)


def parse_choices(text: str | Iterable[str], known: Collection[str], key: str) -> tuple[str, ...]:
    """Parses comma-separated names, and returns them in the order of `known`."""
    words = text.split(",") if isinstance(text, str) else text
    names = [word.strip().lower() for word in words if word.strip()] or [""]
    for name in names:
        if name not in known:
            raise SourceLocation(key=key).make_error(
                "unknown choice", suggest_names(name, known, "choices"), name
            )
    return tuple(name for name in known if name in names)
