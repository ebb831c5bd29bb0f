"""Each row's id as text, and its display label."""

import polars as pl

from priorlens.binding import join
from priorlens.binding.input_files import InputFiles
from priorlens.binding.source_table import SourceTable
from priorlens.binding.table_loader import load_source
from priorlens.spec.blocks import LabelTable
from priorlens.spec.values import ValueOrColumn


def build_item_names(data: SourceTable, analysis_name: str, separator: str) -> pl.Series:
    if data.table is None and data.ids is None:
        return pl.Series([analysis_name])
    row_number = pl.int_range(1, data.row_count + 1).cast(pl.String)
    if data.ids is None:
        return pl.select(row_number).to_series()
    if data.adapter and data.adapter.name == "VCF" and data.ids.width == 4:
        name = pl.format("{}:{} {}>{}", *data.ids.columns)
    elif data.ids.width > 1:
        name = pl.concat_str(pl.all(), separator=separator, ignore_nulls=True)
    else:
        name = pl.first()
    if data.ids.null_count().sum_horizontal().item():
        has_no_id = pl.all_horizontal(pl.all().is_null())
        name = pl.when(has_no_id).then("row " + row_number).otherwise(name)
    return data.ids.select(name).to_series()


def read_labels(
    label: LabelTable | ValueOrColumn | None, data: SourceTable, inputs: InputFiles
) -> pl.Series | None:
    if label is None:
        return None
    column = label.column if isinstance(label, LabelTable) else label
    source = data
    if isinstance(label, LabelTable) and label.table is not None:
        source = load_source(label, inputs, join_to=data, directed=True)
    if source.table is None:
        raise column.location.make_error(
            "`label` names a column, but `data` has no `table`", "Remove `label`."
        )
    labels = source.table.get_text(source.table.find_column(column.text, column.location))
    if source is not data:
        labels = labels.gather(pl.Series(join.match_sources(data, source).rows).replace(-1, None))
    return labels.replace(["", "NA"], None)
