"""Chunked evaluation gives the results of one pass."""

from types import SimpleNamespace

import numpy as np
import pytest

from priorlens.binding.bound_analysis import Segment
from priorlens.evaluation import chunks
from support.analyses import diff_rows, evaluate_analysis, make_table_block


@pytest.mark.parametrize("modifiers", [{}, {"robust": 0.2}, {"df": 4}])
def test_chunk_size_changes_no_result(modifiers, monkeypatch):
    rng = np.random.default_rng(0)
    data = make_table_block(estimate=rng.normal(0, 1, 300), se=rng.uniform(0.2, 0.6, 300))
    means = [None if index % 7 == 0 else rng.normal() for index in range(300)]
    prior = make_table_block(mean=means) | {"sd": 0.4, "if_missing": {"mean": 0, "sd": 1}}
    expected = evaluate_analysis("effect", prior | modifiers, data).table
    monkeypatch.setattr(chunks, "_CHUNK_ELEMENTS", 16)
    actual = evaluate_analysis("effect", prior | modifiers, data).table
    for actual_row, expected_row in zip(actual.to_dicts(), expected.to_dicts(), strict=True):
        assert not diff_rows(actual_row, expected_row)
    assert actual["prior_mean"][7] == 0


def test_map_row_chunks_fills_unwritten_rows(monkeypatch):
    monkeypatch.setattr(chunks, "_CHUNK_ELEMENTS", 1)
    study = SimpleNamespace(get_row_cost=lambda: 1, take=lambda _: None)
    segments = [Segment(np.arange(0, 300, 2), study), Segment(np.array([1, 3]), study)]

    def compute_columns(_, rows):
        return {"all": rows / 2} | ({"odd": rows > 1} if rows[0] % 2 else {})

    actual = chunks.map_row_chunks(segments, 300, compute_columns)
    expected = [row / 2 if row % 2 == 0 or row < 4 else np.nan for row in range(300)]
    np.testing.assert_array_equal(actual["all"], expected)
    assert actual["odd"].tolist() == [
        {1: 0, 3: 1}.get(row, chunks.MISSING_CODE) for row in range(300)
    ]
