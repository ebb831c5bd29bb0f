"""The works that documents cite, from the references/*.yaml files of the templates."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import jinja2
import yaml

from priorlens.report.environment import read_sources

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(frozen=True)
class Reference:
    """A journal article. Each author is "Family, I. J."; a final "others" stands for et al."""

    key: str
    authors: list[str]
    year: str
    title: str
    journal: str
    volume: str
    pages: str
    doi: str

    @property
    def citation(self) -> str:
        """The form used in running text, such as "Love et al. 2014"."""
        families = [author.partition(",")[0] for author in self.authors]
        is_long = len(families) > 2 or "others" in families
        return f"{f'{families[0]} et al.' if is_long else ' and '.join(families)} {self.year}"

    @property
    def author_list(self) -> str:
        parts = (author.partition(",") for author in self.authors)
        names = (
            f"{family} {re.sub('[. ]', '', initials)}".strip() for family, _, initials in parts
        )
        return ", ".join("et al." if name == "others" else name for name in names)


@lru_cache(4)
def load_references(environment: jinja2.Environment) -> Mapping[str, Reference]:
    names = environment.list_templates(filter_func=lambda name: name.startswith("references/"))
    return {
        key: Reference(key, **fields)
        for name in names
        if name.endswith(".yaml")
        for key, fields in yaml.load(read_sources(environment, name), _LOADER).items()
    }


def _format_entry(reference: Reference) -> str:
    fields = {
        "author": " and ".join(reference.authors),
        "title": f"{{{reference.title}}}",  # the inner braces preserve capitals
        "journal": reference.journal,
        "year": reference.year,
        "volume": reference.volume,
        "pages": reference.pages.replace("–", "--"),
        "doi": reference.doi,
    }
    lines = [f"  {name} = {{{value}}}," for name, value in fields.items()]
    return "\n".join([f"@article{{{reference.key},", *lines, "}\n"]).replace("&", r"\&")


def format_bibtex(references: Iterable[Reference]) -> str:
    return "\n".join(map(_format_entry, references))
