"""Axis ranges and ticks."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

type Ticks = list[tuple[float, str]]

UNIT_TICKS: Ticks = [(0, "0"), (0.25, "0.25"), (0.5, "0.5"), (0.75, "0.75"), (1, "1")]
PERCENT_TICKS: Ticks = [(quarter / 4, f"{25 * quarter}%") for quarter in range(5)]
# In order of preference.
_PROBABILITIES = (0.5, 0.01, 0.99, 0.1, 0.9, 0.999, 0.001, 0.99999, 0.00001, 0.25, 0.75)


def pad_range(values: ArrayLike, fraction: float = 0.05) -> tuple[float, float]:
    """The range of the finite `values`, widened by `fraction` at each end."""
    finite = np.asarray(values, float).ravel()
    finite = finite[np.isfinite(finite)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    padding = (high - low) * fraction if high > low else max(abs(low) * 0.1, 0.5)
    return low - padding, high + padding


def get_linear_ticks(low: float, high: float, max_steps: int = 5, integer: bool = False) -> Ticks:
    """Multiples of 1, 2 or 5 times a power of ten: at least two, where the range allows."""
    exponent = math.floor(math.log10((high - low) / max_steps))
    steps = [
        factor * 10.0**power for power in range(exponent - 1, exponent + 2) for factor in (1, 2, 5)
    ]
    index = next(i for i, step in enumerate(steps) if step * max_steps >= (high - low) * 0.999)
    for step in reversed(steps[: index + 1]):
        step = max(step, 1) if integer else step
        multiples = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        if len(multiples) > 1:
            break
    step_exponent, largest = math.floor(math.log10(step) + 1e-9), max(abs(low), abs(high))
    decimals = max(-step_exponent, 0)
    digits = max(math.floor(math.log10(largest)) - step_exponent + 1, 1)
    format_spec = f"z,.{decimals}f" if 1e-4 < largest < 1e7 else f"z.{digits}g"
    ticks = [
        (count * step, format(count * step, format_spec).replace("-", "−")) for count in multiples
    ]
    if max_steps > 2 and len(ticks) > 3 and max(len(text) for _, text in ticks) > 7:
        return get_linear_ticks(low, high, max_steps - 1, integer)
    return ticks


def get_ratio_ticks(low: float, high: float) -> Ticks:
    """For an axis of natural logs, labelled with the ratios."""
    log_ten = math.log(10)
    if high - low < 1.7:
        ticks = get_linear_ticks(math.exp(low), math.exp(high), 6)
        return [(math.log(value), text) for value, text in ticks]
    if high - low > 7:
        return [
            (power * log_ten, f"{10.0**power:g}" if abs(power) < 5 else f"1e{text}")
            for power, text in get_linear_ticks(low / log_ten, high / log_ten, 4, integer=True)
        ]
    factors = (1, 2, 5) if high - low < 5 else (1,)
    powers = range(int(low / log_ten) - 2, int(high / log_ten) + 2)
    values = [factor * 10.0**power for power in powers for factor in factors]
    return [(math.log(value), f"{value:g}") for value in values if low <= math.log(value) <= high]


def get_probability_ticks(
    low: float, high: float, min_gap: float, preferred: Sequence[float] = ()
) -> Ticks:
    """For an axis of log odds, labelled with percentages that are over `min_gap` log odds apart."""
    ticks: Ticks = []
    for probability in (*preferred, *_PROBABILITIES):
        log_odds = math.log(probability / (1 - probability))
        if low <= log_odds <= high and all(abs(log_odds - other) > min_gap for other, _ in ticks):
            ticks.append((log_odds, f"{100 * probability:.10g}%"))
    return ticks
