import numpy as np
import pytest

from priorlens.report.filters import numbers
from priorlens.report.filters.numbers import ProbabilityFormat
from support.documents import extract_text, parse_number


def parse_markup(markup):
    return parse_number(extract_text(markup))


@pytest.mark.parametrize(
    ("value", "level", "text"),
    [
        (0.99865, 0.975, "99.9%"),
        (0.5793, 0.975, "58%"),
        (0.04719, 0.5, "4.72%"),
        (0.0005, 0.5, "0.05%"),
        (0.97504, 0.975, "97.504%"),
        (0.97496, 0.975, "97.496%"),
        (0.501, 0.5, "50.1%"),
        (0.99996, 0.975, "over 99.99%"),
        (1.0, 0.975, "over 99.99%"),
        (0.0, 0.975, "under 0.0001%"),
        (0.99995, 0.99999, "99.995%"),
    ],
)
def test_probability_format_examples(value, level, text):
    assert ProbabilityFormat(level, is_fine=True).format(value) == text


@pytest.mark.parametrize("is_fine", [True, False])
@pytest.mark.parametrize("level", [0.5, 0.95, 0.975, 0.99999])
def test_probability_format_never_reaches_certainty_or_crosses_level(is_fine, level):
    generator = np.random.default_rng(1)
    near = level + generator.choice([-1, 1], 200) * 10 ** generator.uniform(-9, -6, 200)
    for value in [*(1 / (1 + np.exp(generator.normal(0, 9, 600)))), *near]:
        relation, _, text = ProbabilityFormat(level, is_fine=is_fine).format(value).rpartition(" ")
        printed = parse_markup(text)
        assert 0 < printed < 1
        assert (printed > level) == (value > level)
        if relation:
            assert value > printed if relation == "over" else value < printed
        else:
            assert printed == pytest.approx(value, abs=0.005, rel=0.05)


def test_probability_format_respects_resolution():
    assert ProbabilityFormat(level=0.975, resolution=1 / 401).format(400 / 401) == "over 99.7%"


def test_bounds_round_in_stated_direction():
    generator = np.random.default_rng(2)
    for _ in range(500):
        value = generator.normal() * 10.0 ** generator.integers(-8, 9)
        current = value * (1 + generator.choice([-1, 1]) * 10 ** generator.uniform(-4, 1))
        toward = parse_markup(numbers.format_bound_toward(value, current))
        away = parse_markup(numbers.format_bound_away(value, current))
        assert min(value, current) <= toward <= max(value, current)
        assert (away - value) * (current - value) <= 0


@pytest.mark.parametrize(
    ("printed", "text"),
    [
        (numbers.format_fixed(-0.881), "−0.88"),
        (numbers.format_fixed(-0.001), "0.00"),
        (numbers.format_fixed(-0.0041, 2, [0]), "−0.004"),
        (numbers.format_plain(1.5e-12), "1.5 × 10^−12"),
        (numbers.format_plain(0.1 + 0.2), "0.3"),
        (numbers.format_ratio(np.log(1.01)), "1.01"),
        (numbers.format_ratio(np.log(1208384)), "1,200,000"),
        (numbers.format_ratio(1000 * np.log(10)), "10^1000"),
        (numbers.format_p_value(0.0499), "= 0.0499"),
        (numbers.format_p_value(0.0), "< 10^−300"),
        (numbers.format_error_rate(0.0071), "0.7%"),
        (numbers.format_error_rate(0.987), "99%"),
        (numbers.format_error_rate(1.0), "over 99%"),
        (numbers.format_observed_percent(0.9996), "99.96%"),
        (numbers.format_observed_percent(1), "100%"),
        (numbers.format_typed_percent(0.999999), "99.9999%"),
        (numbers.format_approximate_count(1080, 1088), "nearly all"),
        (numbers.format_approximate_count(43.5, 1088), "about 44"),
    ],
)
def test_number_format_examples(printed, text):
    assert extract_text(str(printed)) == text
