"""Long tables, in which a draw spans several rows: tidybayes' spread_draws and gather_draws."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from priorlens.errors import SourceLocation
from priorlens.io.formats.draws.draws_file import (
    DrawsFile,
    Elements,
    Group,
    Variable,
    flag_invalid_draws,
    make_invalid_draw_error,
)
from priorlens.io.formats.draws.layout import LAYOUT_COLUMNS, DrawLayout, find_reserved_columns
from priorlens.io.formats.draws.names import ColumnIndex, format_element_name, split_element_name
from priorlens.io.numbers import parse_numbers
from priorlens.io.table import Table

_NAME_COLUMNS = (".variable", "variable", "parameter")
_VALUE_COLUMNS = (".value", "value")
_DRAW = "draw"


class LongTableFile(DrawsFile):
    """Grouping columns become indices: `theta` by `condition` gives theta[A] and theta[B].

    A variable is indexed only by the columns that it varies with, so a scalar that is repeated
    in each of a draw's rows stays a scalar.
    """

    format = "table"
    is_irregular = True

    def __init__(self, table: Table, layout: DrawLayout) -> None:
        super().__init__(table.file)
        is_kept = layout.draw_indices >= 0
        self.warmup_count, self._layout = layout.warmup_count, layout
        self._table = table.filter_rows(pl.Series(is_kept))
        self._is_used_row = np.zeros(len(self._table), bool)
        self._cache: dict[str, tuple[Elements, bool] | None] = {}
        self._keys = pl.DataFrame({_DRAW: layout.draw_indices[is_kept]})
        self._row_names: pl.Series | None = None  # if one column names each row's variable
        names = list(table.header)
        name_columns = find_reserved_columns(table.header, _NAME_COLUMNS)[:1]
        self._value_columns = find_reserved_columns(table.header, _VALUE_COLUMNS)[:1]
        if name_columns and self._value_columns:
            table.used_columns.update(name_columns)
            self._row_names = self._table.get_text(name_columns[0]).fill_null("")
            self._keys = self._keys.with_columns(name=self._row_names)
            names = self._row_names.unique(maintain_order=True).to_list()
        self._names, self._index = names, ColumnIndex(table.file, names, is_cmdstan=False)
        self._group_keys = self._add_grouping_columns()

    def _add_grouping_columns(self) -> list[str]:
        """Adds columns to the key until it is unique. Their values recur in every draw."""
        table, group_keys = self._table, []
        reserved = find_reserved_columns(table.header, LAYOUT_COLUMNS)
        key_count = self._keys.n_unique()
        for column in range(len(table.header)):
            if key_count == len(table):
                break
            values = table.get_text(column).fill_null("").alias(str(column))
            pair_count = self._keys.select(_DRAW, values).n_unique()
            if column in reserved or pair_count != self._layout.draw_count * values.n_unique():
                continue
            keys = self._keys.with_columns(values)
            if keys.n_unique() > key_count:
                self._keys, key_count = keys, keys.n_unique()
                group_keys.append(values.name)
                table.used_columns.add(column)
        if key_count < len(table):
            row = self._keys.to_struct().is_first_distinct().arg_min() or 0
            raise table.get_location(row).make_error(
                "this draw is in the table twice, and no grouping column tells its rows apart",
                "Keep the `.chain` column and every index column, and give each fit its own file.",
            )
        return group_keys

    def _pivot(self, name: str, source: int) -> tuple[Elements, bool]:
        """One column's values, or those of the rows with one variable name."""
        column, is_selected = source, np.ones(len(self._table), bool)
        if self._row_names is not None:
            column = self._value_columns[0]
            is_selected = (self._row_names == self._names[source]).to_numpy()
        self._is_used_row |= is_selected
        self._table.used_columns.add(column)
        table = self._table.filter_rows(pl.Series(is_selected))
        values = parse_numbers(table, column)
        if (is_invalid := flag_invalid_draws(Elements([name], values))).any():
            raise make_invalid_draw_error(table.get_location(int(is_invalid.argmax()), column))
        rows = self._keys.filter(is_selected).with_columns(value=values)
        keys = list(self._group_keys)
        for key in reversed(self._group_keys):
            others = [_DRAW, *(other for other in keys if other != key)]
            if rows.n_unique([*others, "value"]) == rows.n_unique(others):
                keys.remove(key)
        rows = rows.unique([_DRAW, *keys], maintain_order=True)
        groups = rows.partition_by(keys, as_dict=True) if keys else {(): rows}
        if any(group.height != self._layout.draw_count for group in groups.values()):
            raise SourceLocation(self.name).make_error(
                "this variable is missing from some draws", "Export every draw of it.", name
            )
        matrix = np.array([group.sort(_DRAW)["value"].to_numpy() for group in groups.values()])
        elements = Elements(
            [format_element_name(name, labels) for labels in groups],
            matrix.reshape(len(groups), self._layout.chain_count, -1),
        )
        return elements, any(not rows[key].str.contains(r"^[0-9]+$").all() for key in keys)

    def _load(self, name: str) -> tuple[Elements, bool] | None:
        """The elements, and whether a text column indexes them."""
        if name not in self._cache:
            self._cache[name] = None
            stem, element = split_element_name(name)
            if sources := self._index.find_elements(name):
                parts, flags = zip(*(self._pivot(*entry) for entry in sources.items()), strict=True)
                names = [element_name for part in parts for element_name in part.names]
                values = np.concatenate([part.values for part in parts])
                self._cache[name] = Elements(names, values), any(flags)
            elif stem != name and (array := self._load(stem)) and element in array[0].names:
                index = array[0].names.index(element)
                self._cache[name] = Elements([element], array[0].values[[index]]), False
        return self._cache[name]

    def list_variables(self, group: Group = Group.POSTERIOR) -> list[str]:
        return self._index.variable_names if group == Group.POSTERIOR else []

    def find_variable(self, name: str, group: Group = Group.POSTERIOR) -> Variable | None:
        loaded = self._load(name) if group == Group.POSTERIOR else None
        return loaded and Variable(name, len(loaded[0].names), is_grouped_by_text=loaded[1])

    def read_variables(self, variables: Sequence[Variable]) -> list[Elements]:
        return [loaded[0] for variable in variables if (loaded := self._load(variable.name))]

    def get_used_content(self) -> Table:
        return self._table.filter_rows(pl.Series(self._is_used_row))
