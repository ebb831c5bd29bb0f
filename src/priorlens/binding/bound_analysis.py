"""An analysis with its inputs read: what a model returns to the evaluation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import polars as pl

from priorlens.binding.exclusions import RowExclusions
from priorlens.binding.hypothesis_tests import HypothesisTests
from priorlens.core.claim import Claim
from priorlens.core.numerics.rows import Array
from priorlens.core.posteriors.study import Study
from priorlens.results.alternative import Alternative
from priorlens.results.analyses import AnalysisGroup, SelectionCriterion
from priorlens.results.inputs import PriorMetadata, Provenance
from priorlens.results.rules import PriorSource, Rules


class Segment(NamedTuple):
    """Rows, in ascending order and in no other segment, that share one kind of prior."""

    rows: Array
    study: Study
    source: PriorSource = PriorSource.STATED


class Extension(Protocol):
    """Results that only one kind of analysis has.

    `table` is the analysis's results, and `rows` the indices of the rows that documents detail.
    """

    @property
    def name(self) -> str: ...

    def build_tables(
        self, table: pl.DataFrame, rows: Array, rules: Rules
    ) -> Mapping[str, pl.DataFrame]:
        """Further tables by name, which are written beside results.csv."""
        return {}

    def summarize(self, table: pl.DataFrame, rows: Array, rules: Rules) -> object:
        """A frozen dataclass from `priorlens.results`, for the templates and the figures."""


@dataclass(frozen=True)
class BoundAnalysis:
    items: pl.Series
    exclusions: RowExclusions  # an excluded row is not assessed, even if it is in a segment
    segments: list[Segment]
    claim: Claim | None
    data: Provenance
    prior: PriorMetadata
    is_table: bool
    labels: pl.Series | None = None
    ratio_scale: bool = False
    # The rows under each of the spec's `alternatives`, and under other assumptions about the data.
    alternatives: Mapping[Alternative, list[Segment]] = field(default_factory=dict)
    assumptions: Mapping[Alternative, list[Segment]] = field(default_factory=dict)
    alternative_priors: Mapping[Alternative, PriorMetadata] = field(default_factory=dict)
    pairs: pl.DataFrame | None = None  # the two ends of each edge
    directed: bool = False
    extensions: tuple[Extension, ...] = ()
    tests: HypothesisTests | None = None
    multiplicity: str = "fdr"
    other_thresholds: tuple[float, ...] = ()  # on the working scale
    selected: Array | None = None  # the mask of rows that meet `selection`
    selection: tuple[SelectionCriterion, ...] = ()
    group: AnalysisGroup | None = None
