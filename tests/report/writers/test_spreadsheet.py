import math
import zipfile

import polars as pl
from python_calamine import CalamineWorkbook

from priorlens.report.writers.spreadsheet import write_workbook

TABLE = pl.DataFrame(
    {
        "item": ["001", "2020-01-01", "x" * 40_000],
        "value": [0.1 + 0.2, -math.inf, None],
        "flag": [True, None, False],
    }
)
EXPECTED_ROWS = [
    ["item", "value", "flag"],
    ["001", 0.1 + 0.2, True],
    ["2020-01-01", "-inf", ""],
    ["x" * 32_767, "", False],
]


def read_sheets(path):
    with CalamineWorkbook.from_path(path) as workbook:
        return {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in workbook.sheet_names
        }


def test_workbook_round_trips_each_type(tmp_path):
    write_workbook({"Empty": pl.DataFrame(), "Results": TABLE}, path := tmp_path / "a.xlsx")
    assert read_sheets(path) == {"Empty": [], "Results": EXPECTED_ROWS}


def test_workbook_is_stamped_with_source_date_epoch(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    write_workbook({"Results": TABLE}, path := tmp_path / "a.xlsx")
    assert read_sheets(path) == {"Results": EXPECTED_ROWS}
    with zipfile.ZipFile(path) as archive:
        assert archive.read("docProps/core.xml").count(b">1970-01-02T00:00:00Z</dcterms:") == 2
