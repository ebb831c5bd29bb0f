"""Root finding, vectorised over rows. A search that fails raises NumericalError."""

from collections.abc import Callable, Sequence

import numpy as np

from priorlens.core.numerics.rows import Array
from priorlens.errors import NumericalError

# f(x, rows): the function's value at x for those rows.
RowFunction = Callable[[Array, Array], Array]
Limits = tuple[Array | float, Array | float]

PROBIT_TOLERANCE = 1e-6  # for a function that is a difference of normal scores
_ENDPOINT_TOLERANCE = 1e-5
_MAX_ITERATIONS = 300
_GOLDEN_SECTION = (3 - 5**0.5) / 2


def find_bracketed_root(
    function: RowFunction, rows: Array, low: Array, high: Array, tolerance: float = 1e-12
) -> Array:
    """The root in each bracket, to 1e-11 of its width or until |function| <= `tolerance`."""
    if not len(rows):
        return np.empty(0)
    at_low, at_high = (_check_not_nan(function(x, rows)) for x in (low, high))
    roots = np.where(np.abs(at_low) < np.abs(at_high), low, high).astype(float)
    has_sign_change = (at_low > 0) != (at_high > 0)
    # Rounding can put a root at an endpoint just outside the bracket.
    residual = np.minimum(np.abs(at_low), np.abs(at_high))
    if np.any(~has_sign_change & (residual > _ENDPOINT_TOLERANCE)):
        raise NumericalError("a root search has no sign change in its bracket")
    index = np.flatnonzero(has_sign_change)
    sign = np.where((at_high > at_low) == (high > low), 1.0, -1.0)
    roots[index] = _iterate_secant(
        lambda x, active: sign[index[active]] * function(x, rows[index[active]]),
        (low[index], (sign * at_low)[index]),
        high[index],
        np.abs(high - low)[index],
        (-np.inf, np.inf),
        tolerance,
        (sign * at_high)[index],
    )
    return roots


def find_increasing_root(
    function: RowFunction,
    start: Array,
    step: Array | float,
    limits: Limits = (-np.inf, np.inf),
    tolerance: float = 1e-12,
) -> Array:
    """The root of an increasing function, or ∓inf where it keeps its sign up to a limit.

    The search is fastest if `step` is close to the reciprocal of the function's slope.
    """
    if not len(start):
        return np.empty(0)
    step = np.broadcast_to(step, start.shape)
    value = _check_not_nan(function(start, np.arange(len(start))))
    stride = np.where(value > 0, -step, step) * np.clip(np.abs(value), 1e-3, 3)
    second = np.clip(start + stride, *limits)
    return _iterate_secant(function, (start, value), second, step, limits, tolerance)


def _iterate_secant(
    function: RowFunction,
    first: tuple[Array, Array],
    x: Array,
    scale: Array,
    limits: Limits,
    tolerance: float,
    value: Array | None = None,
) -> Array:
    """Secant steps on an increasing function, from the `first` point and its value, then `x`.

    A step that makes too little progress becomes a bisection, or an expansion until the root is
    bracketed. The last step is not evaluated, so the error is well below `tolerance`.
    """
    rows, roots = np.arange(len(x)), np.empty(len(x))
    previous_x, previous_value = first
    lower_limit, upper_limit = (np.broadcast_to(limit, x.shape) for limit in limits)
    low = np.where(previous_value <= 0, previous_x, -np.inf)
    high = np.where(previous_value > 0, previous_x, np.inf)
    previous_stride = np.full(len(x), np.inf)
    for _ in range(_MAX_ITERATIONS):
        if not len(rows):
            return roots
        if value is None:
            value = _check_not_nan(function(x, rows))
        is_high, last_stride = value > 0, np.abs(x - previous_x)
        low, high = np.where(is_high, low, x), np.where(is_high, x, high)
        direction, width = np.where(is_high, -1.0, 1.0), high - low
        with np.errstate(all="ignore"):
            stride = direction * value * (previous_x - x) / (value - previous_value)
        is_valid = (stride >= 0) & (stride <= width) & np.isfinite(stride)

        min_stride = 1e-11 * scale + 4e-16 * np.abs(x)
        # A small value is not enough where the function is nearly flat.
        is_close = is_valid & (stride <= 30 * tolerance * scale)
        has_converged = np.abs(value) <= np.where(is_close, tolerance, min(tolerance, 1e-9))
        has_converged |= width <= 2 * min_stride
        at_limit = x == np.where(is_high, lower_limit[rows], upper_limit[rows])
        root = x + direction * np.where(is_valid, np.minimum(stride, scale), 0)
        roots[rows] = np.where(at_limit & np.isinf(width), direction * np.inf, root)

        is_slow = ~is_valid | (stride > previous_stride / 2)
        expansion = 3 * np.maximum(last_stride, scale)
        stride = np.where(
            np.isinf(width),
            np.where(is_slow, expansion, np.minimum(stride, expansion)),
            np.where(is_slow, width / 2, np.clip(stride, min_stride, width - min_stride)),
        )
        next_x = x + direction * np.maximum(stride, min_stride)
        active = np.flatnonzero(~(has_converged | (at_limit & np.isinf(width))))
        state = rows, x, value, last_stride, next_x, low, high, scale
        rows, previous_x, previous_value, previous_stride, x, low, high, scale = (
            array[active] for array in state
        )
        x, value = np.clip(x, lower_limit[rows], upper_limit[rows]), None
    raise NumericalError(f"a root search did not converge in {_MAX_ITERATIONS} iterations")


