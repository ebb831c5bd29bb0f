"""`select`: the rows that the manuscript claims."""

from collections.abc import Callable, Mapping

import numpy as np

from priorlens.binding.row_filters import match_values
from priorlens.binding.source_table import SourceTable
from priorlens.core.numerics.rows import Array
from priorlens.errors import SourceLocation
from priorlens.io.numbers import parse_numbers
from priorlens.results.analyses import SelectionCriterion
from priorlens.spec.analysis import Comparison
from priorlens.spec.values import ValueOrColumn

_OPERATORS: dict[str, Callable[[Array, float], Array]] = {
    "above": np.greater,
    "below": np.less,
    "beyond": lambda values, threshold: np.abs(values) > threshold,
}


def apply_selection(
    conditions: Mapping[str, Comparison | list[ValueOrColumn]],
    data: SourceTable,
    location: SourceLocation,
    allow_absent_values: bool,
) -> tuple[Array, tuple[SelectionCriterion, ...]]:
    """Returns the mask of rows that meet every condition. A missing value meets none."""
    if (table := data.table) is None:
        raise location.make_error("`select` needs `data` with a `table`", "Remove `select`.")
    mask, criteria = np.ones(data.row_count, bool), []
    for name, condition in conditions.items():
        if isinstance(condition, Comparison):
            column = table.find_column(name, condition.location)
            for operator, threshold in condition.thresholds.items():
                mask &= _OPERATORS[operator](parse_numbers(table, column), threshold)
                criteria.append(SelectionCriterion(table.header[column], operator, (threshold,)))
        else:
            column = table.find_column(name, condition[0].location if condition else location)
            matches = match_values(table, column, condition, allow_absent_values)
            mask &= matches.fill_null(False).to_numpy()
            values = tuple(value.text for value in condition)
            criteria.append(SelectionCriterion(table.header[column], "in", values))
    return mask, tuple(criteria)
