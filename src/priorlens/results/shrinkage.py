"""What DESeq2's `lfcShrink` did to a table."""

from dataclasses import dataclass

from priorlens.results.details import Array


@dataclass(frozen=True)
class Shrinkage:
    """Hits are the selected rows; without `select`, those supported after shrinkage."""

    prior_sd: float | None  # of type "normal"; None if the table gives a posterior SD
    is_selected: bool
    hit_count: int
    created_count: int  # hits supported after shrinkage, but not even singly before it
    median_reduction: float | None  # of a hit's estimate, as a share of it
    # For the MA plot, one element for each assessed row.
    mean_counts: Array | None
    unshrunken: Array
    shrunken: Array
    is_hit: Array
