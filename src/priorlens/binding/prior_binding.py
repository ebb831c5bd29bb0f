"""Gives each data row its prior: a literal, from the data's table, or joined from another table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from priorlens.binding import join
from priorlens.binding.bound_analysis import Extension
from priorlens.binding.double_counting import check_double_counting
from priorlens.binding.exclusions import RowExclusions
from priorlens.binding.input_files import InputFiles
from priorlens.binding.prior_metadata import add_row_priors, add_unmatched_rows
from priorlens.binding.reading import Reading
from priorlens.binding.row_lookup import RowNames
from priorlens.binding.source_table import SourceTable
from priorlens.binding.table_loader import load_source
from priorlens.core.numerics.rows import Array, RowArrays, Selection
from priorlens.errors import ErrorCollector
from priorlens.results.inputs import PriorMetadata, Provenance
from priorlens.results.rules import PriorSource
from priorlens.spec.blocks import JoinedBlock

# (rows of the prior's source, the likelihood of the data rows that they match) -> their prior.
# Construction is deferred so that the core never sees an excluded row.
type PriorFactory[L, P] = Callable[[Selection, L], P]


@dataclass(frozen=True)
class PriorDefinition[L, P]:
    """A prior of type P, for data with a likelihood of type L."""

    build: PriorFactory[L, P]
    kind: str | None = None  # None: stated, columns or table, by where the values came from
    source: PriorSource = PriorSource.STATED
    modifiers: Mapping[str, float | str] = field(default_factory=dict)
    provenance: Provenance | None = None  # where it is not that of the prior's own source
    describe: Callable[[P, PriorMetadata], PriorMetadata] = lambda prior, metadata: metadata


type PriorReader[B, L, P] = Callable[[B, SourceTable], Reading[PriorDefinition[L, P]]]


class PriorGroup[P](NamedTuple):
    rows: Array
    prior: P
    source: PriorSource


class BoundPrior[P](NamedTuple):
    groups: list[PriorGroup[P]]
    metadata: PriorMetadata
    exclusions: RowExclusions
    extensions: tuple[Extension, ...]


def as_selection(rows: Array, row_count: int) -> Selection:
    """A slice if `rows` is every row, so that selecting them copies nothing."""
    return slice(None) if len(rows) == row_count else rows


@dataclass(frozen=True)
class PriorBinder[B: JoinedBlock, L: RowArrays, P: RowArrays]:
    data: Reading[L]
    inputs: InputFiles
    read_prior: PriorReader[B, L, P]
    directed: bool = True

    def bind(self, block: B, exclusions: RowExclusions, names: RowNames) -> BoundPrior[P]:
        """Builds the prior of each row that `exclusions` leaves, and excludes those without one."""
        if (row_blocks := block.get_row_blocks()) is None:
            bound = self._bind_block(block, exclusions, names)
        else:
            bound = self._bind_row_blocks(block, row_blocks, exclusions, names)
        if (fallback_block := block.get_fallback()) is None:
            return bound
        fallback = self.bind(
            fallback_block, exclusions.exclude(bound.exclusions.usable, "has a prior"), names
        )
        has_fallback = fallback.exclusions.usable
        return BoundPrior(
            bound.groups
            + [group._replace(source=PriorSource.FALLBACK) for group in fallback.groups],
            replace(
                bound.metadata, fallback=fallback.metadata, fallback_rows=int(has_fallback.sum())
            ),
            bound.exclusions.restore(has_fallback),
            bound.extensions,
        )

    def _bind_block(self, block: B, exclusions: RowExclusions, names: RowNames) -> BoundPrior[P]:
        reading, match = self._read_and_match(block)
        definition, is_matched = reading.value, match.rows >= 0
        noun = "posterior" if definition.kind == "posterior" else "prior"
        prior_exclusions = reading.exclusions.take(match.rows)
        exclusions = exclusions.exclude(~is_matched, f"no {noun} for this id")
        exclusions = exclusions.merge(prior_exclusions, f"in the {noun}, ")
        specified = block.dump_values()
        metadata = PriorMetadata(
            definition.kind or _classify_source(block, reading),
            definition.provenance or reading.provenance,
            *block.get_citation(),
            definition.modifiers,
            matched=int(np.sum(is_matched & prior_exclusions.usable)),
            matched_without_version=match.unversioned_count,
            specified={key: specified[key] for key in specified if key not in definition.modifiers},
            specified_components=tuple(part.dump_values() for part in block.get_components()),
        )
        metadata = add_unmatched_rows(metadata, reading.source, match)
        rows = np.flatnonzero(exclusions.usable)
        if not len(rows) or self.data.errors:
            return BoundPrior([], metadata, exclusions, reading.extensions)
        data_rows = as_selection(rows, self.data.source.row_count)
        prior_rows = match.rows[data_rows]
        prior = definition.build(
            data_rows if block.table is None else prior_rows, self.data.value.take(data_rows)
        )

        def describe_row(index: int) -> PriorMetadata:
            return definition.describe(prior.take(np.array([index])), PriorMetadata("stated"))

        if metadata.kind in ("table", "columns"):
            metadata = add_row_priors(
                metadata, reading.source, names, rows, prior_rows, describe_row
            )
        group = PriorGroup(rows, prior, definition.source)
        return BoundPrior(
            [group], definition.describe(prior, metadata), exclusions, reading.extensions
        )

    def _bind_row_blocks(
        self, block: B, row_blocks: Mapping[str, B], exclusions: RowExclusions, names: RowNames
    ) -> BoundPrior[P]:
        has_prior = np.zeros(self.data.source.row_count, bool)
        errors, groups, row_metadata, unmatched = ErrorCollector(), [], {}, []
        for name, row_block in row_blocks.items():
            with errors.collect():
                is_named = np.zeros_like(has_prior)
                is_named[names.find_rows(name)] = True
                if not is_named.any():
                    if not self.data.source.is_group:
                        raise names.make_missing_error(name, row_block.location)
                    unmatched.append(name)
                    continue
                if has_prior[is_named].any():
                    raise row_block.location.make_error(
                        "two entries of `rows` name the same row", "Keep one of them.", name
                    )
                has_prior |= is_named
                bound = self._bind_block(row_block, exclusions.exclude(~is_named, "other"), names)
                exclusions = exclusions.merge(bound.exclusions.restore(~is_named))
                groups += bound.groups
                row_metadata[name] = bound.metadata
        errors.raise_if_any()
        metadata = PriorMetadata(
            "rows",
            Provenance(),
            *block.get_citation(),
            matched=int(has_prior.sum()),
            rows=row_metadata,
            unmatched=tuple(unmatched),
            unmatched_count=len(unmatched),
        )
        return BoundPrior(
            groups, metadata, exclusions.exclude(~has_prior, "no prior for this id"), ()
        )

    def _read_and_match(self, block: B) -> tuple[Reading[PriorDefinition[L, P]], join.Match]:
        data = self.data.source
        source = load_source(block, self.inputs, join_to=data, directed=self.directed)
        if block.table is None:
            source = data.share_rows(block.location)
        reading = self.read_prior(block, source)
        reading.raise_if_invalid()
        source = reading.source  # a reader may aggregate rows
        if block.table is None:
            match = join.Match(np.arange(data.row_count))
        elif data.table is None and data.ids is None:
            if source.row_count != 1:
                raise source.location.make_error(
                    f"one item cannot take its prior from {source.row_count:,} rows",
                    "Pick one row with `where`, or use `history` to learn from all of them.",
                )
            match = join.Match(np.zeros(1, int))
        else:
            match = join.match_sources(data, source, self.directed)
            join.check_duplicate_ids(source, reading.columns.values(), match)
        if reading.columns and reading.value.kind != "posterior":
            check_double_counting(self.data, reading, match.rows)
        return reading, match


def _classify_source[T](block: JoinedBlock, reading: Reading[T]) -> str:
    if block.table is not None:
        return "table"
    return "columns" if reading.columns else "stated"
