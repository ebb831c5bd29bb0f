"""Arrays whose last axis runs over rows. A last axis of length 1 is shared by all rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]
Selection = Array | slice


def select_rows(value: Any, rows: Selection) -> Any:
    if isinstance(value, np.ndarray):
        if value.ndim == 0 or value.shape[-1] == 1:
            return value
        return value[..., rows] if isinstance(rows, slice) else value.take(rows, axis=-1)
    if isinstance(value, RowArrays):
        return value.take(rows)
    if isinstance(value, tuple):
        return tuple(select_rows(entry, rows) for entry in value)
    return value


@dataclass(frozen=True, eq=False, repr=False)
class RowArrays:
    """A record of row arrays. `take` selects the same rows from every field."""

    def take(self, rows: Selection) -> Self:
        return type(self)(**{name: select_rows(value, rows) for name, value in vars(self).items()})


def count_rows(value: object) -> int:
    """The length of the longest last axis in `value`; 1 if all rows share it."""
    if isinstance(value, np.ndarray):
        return value.shape[-1] if value.ndim else 1
    if isinstance(value, RowArrays):
        value = tuple(vars(value).values())
    return max(map(count_rows, value), default=1) if isinstance(value, tuple) else 1


def to_scalar(value: Array | float) -> float:
    """The value of a one-row array."""
    return float(np.asarray(value).flat[0])


def logsumexp(log_values: Array) -> Array:
    """log Σ exp over the first axis, several times faster than scipy's for few terms."""
    if len(log_values) == 1:
        return log_values[0]
    maximum = log_values.max(axis=0)
    maximum = np.where(np.isfinite(maximum), maximum, 0.0)
    return maximum + np.log(np.exp(log_values - maximum).sum(axis=0))


def stack_components(blocks: list[Array]) -> Array:
    """Concatenates (components, rows) arrays, of which some may be shared by all rows."""
    row_count = max(block.shape[-1] for block in blocks)
    return np.concatenate([np.broadcast_to(block, (len(block), row_count)) for block in blocks])
