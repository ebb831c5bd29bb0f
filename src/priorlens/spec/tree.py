"""A spec as a tree in which every scalar is still text, and every node has its source location.

YAML's own typing would read the gene NO as false and 010 as 8, and keep the last of two keys.
"""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from priorlens import limits
from priorlens.errors import ErrorCollector, InputError, SourceLocation

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_SYNTAX_FIXES = {
    r"^\s*```": "Remove the code fence.",
    r"^ *\t": "Indent with spaces, not tabs.",
    r"(^|[:-]) *\xa0": "Replace the no-break space with an ordinary one.",
    r'"[^"]*\\[^"]*"': "Separate directories with /, or use single quotes around a backslash.",
}


class Scalar(str):
    location: SourceLocation
    quoted: bool
    span: tuple[int, int] | None  # characters of the spec's text

    def __new__(
        cls,
        text: str,
        location: SourceLocation,
        quoted: bool = False,
        span: tuple[int, int] | None = None,
    ) -> Scalar:
        scalar = super().__new__(cls, text)
        scalar.location, scalar.quoted, scalar.span = location, quoted, span
        return scalar

    @property
    def blank(self) -> bool:
        return not self and not self.quoted


class Block(dict[str, Any]):
    location: SourceLocation
    known_keys: tuple[str, ...] = ()  # set by validation, for its messages


class Items(list[Any]):
    location: SourceLocation


@dataclass(frozen=True)
class Frame:
    """A polars or pandas frame given in place of a table's path."""

    frame: Any
    location: SourceLocation


def _join_key_path(parent: str, key: str | int) -> str:
    return f"{parent}[{key + 1}]" if isinstance(key, int) else f"{parent}.{key}".lstrip(".")


def _make_depth_error(location: SourceLocation) -> InputError:
    return location.make_error(
        f"the spec is nested more than {limits.MAX_SPEC_DEPTH} deep", "Flatten it."
    )


