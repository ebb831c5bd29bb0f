import base64
import json
import zlib

import polars as pl
import pytest

import priorlens
from priorlens.report.context.report import ReportView
from priorlens.report.environment import get_environment
from priorlens.report.writers import explorer_data


def decode_tables(*estimate_lists):
    analyses = [
        {
            "name": f"Table {number}",
            "model": "effect",
            "data": {
                "table": pl.DataFrame({"estimate": estimates}).select(
                    "estimate", id=pl.format("g{}", pl.row_index())
                ),
                "se": 0.5,
            },
            "prior": {"mean": 0, "sd": 1},
        }
        for number, estimates in enumerate(estimate_lists)
    ]
    report = ReportView(priorlens.evaluate({"analyses": analyses}).findings, get_environment(None))
    return [
        table | json.loads(zlib.decompress(base64.b64decode(table["columns"])))
        for table in json.loads(explorer_data.build_explorer_data(report)).values()
    ]


def test_rounding_creates_no_ties():
    [table] = decode_tables([1.5499966, -1.5500004, 1.55, 0.0, 1.2345678e-200])
    expected = [1.54999, -1.55001, 1.55, 0, 1.23457e-200]
    assert table["data_estimate"] == pytest.approx(expected, rel=1e-12, abs=0)


def test_row_limit_omits_unremarkable_rows_of_large_tables_only(monkeypatch):
    monkeypatch.setattr(explorer_data, "MAX_EXPLORER_ROWS", 100)
    large, small = decode_tables([0.0] * 499 + [4.0], [0.0] * 30)
    assert "g499" in large["item"]
    assert large["omittedCount"] == 500 - len(large["item"]) > 400
    assert (len(small["item"]), small["omittedCount"]) == (30, 0)
