"""The design of a two-group experiment that was read from its measurements."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from priorlens.results.details import Array

_MAX_PAIR_LINE_COUNT = 60
_MAX_SHARED_VARIANCE = 0.8


class MatrixValues(StrEnum):
    LOG = "log"
    COUNTS = "counts"
    LINEAR = "linear"


@dataclass(frozen=True)
class Group:
    label: str
    min_size: int  # over the items that have an estimate
    max_size: int
    spellings: tuple[str, ...] = ()  # if the file has several that were read as this group


@dataclass(frozen=True)
class GroupValues:
    """One item's measurements in one group, as given: not logged on a ratio scale."""

    mean: float
    sd: float
    size: int
    values: Array | None = None  # None if only a summary was given
    pair_indices: Array | None = None


@dataclass(frozen=True)
class MatrixDesign:
    values: MatrixValues
    gene_count: int
    analysed_gene_count: int  # after the filter on counts; for sets, those in a set
    set_count: int | None
    residual_df: float  # of a row without missing values
    prior_df: float | None  # None if it is infinite: all rows share one variance
    unlisted_columns: tuple[str, ...]  # numeric columns that the sample sheet does not list
    shared_variance: float | None  # for sets: the residual share of one pattern of samples

    @property
    def overstates_df(self) -> bool:
        """Whether the variance prior adds most of the degrees of freedom from one shared error."""
        is_mostly_prior = self.prior_df is None or self.prior_df > self.residual_df
        is_shared = (self.shared_variance or 0) > _MAX_SHARED_VARIANCE
        return is_mostly_prior and is_shared and self.residual_df > 1


@dataclass(frozen=True)
class Experiment:
    treatment: Group
    control: Group
    value_name: str | None = None
    pair_name: str | None = None  # the column, if the design is paired
    is_one_to_one: bool = False  # each pair has one value in each group
    is_summary: bool = False
    is_ratio: bool = False
    missing_count: int = 0  # values of the two groups
    unpaired_count: int = 0  # values that were left out because their partner is missing
    ungrouped_count: int = 0  # rows without a group
    other_groups: Mapping[str, int] = field(default_factory=dict)  # row counts by label
    matrix: MatrixDesign | None = None
    # (treatment, control) of each detailed row, by the row's index.
    rows: Mapping[int, tuple[GroupValues, GroupValues]] = field(default_factory=dict)

    @property
    def stray_labels(self) -> list[str]:
        """Other groups of one row, which may be misspellings of the two that are compared."""
        return [label for label, count in self.other_groups.items() if count == 1]

    @property
    def has_omissions(self) -> bool:
        counts = (self.missing_count, self.unpaired_count, self.ungrouped_count)
        return any(counts) or bool(self.stray_labels)

    @property
    def has_pair_lines(self) -> bool:
        """Whether a plot joins the values of each pair."""
        return self.is_one_to_one and self.treatment.max_size <= _MAX_PAIR_LINE_COUNT
