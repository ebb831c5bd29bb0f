"""Rejects a prior whose values duplicate the data's."""

import numpy as np

from priorlens.binding.reading import Reading
from priorlens.core.numerics.rows import Array, select_rows

_MAX_DUPLICATE_FRACTION = 0.8
_MIN_ROWS_FOR_TOLERANCE = 8
_MAX_INFORMATIVE_P_VALUE = 0.99


def _count_duplicates[D, P](
    name: str, data: Reading[D], prior: Reading[P], prior_rows: Array, data_rows: Array
) -> tuple[int, int]:
    """Return how many of `data_rows` the prior duplicates, and how many could show it."""
    data_values = data.source.broadcast(data.fingerprint[name])[data_rows]
    prior_values = prior.fingerprint[name][prior_rows[data_rows]]
    informative = np.isfinite(data_values + prior_values) & (data_values != 0) & (prior_values != 0)
    if name == "p_value":
        informative &= data_values < _MAX_INFORMATIVE_P_VALUE
        # Independent permutation tests tie at the smallest p-value that they can give.
        is_floor = data_values == np.min(data_values, where=informative, initial=1)
        if is_floor.sum() > 1:
            informative &= ~is_floor
    if informative.sum() < _MIN_ROWS_FOR_TOLERANCE:
        tolerance = 1e-9 * np.abs(data_values)
    elif name == "p_value":
        tolerance = 0.02 * data_values
    else:
        se = select_rows(data.fingerprint["se"], data_rows)
        tolerance = 0.1 * np.minimum(np.abs(data_values), se)
    duplicate_count = max(
        np.sum(informative & (np.abs(data_values - sign * prior_values) <= tolerance))
        for sign in (1, -1)
    )
    return int(duplicate_count), int(informative.sum())


def check_double_counting[D, P](data: Reading[D], prior: Reading[P], prior_rows: Array) -> None:
    """Independent estimates do not agree to a tenth of their SE in most rows.

    `prior_rows` gives each data row's index in the prior's table, or −1.
    """
    matched = np.flatnonzero((prior_rows >= 0) & data.exclusions.usable)
    nouns = {"estimate": "estimates", "p_value": "p-values"}
    if data.source.table and prior.source.table:
        data_frame, prior_frame = data.source.table.frame, prior.source.table.frame
        if data_frame is prior_frame or data_frame.equals(prior_frame):
            del nouns["p_value"]  # a shared table's only p-value column belongs to the data
    for name, noun in nouns.items():
        is_per_row = len(prior.fingerprint.get(name, ())) == prior.source.row_count
        if name not in data.fingerprint or not is_per_row:
            continue
        # Early exit: usually too many of the first quarter differ to reach the fraction.
        duplicate_count, row_count = _count_duplicates(
            name, data, prior, prior_rows, matched[: len(matched) // 4]
        )
        max_distinct_count = (1 - _MAX_DUPLICATE_FRACTION) * len(matched)
        if (
            row_count >= _MIN_ROWS_FOR_TOLERANCE
            and row_count - duplicate_count > max_distinct_count
        ):
            continue
        duplicate_count, row_count = _count_duplicates(name, data, prior, prior_rows, matched)
        if duplicate_count >= 2 and duplicate_count > _MAX_DUPLICATE_FRACTION * row_count:
            raise prior.source.location.make_error(
                f"this prior has the data's own {noun} in {duplicate_count:,} of {row_count:,} "
                "matched rows, so the data would count twice",
                "Take the prior from another experiment. "
                "To audit lfcShrink, give its table as `posterior`.",
            )
