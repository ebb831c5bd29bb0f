"""Stores a spec's inputs in a record, and rewrites the spec's paths to them."""

import json
import re
import shutil
from enum import StrEnum
from itertools import count
from pathlib import Path

from priorlens.archive.extracts import InputUsage
from priorlens.evaluation.pipeline import Evaluation

_UNSAFE_CHARACTERS = re.compile(r'[\x00-\x1f\\/:*?"<>|#%]')
_YAML_PROPERTIES = re.compile(r"(?:[&!]\S+\s+)*")


class InputStorage(StrEnum):
    """How much of an input a record holds."""

    EXTRACT = "extract"
    WHOLE = "whole"
    HASH = "hash"


def assign_record_names(file_names: dict[Path, str]) -> dict[Path, str]:
    """Each input keeps its file name, in a numbered directory if another has it too."""
    names: dict[Path, str] = {}
    for path, file_name in file_names.items():
        safe_name = _UNSAFE_CHARACTERS.sub("_", file_name)
        used_names = {name.casefold() for name in names.values()}
        candidates = (
            f"inputs/{n}/{safe_name}" if n > 1 else f"inputs/{safe_name}" for n in count(1)
        )
        names[path] = next(name for name in candidates if name.casefold() not in used_names)
    return names


def rewrite_spec_paths(evaluation: Evaluation, names: dict[Path, str]) -> str:
    """The spec's own text, but with paths that point into the record."""
    text = evaluation.raw.text or ""
    spans = {
        scalar.span: names[path.resolve()] for scalar, path in evaluation.inputs.read if scalar.span
    }
    for (start, end), name in sorted(spans.items(), reverse=True):
        source = text[start:end]
        properties = match[0] if (match := _YAML_PROPERTIES.match(source)) else ""
        replacement = (
            properties + json.dumps(name, ensure_ascii=False) + source[len(source.rstrip()) :]
        )
        text = text[:start] + replacement + text[end:]
    return text


def store_input(path: Path, target: Path, storage: InputStorage, usage: InputUsage) -> InputStorage:
    """Returns how it was stored: whole, if an extract was requested but all of it was read."""
    if storage == InputStorage.HASH:
        return storage
    target.parent.mkdir(parents=True, exist_ok=True)
    if storage == InputStorage.EXTRACT and usage.can_extract(path):
        usage.write_extract(path, target)
        return storage
    shutil.copyfile(path, target)
    return InputStorage.WHOLE
