"""Merges the texts that several analyses have in common."""

from collections.abc import Iterable
from dataclasses import dataclass

from markupsafe import Markup


@dataclass(frozen=True)
class SharedText:
    """A text, and the names of the analyses for which it is the same."""

    names: tuple[str, ...]
    text: Markup


@dataclass(frozen=True)
class Topic:
    """The notes of all analyses that have one title."""

    title: str
    entries: tuple[SharedText, ...]
    names: tuple[str, ...]  # of every analysis that has such a note


def merge_texts(pairs: Iterable[tuple[str, Markup]]) -> tuple[SharedText, ...]:
    names: dict[Markup, list[str]] = {}
    for name, text in pairs:
        if text:
            names.setdefault(text, []).append(name)
    return tuple(SharedText(tuple(shared), text) for text, shared in names.items())
