"""Reads a spec and validates it, turning each failure into file, line, key and fix."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from priorlens import limits
from priorlens.errors import InputError, InputIssue, SourceLocation, suggest_names
from priorlens.spec import tree
from priorlens.spec.values import Node

_PROSE_KEYS = ("title", "authors", "unit", "note", "source", "rationale", "settings")
_NULLS = ("", "~", "null")


@dataclass(frozen=True)
class RawSpec:
    tree: Any
    path: Path | None = None
    text: str | None = None


def read_spec(spec: Path | Mapping[str, Any]) -> RawSpec:
    if isinstance(spec, Mapping):
        return RawSpec(tree.convert_mapping(spec))
    location = SourceLocation(str(spec))
    try:
        with spec.open("rb") as file:
            content = file.read(limits.MAX_SPEC_BYTES + 1)
        if len(content) > limits.MAX_SPEC_BYTES:
            message = f"the spec is larger than {limits.MAX_SPEC_BYTES:,} bytes"
            raise location.make_error(
                message, "Put the items in a table, and name it with `table`."
            )
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise location.make_error(
            f"the spec cannot be read: {error.strerror}", "Check its path."
        ) from None
    except UnicodeDecodeError as error:
        location = SourceLocation(str(spec), content.count(b"\n", 0, error.start) + 1)
        raise location.make_error(
            "the spec is not UTF-8 text", "Save it with the encoding UTF-8."
        ) from None
    return RawSpec(tree.parse_text(text, str(spec)), spec, text)


def validate_block[N: Node](kind: type[N], node: Any, skip: str | None = None) -> N:
    """`skip` names a key whose contents are validated on their own."""
    issues = list(_check_blank_values(node, skip))
    try:
        block = kind.model_validate(node)
    except ValidationError as error:
        blank = {issue.location for issue in issues}
        converted = [_convert_validation_error(details, node) for details in error.errors()]
        # A key with no value that is also unknown is reported only as unknown.
        unknown = {
            issue.location.key for issue in converted if issue.message.startswith("unknown key")
        }
        issues = [issue for issue in issues if issue.location.key not in unknown]
        issues += [
            issue
            for issue in converted
            if issue.location not in blank or issue.location.key in unknown
        ]
    if issues:
        raise InputError(sorted(issues, key=lambda issue: issue.location.line or 0))
    return block


def _check_blank_values(node: Any, skip: str | None) -> Iterator[InputIssue]:
    """Deletes blank values of `_PROSE_KEYS` from `node`, and yields an issue for other blanks."""
    if isinstance(node, tree.Block):
        for name, value in list(node.items()):
            is_null = isinstance(value, tree.Scalar) and not value.quoted and value in _NULLS
            if is_null and name in _PROSE_KEYS:
                del node[name]
            elif name != skip:
                yield from _check_blank_values(value, None)
    elif isinstance(node, tree.Items):
        for value in node:
            yield from _check_blank_values(value, None)
    elif isinstance(node, tree.Scalar) and node.blank:
        if re.search(r"\.prior($|\.)", node.location.key):
            fix = "State what was believed before the data. A prior has no default."
            yield InputIssue(node.location, "the prior is not filled in", fix)
        else:
            yield InputIssue(node.location, "no value is given", "Type one, or remove the key.")


def _convert_validation_error(details: ErrorDetails, node: Any) -> InputIssue:
    parent, kind, name = node, details["type"], str(details["loc"][-1]) if details["loc"] else ""
    step: Any
    for step in details["loc"]:
        if (isinstance(node, dict) and step in node) or (
            isinstance(node, list) and isinstance(step, int)
        ):
            parent, node = node, node[step]
    if kind == "missing":
        return InputIssue(node.location, f"`{name}` is missing", f"Add `{name}:` to this block.")
    if kind == "extra_forbidden":
        key_node = next(key for key in parent if key == name)
        return InputIssue(
            key_node.location,
            f"unknown key `{name}`",
            _suggest_key_fix(name, node, parent.known_keys),
        )
    value = str(node) if isinstance(node, tree.Scalar) else None
    if kind == "priorlens":
        return InputIssue(node.location, details["ctx"]["message"], details["ctx"]["fix"], value)
    constraint = re.sub(r"^\w+ should ", "It must ", details["msg"]).split(", unable")[0]
    return InputIssue(node.location, f"invalid value for `{name}`", f"{constraint}.", value)


def _suggest_key_fix(name: str, value: Any, known_keys: tuple[str, ...]) -> str:
    if isinstance(value, tree.Scalar) and value.blank and ":" in name:
        return "Put a space after the colon."
    if isinstance(value, tree.Scalar) and value.blank:
        return (
            "Inside { }, a comma starts a new key: type numbers with a decimal point "
            "and no thousands comma, and put text that holds a comma in quotes."
        )
    return suggest_names(name, known_keys, "keys here")
