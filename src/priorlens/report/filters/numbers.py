"""Numbers as the documents print them. Rounding never changes what a sentence says."""

import html
import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

from markupsafe import Markup

_MAX_EXTRA_DIGITS = 9
_MIN_TAIL = 1e-4
_MIN_FINE_TAIL = 1e-6
_CONTEXT = Context(prec=700)  # any double, to any place


def _get_exponent(value: float) -> int:
    return math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0


def get_decimal_places(value: float, digit_count: int = 2) -> int:
    """Decimal places that show this many significant figures of a value."""
    return digit_count - 1 - _get_exponent(float(f"{value:.{digit_count - 1}e}"))


def _round_decimal(value: float, places: int, mode: str = ROUND_HALF_EVEN) -> Decimal:
    # Twelve figures first, so that 0.30000000000000004 does not round up to 0.31.
    return Decimal(f"{value:.12g}").quantize(Decimal(1).scaleb(-places), mode, _CONTEXT)


def _format_power_of_ten(mantissa: str, exponent: int) -> Markup:
    power = f"10<sup>{exponent}</sup>"
    return Markup(
        (power if mantissa == "1" else f"{mantissa}\u00a0×\u00a0{power}").replace("-", "−")
    )


def _format_decimal(value: Decimal) -> Markup:
    if value and not -5 <= value.adjusted() < 7:
        mantissa, exponent = f"{value:e}".split("e")
        return _format_power_of_ten(mantissa, int(exponent))
    if not value and -value.adjusted() > 7:
        return Markup("0")
    return Markup(f"{value if value else abs(value):,f}".replace("-", "−"))


def _round_without_crossing(value: float, places: int, thresholds: Iterable[float]) -> Decimal:
    """Rounded, with more digits where it would otherwise reach or cross a threshold."""
    exact = Decimal(f"{value:.12g}")
    exact_thresholds = [Decimal(f"{threshold:.12g}") for threshold in thresholds]
    for extra in range(_MAX_EXTRA_DIGITS):
        rounded = _round_decimal(value, places + extra)
        if all(rounded.compare(limit) == exact.compare(limit) for limit in exact_thresholds):
            return rounded
    return (
        exact
        if _get_exponent(value) > -places
        else _round_decimal(value, get_decimal_places(value, 1))
    )


def format_fixed(value: float, places: int = 2, thresholds: Iterable[float] = ()) -> Markup:
    if math.isinf(value):
        return Markup("∞" if value > 0 else "−∞")
    return _format_decimal(_round_without_crossing(value, places, thresholds))


def format_significant(
    value: float, digit_count: int = 2, thresholds: Iterable[float] = ()
) -> Markup:
    places = get_decimal_places(value, digit_count)
    return format_fixed(value, max(places, 0) if abs(value) < 1e7 else places, thresholds)


def format_plain(value: float | str, digit_count: int = 6) -> Markup:
    """A stated value, without trailing zeros."""
    if isinstance(value, str):
        return Markup.escape(value)
    if math.isinf(value):
        return format_fixed(value)
    places = get_decimal_places(value, digit_count)
    return _format_decimal(
        _round_decimal(value, max(places, 0) if abs(value) < 1e7 else places).normalize()
    )


def format_count(value: float) -> str:
    return f"{round(value):,}"


def format_exact_percent(value: float) -> Markup:
    return format_plain(100 * value) + "%"


def _round_bound(value: float, current: float, toward: bool, places: int) -> Decimal:
    places = min(places, get_decimal_places(value, 4))
    mode = ROUND_CEILING if (current > value) == toward else ROUND_FLOOR
    for extra in range(_MAX_EXTRA_DIGITS):
        rounded = _round_decimal(value, places + extra, mode)
        if abs(float(rounded) - value) <= abs(current - value) / 4:
            break
    return rounded


def format_bound_toward(value: float, current: float, places: int | None = None) -> Markup:
    """For "from `current` as far as this": never past the true bound."""
    return _format_decimal(
        _round_bound(value, current, True, get_decimal_places(value) if places is None else places)
    )


def format_bound_away(value: float, current: float, places: int | None = None) -> Markup:
    """For "anything past this": never short of the true bound."""
    return _format_decimal(
        _round_bound(value, current, False, get_decimal_places(value) if places is None else places)
    )


def format_operand(value: float, digit_count: int = 4) -> Markup:
    """Inside a formula: in brackets if it has a sign or a power."""
    text = format_plain(value, digit_count)
    return Markup("({})").format(text) if value < 0 or "<sup>" in text else text


def format_expected_count(value: float) -> Markup:
    return format_plain(value, 3 if value >= 1 else 2)


def format_ratio(
    log_value: float, thresholds: Iterable[float] = (1,), digits: int | None = None
) -> Markup:
    """From its logarithm, since the ratio itself may not fit in a double."""
    if math.isinf(log_value):
        return Markup("∞" if log_value > 0 else "0")
    if abs(log_value) < 600:
        value = math.exp(log_value)
        value = float(f"{value:.{digits or 2}g}") if value >= 1000 else value
        return format_plain(value, digits) if digits else format_significant(value, 2, thresholds)
    return _format_power_of_ten("1", round(log_value / math.log(10)))