def find_positive_point(
    function: RowFunction, rows: Array, low: Array, high: Array, max_iterations: int
) -> Array:
    """A point at which a unimodal function is positive, by golden-section search; else NaN."""
    result, active = np.full(len(rows), np.nan), np.arange(len(rows))
    point = best = (low + high) / 2
    best_value = np.full(len(rows), -np.inf)
    for _ in range(max_iterations):
        if not len(active):
            break
        value = _check_not_nan(function(point, rows[active]))
        result[active[value > 0]] = point[value > 0]
        best, other = np.where(value > best_value, (point, best), (best, point))
        low, high = np.where(other < best, other, low), np.where(other > best, other, high)
        state = np.stack([low, high, best, np.maximum(value, best_value)])[:, value <= 0]
        (low, high, best, best_value), active = state, active[value <= 0]
        point = best + _GOLDEN_SECTION * (np.where(best - low > high - best, low, high) - best)
    return result


def find_first_sign_change(
    function: RowFunction,
    row_count: int,
    grid: Sequence[float],
    tolerance: float = 1e-9,
    peak_iterations: int = 20,
) -> Array:
    """The first change of sign along a decreasing grid, refined; NaN where there is none."""
    rows = np.arange(row_count)
    start = _check_not_nan(function(np.full(row_count, grid[0]), rows))
    sign = np.where(start > 0, 1, -1)

    def evaluate_oriented(x: Array, rows: Array) -> Array:
        return -sign[rows] * function(x, rows)

    low, high = np.full((2, row_count), np.nan)
    second_last = last = -np.abs(start)
    for grid_index, x in enumerate(grid[1:], 1):
        value = _check_not_nan(evaluate_oriented(np.full(len(rows), x), rows))
        low[rows[value > 0]], high[rows[value > 0]] = x, grid[grid_index - 1]
        # A local maximum close to 0 can hide two sign changes between grid points.
        has_local_maximum = (
            (last > second_last) & (last > value) & (2 * last > np.minimum(second_last, value))
        )
        if len(suspect_rows := rows[has_local_maximum]):
            high[suspect_rows] = grid[grid_index - 2]
            low[suspect_rows] = find_positive_point(
                evaluate_oriented,
                suspect_rows,
                np.full(len(suspect_rows), x),
                high[suspect_rows],
                peak_iterations,
            )
        active = np.isnan(low[rows])
        rows, second_last, last = rows[active], last[active], value[active]
        if not len(rows):
            break
    rows = np.flatnonzero(~np.isnan(low))
    low[rows] = find_bracketed_root(function, rows, low[rows], high[rows], tolerance)
    return low


def find_first_integer(condition: RowFunction, low: Array, high: Array) -> Array:
    """The first integer in [low, high] from which the condition is true, else high + 1."""
    low, high = low.astype(float), high + 1.0
    while len(rows := np.flatnonzero(low < high)):
        middle = np.floor((low[rows] + high[rows]) / 2)
        is_true = condition(middle, rows)
        high[rows[is_true]] = middle[is_true]
        low[rows[~is_true]] = middle[~is_true] + 1
    return low


def _check_not_nan(values: Array) -> Array:
    if np.isnan(values).any():
        raise NumericalError("a root search evaluated to NaN")
    return values
