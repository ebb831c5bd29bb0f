"""Detects files in a user's template directory that no document will load."""

import logging
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path

import priorlens_templates

PACKAGED_DIRECTORY = Path(priorlens_templates.__file__).parent
_TEMPLATE_SUFFIXES = (".j2", ".css", ".js", ".tex", ".html", ".yaml")
# A new file in these directories adds a document, a plugin's wording or references.
_EXTENSIBLE_PATTERNS = (
    "documents/*.html.j2",
    "narrative/models/*.html.j2",
    "narrative/extensions/*.html.j2",
    "references/*.yaml",
)

_logger = logging.getLogger("priorlens")


def _list_templates(directory: Path) -> list[str]:
    paths = (path.relative_to(directory) for path in directory.rglob("*") if path.is_file())
    return sorted(
        path.as_posix()
        for path in paths
        if path.suffix in _TEMPLATE_SUFFIXES and not path.as_posix().startswith(".")
    )


def _find_nearest_name(name: str, packaged_names: list[str]) -> str | None:
    """The packaged file with a similar stem, preferably in the same directory."""

    def get_stem(path: str) -> str:
        return Path(path).name.partition(".")[0].lower()

    stems = get_close_matches(get_stem(name), {*map(get_stem, packaged_names)}, n=1, cutoff=0.75)
    candidates = [candidate for candidate in packaged_names if get_stem(candidate) in stems]
    return next(iter(get_close_matches(name, candidates, n=1, cutoff=0)), None)


def warn_about_unmatched_overrides(directory: Path, requested_templates: Collection[str]) -> None:
    """Logs each template that has no packaged counterpart and that no other template names."""
    packaged_names, names = _list_templates(PACKAGED_DIRECTORY), _list_templates(directory)
    sources = {name: (directory / name).read_bytes() for name in names}
    for name in names:
        is_referenced = any(name.encode() in sources[other] for other in names if other != name)
        if name in packaged_names or name in requested_templates or is_referenced:
            continue
        nearest = _find_nearest_name(name, packaged_names)
        if nearest is None and any(map(Path(name).full_match, _EXTENSIBLE_PATTERNS)):
            continue
        hint = f"Did you mean {nearest!r}?" if nearest else "See docs/templates.md for the paths."
        _logger.warning(
            f"--templates: {name!r} in {directory} matches no packaged template "
            f"and overrides nothing. {hint}"
        )
