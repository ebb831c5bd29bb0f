import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from priorlens.report.figures.ticks import get_linear_ticks, get_probability_ticks, get_ratio_ticks


def parse_label(text):
    return float(text.replace("−", "-").replace(",", ""))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.floats(-1e4, 1e4), st.floats(-12, 12))
def test_linear_ticks_label_their_positions(offset, log_span):
    span = 10**log_span
    low, high = offset * span, (offset + 1) * span
    ticks = get_linear_ticks(low, high)
    assert 2 <= len(ticks) <= 6
    for position, text in ticks:
        assert low - span * 1e-6 <= position <= high + span * 1e-6
        assert parse_label(text) == pytest.approx(position, rel=0, abs=span * 1e-3)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.floats(-20, 20), st.floats(0.001, 60))
def test_ratio_ticks_label_their_positions(low, span):
    ticks = get_ratio_ticks(low, low + span)
    assert len(ticks) >= 2
    for position, text in ticks:
        assert math.log(parse_label(text)) == pytest.approx(position, abs=span * 1e-3)


def test_probability_ticks_prefer_the_threshold():
    ticks = get_probability_ticks(-1, 5, min_gap=1.5, preferred=[0.975])
    assert ticks == [(pytest.approx(math.log(39)), "97.5%"), (0, "50%")]
