"""Resolves a row's name, as typed in the spec, to row indices."""

from dataclasses import dataclass

import polars as pl

from priorlens.binding import join
from priorlens.errors import InputError, SourceLocation, suggest_names

_MAX_SUGGESTION_CANDIDATES = 2000


@dataclass(frozen=True)
class RowNames:
    items: pl.Series
    labels: pl.Series | None = None
    directed: bool = True

    def find_rows(self, name: str) -> list[int]:
        """By id or label; an undirected edge in either order; an Ensembl id with any version."""
        spellings = [name] if self.directed else [name, " - ".join(reversed(name.split(" - ")))]
        for column in (self.items, self.labels):
            if column is not None and len(rows := column.is_in(spellings).arg_true()):
                return rows.to_list()
        row = int(join.match_keys(pl.Series([name]), self.items).rows[0])
        return [row] if row >= 0 else []

    def get_display_name(self, row: int) -> str:
        return (self.labels is not None and self.labels[row]) or self.items[row]

    def make_missing_error(self, name: str, location: SourceLocation) -> InputError:
        columns = [column for column in (self.labels, self.items) if column is not None]
        names = pl.concat(columns).drop_nulls()
        similar = names.filter(names.str.to_lowercase().str.starts_with(name[:2].lower()))
        candidates = (similar if len(similar) else names)[:_MAX_SUGGESTION_CANDIDATES]
        return location.make_error(
            "no row has this id or label", suggest_names(name, candidates, "nearest"), name
        )
