"""Results of whole analyses: the provenance of their inputs, and aggregates over their rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from priorlens.results.alternative import AlternativeCounts
from priorlens.results.calibration import Calibration, PresenceCalibration
from priorlens.results.details import Array, RowDetail
from priorlens.results.inputs import PriorMetadata, Provenance
from priorlens.results.rules import Layout, Rules
from priorlens.results.verdict_counts import VerdictCounts, filter_selected_rows


@dataclass(frozen=True)
class ClaimMetadata:
    kind: str  # above, below, beyond, within, present or absent
    threshold: float | None
    level: float
    side: str | None = None  # "prior": each row is judged in the direction of its prior
    other_thresholds: tuple[float, ...] = ()


@dataclass(frozen=True)
class Adjustment:
    """How `data_q` was adjusted for multiplicity."""

    method: str  # Benjamini-Hochberg or Bonferroni
    test_count: int | None  # None where the table's own adjusted p-values are used
    tool: str | None = None  # the recognised tool whose adjusted p-values are used
    filtered_count: int = 0  # rows for which the tool gave none, so that `data_q` is 1


@dataclass(frozen=True)
class SelectionCriterion:
    """One condition under `select`."""

    column: str
    operator: str  # above, below, beyond or in
    values: tuple[float | str, ...]


@dataclass(frozen=True)
class AnalysisGroup:
    """Identifies one of the analyses into which `by` splits an entry of the spec."""

    name: str  # of the entry
    column: str
    value: str


@dataclass(frozen=True)
class PermutationTest:
    outcome: str  # informative, uninformative or reversed
    row_count: int
    permutation_count: int
    better_permutation_count: int
    gain: float  # log predictive density above that of the median permutation
    gain_if_flipped: float | None
    gain_range: tuple[float, float]  # minimum and maximum over the permutations


@dataclass(frozen=True)
class Hub:
    name: str
    edge_count: int
    prior_dependent_count: int


@dataclass(frozen=True)
class Network:
    nodes: tuple[str, ...]
    edges: tuple[tuple[int, int], ...]  # indices into `nodes`
    total_edge_count: int  # before truncation to `edges`
    hubs: tuple[Hub, ...]
    edge_rows: tuple[int, ...]  # for each of `edges`, its index in the analysis's table


@dataclass(frozen=True)
class TableChecks:
    retained_by_weight: Array | None = None  # counts at each of SENSITIVITY_WEIGHTS
    gained_by_weight: Array | None = None
    support_bitmasks: Array | None = None  # by row; bit k: supported at SENSITIVITY_WEIGHTS[k]
    calibrations: tuple[Calibration, ...] = ()
    presence_calibrations: tuple[PresenceCalibration, ...] = ()
    expected_false_claims: float | None = None  # only where the priors pass calibration
    permutation_test: PermutationTest | None = None
    alternatives: tuple[AlternativeCounts, ...] = ()
    assumptions: tuple[AlternativeCounts, ...] = ()
    unfalsifiable_count: int | None = None
    network: Network | None = None


@dataclass(frozen=True)
class ReportedCheck:
    analysis: str
    item: str | None
    quantity: str
    typed: str
    actual: str
    matches: bool


@dataclass(frozen=True)
class AnalysisFindings:
    name: str
    model: str
    unit: str | None
    note: str | None
    ratio_scale: bool
    claim: ClaimMetadata | None
    data: Provenance
    prior: PriorMetadata
    is_table: bool
    table: pl.DataFrame
    data_support: pl.Series  # DataSupport by row; null where not judged
    details: tuple[RowDetail, ...]
    checks: TableChecks
    extensions: Mapping[str, object] = field(default_factory=dict)  # summaries by extension name
    multiplicity: str = "none"  # "fdr" if the verdicts depend on `data_q`
    adjustment: Adjustment | None = None
    is_cut: bool = False  # the table holds only the most significant rows, so is not calibrated
    p_value_cutoff: float | None = None  # where a cut table shows it
    is_cutoff_adjusted: bool = False  # the cutoff is of the adjusted p-values
    selection: tuple[SelectionCriterion, ...] = ()
    group: AnalysisGroup | None = None
    alternative_priors: Mapping[str, PriorMetadata] = field(default_factory=dict)  # by name

    @cached_property
    def tally(self) -> VerdictCounts:
        """Over the selected rows."""
        return VerdictCounts.from_table(filter_selected_rows(self.table))


@dataclass(frozen=True)
class Findings:
    title: str
    authors: tuple[str, ...]
    rules: Rules
    layout: Layout
    table: pl.DataFrame
    analyses: tuple[AnalysisFindings, ...]
    reported: tuple[ReportedCheck, ...]
    tables: Mapping[str, pl.DataFrame] = field(default_factory=dict)  # written as NAME.csv

    @cached_property
    def tally(self) -> VerdictCounts:
        """Over the selected rows of all analyses."""
        return VerdictCounts.from_table(filter_selected_rows(self.table))
