"""Looks up the macros of the narrative templates, from specific files to general ones."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import jinja2
from jinja2.runtime import Macro
from markupsafe import Markup

PACKAGED_PREFIX = "packaged"
USER_PREFIX = "user"
_WHITESPACE = re.compile(r"[ \t\r\n]+")

type Definitions = Mapping[str, Any]


@dataclass(frozen=True)
class Note:
    """A caveat, an action or a task, from `{% call add(title) %}text{% endcall %}`."""

    title: str
    text: Markup


def _normalize_whitespace(text: str) -> Markup:
    """`text` is rendered markup. No-break spaces are kept."""
    return Markup(_WHITESPACE.sub(" ", str(text)).strip(" "))


@lru_cache(256)
def load_definitions(environment: jinja2.Environment, name: str) -> Definitions:
    """The macros and variables of narrative/NAME.html.j2; a user's replace the packaged ones."""
    path = f"narrative/{name}.html.j2"
    templates = []
    for candidate in (f"{PACKAGED_PREFIX}/{path}", f"{USER_PREFIX}/{path}"):
        try:
            templates.append(environment.get_template(candidate))
        except jinja2.TemplateNotFound:
            continue
    return {key: value for template in templates for key, value in vars(template.module).items()}


def list_model_files(environment: jinja2.Environment, model: str) -> list[str]:
    """The model's file, that of its `family`, and those that every model shares."""
    definitions = load_definitions(environment, f"models/{model}")
    if not definitions:
        raise jinja2.TemplateNotFound(f"narrative/models/{model}.html.j2")
    return [f"models/{model}", definitions["family"], "claims", "inputs", "priors", "verdicts"]


class Wording:
    """The definitions of several narrative files. A macro receives `subject` as first argument.

    An attribute is the first file's variable of that name, or a function that returns the first
    non-blank output among the macros of that name.
    """

    def __init__(
        self, environment: jinja2.Environment, files: Iterable[str], *subject: object
    ) -> None:
        self._files = [load_definitions(environment, name) for name in files]
        self._subject = subject

    def _find_all(self, name: str) -> list[Any]:
        return [definitions[name] for definitions in self._files if name in definitions]

    def _render_each(self, macros: Sequence[Macro], *args: Any, **kwargs: Any) -> Iterator[Markup]:
        for macro in macros:
            if text := _normalize_whitespace(macro(*self._subject, *args, **kwargs)):
                yield text

    def _render_first(self, macros: Sequence[Macro], *args: Any, **kwargs: Any) -> Markup:
        return next(self._render_each(macros, *args, **kwargs), Markup())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not (matches := self._find_all(name)):
            raise AttributeError(name)
        return partial(self._render_first, matches) if isinstance(matches[0], Macro) else matches[0]

    def render_all(self, name: str, *args: Any) -> Markup:
        """The outputs of every macro called `name`, concatenated, general files first."""
        return Markup(" ").join(self._render_each(self._find_all(name)[::-1], *args))

    def collect_notes(self, name: str) -> list[Note]:
        """The notes that the macros called `name` add, general files first.

        The texts of notes that have the same title are concatenated.
        """
        texts: dict[str, list[Markup]] = {}

        def add(title: str, caller: Macro) -> str:
            texts.setdefault(title, []).append(_normalize_whitespace(caller()))
            return ""

        for macro in reversed(self._find_all(name)):
            macro(*self._subject, add)
        return [Note(title, Markup(" ").join(parts)) for title, parts in texts.items()]

    def collect_values(self, name: str) -> list[Any]:
        """The values that the macros called `name` pass to `add`, specific files first."""
        values = []

        def add(value: object) -> str:
            values.append(value)
            return ""

        for macro in self._find_all(name):
            macro(*self._subject, add)
        return values