def format_p_value(value: float, level: float = 0.05) -> Markup:
    """With its relation, to follow "p"."""
    if value < 1e-300:
        return Markup("&lt;\u00a0") + _format_power_of_ten("1", -300)
    return (
        Markup("&gt;\u00a00.99")
        if value > 0.99
        else "=\u00a0" + format_significant(value, 2, [level])
    )


@dataclass(frozen=True)
class ProbabilityFormat:
    """Formats a probability as a percentage: never 0% or 100%, nor rounded across `level`."""

    level: float | None = None
    resolution: float = 0.0  # the smallest tail that a sample of draws can show
    is_fine: bool = False  # 4.72% and 0.005%, in place of 4.7% and <0.01%

    def _get_tail_limit(self, default_limit: float, distance_to_level: float) -> Decimal:
        limit = max(min(default_limit, distance_to_level / 10), self.resolution)
        return _round_decimal(limit, get_decimal_places(limit, 1), ROUND_CEILING).normalize()

    @property
    def smallest_tail(self) -> float:
        """The tail probability at which a figure's axis ends."""
        return float(self._get_tail_limit(_MIN_TAIL, 1))

    def _round(self, value: float) -> tuple[int, Decimal]:
        """The rounded value, after -1 if `value` is below it, 1 if above it, or 0."""
        level = 0.5 if self.level is None else self.level
        lowest = self._get_tail_limit(_MIN_FINE_TAIL if self.is_fine else _MIN_TAIL, level)
        highest = 1 - self._get_tail_limit(_MIN_TAIL, 1 - level)
        if value < float(lowest) * (1 - 1e-9) or value <= self.resolution * (1 + 1e-9):
            return -1, lowest
        if value > float(highest) + 1e-13 or 1 - value <= self.resolution * (1 + 1e-9):
            return 1, highest
        places = 3 if value > 0.9 else 2 if value >= 0.1 else get_decimal_places(value)
        places += int(self.is_fine and 0.01 <= value < 0.1)
        rounded = _round_without_crossing(value, places, [1] if self.level is None else [1, level])
        is_exact = abs(float(rounded) - value) < 1e-12 * value  # a stated 5% is not 5.00%
        return 0, rounded.normalize() if is_exact else rounded

    def format(self, value: float) -> Markup:
        relation, rounded = self._round(value)
        return ("", "over ", "under ")[relation] + _format_decimal(rounded.scaleb(2)) + "%"

    def format_short(self, value: float) -> Markup:
        relation, rounded = self._round(value)
        return ("", ">", "<")[relation] + _format_decimal(rounded.scaleb(2)) + "%"

    def format_text(self, value: float) -> str:
        """The short form, without markup."""
        text = str(self.format_short(value)).replace("\u00a0×\u00a010<sup>", "e")
        return html.unescape(text.replace("10<sup>", "1e").replace("</sup>", ""))


def format_percent(value: float) -> Markup:
    return ProbabilityFormat(is_fine=True).format(value)


def format_share(value: float, threshold: float | None = None) -> Markup:
    return ProbabilityFormat(threshold).format(value)


def format_whole_percent(value: float, short: bool = False) -> Markup:
    """To the nearest 1%, between "under 1%" and "over 99%"."""
    if value < 0.01:
        return Markup("&lt;1%" if short else "under 1%")
    if value > 0.99:
        return Markup("&gt;99%" if short else "over 99%")
    return Markup(f"{100 * value:.0f}%")


def format_rough_percent(value: float) -> Markup:
    text = format_whole_percent(value)
    return "about " + text if 0.01 <= value <= 0.99 else text


def format_observed_percent(value: float) -> Markup:
    """A fraction of counted rows, which can be exactly 0% or 100%."""
    return format_fixed(100 * value, 0, (0, 100)) + "%"


def format_typed_percent(value: float) -> Markup:
    """An input probability, to four significant figures and never rounded to 100%."""
    rounded = _round_without_crossing(100 * value, get_decimal_places(100 * value, 4), [100])
    return _format_decimal(rounded.normalize()) + "%"


def format_error_rate(value: float) -> Markup:
    if value < _MIN_TAIL:
        return Markup("under 0.01%")
    if value < 0.1:
        return format_plain(100 * value, 2 if value >= 0.01 else 1) + "%"
    return format_whole_percent(value)


def format_approximate_count(value: float, total: float = math.inf) -> Markup:
    """An expected number of rows, out of `total`."""
    rounded = max(round(float(f"{value:.2g}")), 1)
    if value < 0.5:
        return Markup("next to none")
    return Markup("nearly all") if rounded >= total else "about " + format_plain(rounded)


def has_many_digits(value: float) -> bool:
    """True for a computed value such as 1 / 1.5, which no user typed."""
    return float(f"{value:.6g}") != value


FILTERS = {
    "approximate_count": format_approximate_count,
    "bound_away": format_bound_away,
    "bound_toward": format_bound_toward,
    "count": format_count,
    "error_rate": format_error_rate,
    "exp": math.exp,
    "expected_count": format_expected_count,
    "figures": format_significant,
    "fixed": format_fixed,
    "has_many_digits": has_many_digits,
    "observed_percent": format_observed_percent,
    "p_value": format_p_value,
    "percent": format_percent,
    "plain": format_plain,
    "ratio": format_ratio,
    "rough_percent": format_rough_percent,
    "share": format_share,
    "stated_percent": format_exact_percent,
    "term": format_operand,
    "typed_percent": format_typed_percent,
    "whole_percent": format_whole_percent,
}