class _TreeBuilder:
    def __init__(self, file: str) -> None:
        self.file = file
        self.value_count = 0
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.max_depth = 0
        self.errors = ErrorCollector()

    def check_limits(self, location: SourceLocation, depth: int, values: int = 1) -> None:
        self.value_count += values
        self.max_depth = max(self.max_depth, depth)
        if depth > limits.MAX_SPEC_DEPTH:
            raise _make_depth_error(location)
        if self.value_count > limits.MAX_SPEC_VALUES:
            message = f"the spec has more than {limits.MAX_SPEC_VALUES:,} values, aliases expanded"
            raise location.make_error(
                message, "Put the items in a table, and name it with `table`."
            )

    def build_from_events(self, event: Any, events: Iterator[Any], key: str, depth: int) -> Any:
        location = SourceLocation(self.file, event.start_mark.line + 1, key)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                fix = "Define it earlier with &name, or put text that starts with * in quotes."
                raise location.make_error(
                    "this alias names no earlier anchor", fix, f"*{event.anchor}"
                )
            node, values, height = self.anchors[event.anchor]
            self.check_limits(location, depth + height, values)
            return node
        initial_count, outer_depth, self.max_depth = self.value_count, self.max_depth, depth
        self.check_limits(location, depth)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise location.make_error(
                "YAML tags are not read", "Put text that starts with ! in quotes.", event.tag
            )
        span = (event.start_mark.index, event.end_mark.index)
        if isinstance(event, yaml.ScalarEvent):
            node = Scalar(event.value, location, bool(event.style), span)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Items()
            while not isinstance(entry := next(events), yaml.SequenceEndEvent):
                node.append(
                    self.build_from_events(entry, events, _join_key_path(key, len(node)), depth + 1)
                )
            node.location = location
        else:
            node = self._build_mapping(events, location, depth)
        if event.anchor:
            self.anchors[event.anchor] = (
                node,
                self.value_count - initial_count,
                self.max_depth - depth,
            )
        self.max_depth = max(outer_depth, self.max_depth)
        return node

    def _build_mapping(self, events: Iterator[Any], location: SourceLocation, depth: int) -> Block:
        block, merged = Block(), []
        block.location = location
        while not isinstance(event := next(events), yaml.MappingEndEvent):
            name = self.build_from_events(event, events, location.key, depth + 1)
            if not isinstance(name, Scalar):
                raise name.location.make_error(
                    "a key must be plain text", "Put text that starts with { or [ in quotes."
                )
            name.location = SourceLocation(
                self.file, name.location.line, _join_key_path(location.key, name)
            )
            value = self.build_from_events(next(events), events, name.location.key, depth + 1)
            if name in block:
                earlier = next(key for key in block if key == name)
                assert isinstance(earlier, Scalar)
                message = f"`{name}` is typed twice, here and on line {earlier.location.line}"
                self.errors.add(name.location, message, "Keep the one that you mean.")
            sources = value if isinstance(value, Items) else [value]
            if name == "<<" and all(isinstance(source, Block) for source in sources):
                merged.extend(sources)
            else:
                block[name] = value
        for source in merged:
            block.update({key: value for key, value in source.items() if key not in block})
        return block

    def build_from_python(self, value: Any, key: str, depth: int) -> Any:
        location = SourceLocation(self.file, None, key)
        self.check_limits(location, depth)
        node: Block | Items
        kinds = {(kind.__module__.split(".")[0], kind.__name__) for kind in type(value).__mro__}
        if kinds & {("polars", "DataFrame"), ("polars", "LazyFrame"), ("pandas", "DataFrame")}:
            return Frame(value, location)
        if hasattr(value, "tolist"):  # numpy's arrays and scalars, and pandas' series
            value = value.tolist()
        if isinstance(value, Mapping):
            node = Block()
            for name, entry in value.items():
                path = _join_key_path(key, str(name))
                if entry is not None:
                    node[Scalar(str(name), SourceLocation(self.file, None, path))] = (
                        self.build_from_python(entry, path, depth + 1)
                    )
        elif isinstance(value, Collection) and not isinstance(value, str | bytes):
            node = Items(
                self.build_from_python(entry, _join_key_path(key, index), depth + 1)
                for index, entry in enumerate(value)
            )
        else:
            text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
            return Scalar(text, location, isinstance(value, str))
        node.location = location
        return node


def parse_text(text: str, file: str) -> Any:
    builder = _TreeBuilder(file)
    try:
        events: Iterator[Any] = (
            event
            for event in yaml.parse(text, _LOADER)
            if isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent)
        )
        if (start := next(events, None)) is None:
            raise SourceLocation(file).make_error(
                "the spec is empty", "`priorlens init` writes a starter spec."
            )
        tree = builder.build_from_events(start, events, "", 0)
        for extra in events:
            if getattr(extra, "value", None) != "":
                location = SourceLocation(file, extra.start_mark.line + 1)
                raise location.make_error(
                    "a second YAML document starts here", "Remove the --- above it."
                )
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = str(getattr(error, "problem", None) or getattr(error, "reason", ""))
        line_number = mark.line + 1 if mark else None
        if "nesting depth" in problem:
            raise _make_depth_error(SourceLocation(file, line_number)) from None
        # A no-break space looks like a space, and the parser fails only on the next line.
        lines = text.split("\n")[: line_number or 0]
        for index, line in list(enumerate(lines, 1))[:-3:-1]:
            for pattern, fix in _SYNTAX_FIXES.items():
                if re.search(pattern, line):
                    raise SourceLocation(file, index).make_error(
                        "this is not valid YAML", fix, line
                    ) from None
        fix = "Indent with spaces, close each bracket, and put text that holds : or # in quotes."
        raise SourceLocation(file, line_number).make_error(
            f"this is not valid YAML: {problem}", fix, lines[-1].strip() or None if lines else None
        ) from None
    builder.errors.raise_if_any()
    return tree


def convert_mapping(mapping: Mapping[str, Any]) -> Any:
    return _TreeBuilder("spec").build_from_python(mapping, "", 0)
