"""How an analysis's data and priors were specified and read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from priorlens.results.likelihoods import LikelihoodMetadata
from priorlens.results.prior_part import PriorPart

type SpecifiedValues = Mapping[str, float | str]


@dataclass(frozen=True)
class Provenance:
    """How one block of the spec was read."""

    file: str | None = None
    tool: str | None = None
    method: str | None = None  # how the values became a likelihood or a prior
    rows_read: int = 0
    rows_kept: int = 0  # after `where`
    metadata: Mapping[str, Any] = field(default_factory=dict)  # each reader documents its keys


@dataclass(frozen=True)
class EarlierStudy:
    """A row of `history`."""

    name: str
    likelihood: LikelihoodMetadata


@dataclass(frozen=True)
class PriorMetadata:
    kind: str  # stated, columns, table, rows, pooled, history, adaptive, posterior or fitted
    provenance: Provenance = field(default_factory=Provenance)
    source: str | None = None
    rationale: str | None = None
    modifiers: SpecifiedValues = field(default_factory=dict)  # weight, robust, between_sd, …
    parts: tuple[PriorPart, ...] = ()  # only where all rows share them
    probability: float | None = None
    matched: int = 0
    matched_without_version: int = 0
    fallback: PriorMetadata | None = None
    fallback_rows: int = 0
    # The parameters as typed, each a number or a column's name; for a mixture, by component.
    specified: SpecifiedValues = field(default_factory=dict)
    specified_components: tuple[SpecifiedValues, ...] = ()
    # Each row's own prior by its name, for `rows` and for a small table of priors.
    rows: Mapping[str, PriorMetadata] = field(default_factory=dict)
    # The first rows of the prior's table that match no data row, and the number of such rows.
    unmatched: tuple[str, ...] = ()
    unmatched_count: int = 0
    studies: tuple[EarlierStudy, ...] = ()
    source_column: str | None = None  # where `source` names a column, whose cells are in `rows`
