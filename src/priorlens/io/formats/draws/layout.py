"""Which chain and iteration each row of a table of draws belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from priorlens.core.numerics.rows import Array
from priorlens.errors import SourceLocation
from priorlens.io.table import Table

# In order of preference, as written by posterior, ArviZ, cmdstanpy, ggmcmc and MCMCChains.
_CHAIN = (".chain", "chain", "chain__")
_ITERATION = (".iteration", "iter__", "iteration", ".draw", "draw__", "draw")
_WARMUP = ("warmup", "warmup__", ".warmup")
_STEP_SIZE = "stepsize__"
LAYOUT_COLUMNS = (*_CHAIN, *_ITERATION, *_WARMUP, _STEP_SIZE)
_MIN_FIXED_STEP_RUN = 20


def find_reserved_columns(header: Sequence[str], names: Sequence[str]) -> list[int]:
    """The indices of the columns with these names, in any case, in the order of `names`."""
    indices = {name.casefold(): index for index, name in enumerate(header)}
    return [indices[name] for name in names if name in indices]


@dataclass(frozen=True)
class DrawLayout:
    draw_indices: Array  # for each row, its draw's index in chain-major order; −1 for warm-up
    chain_count: int
    draw_count: int  # in all chains
    is_irregular: bool  # rows are out of order, or only the step size marks the warm-up

    @property
    def is_long(self) -> bool:
        """Whether a draw spans several rows."""
        return int((self.draw_indices >= 0).sum()) > self.draw_count

    @property
    def warmup_count(self) -> int:
        warmup_row_count = int((self.draw_indices < 0).sum())
        return warmup_row_count * self.draw_count // (len(self.draw_indices) - warmup_row_count)


def _flag_warmup_rows(table: Table, chains: pl.Series) -> Array:
    is_warmup = np.zeros(len(table), bool)
    if columns := find_reserved_columns(table.header, _WARMUP):
        table.used_columns.update(columns)
        for column in columns:
            flags = table.get_text(column).str.to_lowercase().is_in(["1", "true"])
            is_warmup |= flags.fill_null(False).to_numpy()
    elif columns := find_reserved_columns(table.header, [_STEP_SIZE]):
        # Stan changes the step size in every warm-up iteration, and then fixes it.
        table.used_columns.update(columns)
        rows = pl.DataFrame({"chain": chains, "step": table.get_text(columns[0])})
        step, draw_count = pl.col("step"), pl.len().over("chain", "step")
        is_fixed = draw_count >= pl.max_horizontal(_MIN_FIXED_STEP_RUN, draw_count.max() / 2)
        is_adapted = (step.n_unique() > _MIN_FIXED_STEP_RUN) & is_fixed.any()
        is_warmup = rows.select(is_adapted & ~is_fixed).to_series().to_numpy()
    return is_warmup


def _read_iterations(table: Table) -> pl.Series:
    """The first iteration column that is complete, or the row numbers."""
    for column in find_reserved_columns(table.header, _ITERATION):
        values = table.get_text(column).cast(pl.Float64, strict=False)
        if not values.null_count() and (values % 1 == 0).all():
            table.used_columns.add(column)
            return values
    return pl.int_range(len(table), eager=True)


def detect_layout(table: Table) -> DrawLayout:
    chains = pl.zeros(len(table), pl.UInt32, eager=True)
    for column in find_reserved_columns(table.header, _CHAIN)[:1]:
        table.used_columns.add(column)
        chains = table.get_text(column).rank("dense").fill_null(0)
    is_kept = ~_flag_warmup_rows(table, chains)
    rows = pl.DataFrame({"chain": chains, "iteration": _read_iterations(table)}).filter(is_kept)
    lengths = rows.group_by("chain").n_unique()["iteration"]
    if lengths.n_unique() != 1:
        raise SourceLocation(table.file).make_error(
            "the chains are empty or differ in length", "Export the whole of every chain."
        )
    draw_indices = np.full(len(table), -1)
    draw_indices[is_kept] = rows.to_struct().rank("dense").to_numpy() - 1
    is_unordered = rows.select((pl.col("iteration").diff().over("chain") < 0).any()).item()
    is_undeclared = not (is_kept.all() or find_reserved_columns(table.header, _WARMUP))
    return DrawLayout(draw_indices, len(lengths), int(lengths.sum()), is_unordered or is_undeclared)
