"""Workbook formats, formulas and hidden sheets. The .xls is from xlwt, and the .ods from odfpy."""

from pathlib import Path

import pytest
import xlsxwriter

from support.inputs import capture_error, evaluate_effects

WORKBOOKS = Path(__file__).parent / "workbooks"


def write_genes(path, edit_workbook):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet("Genes")
        for index, row in enumerate([["gene", "estimate", "se"], ["a", -0.5, 0.25], ["b", 1, 2]]):
            sheet.write_row(index, 0, row)
        edit_workbook(workbook, sheet)
    return path


def read_estimates(path, **data):
    return evaluate_effects(path, **data)["data_estimate"].to_list()


@pytest.mark.parametrize("name", ["merged.xls", "merged.ods"])
def test_workbook_reads_format_with_merged_cells(name):
    assert read_estimates(WORKBOOKS / name, where={"tissue": "liver"}) == [-0.5, 1250.5]


def test_workbook_rejects_distant_ods_cell():
    assert "a sheet spans more than" in capture_error(
        read_estimates, WORKBOOKS / "distant-cell.ods"
    )


def test_workbook_ignores_distant_formatted_blank_cell(tmp_path):
    def format_last_cell(workbook, sheet):
        sheet.write_blank("XFD1048576", None, workbook.add_format({"bold": True}))

    assert read_estimates(write_genes(tmp_path / "book.xlsx", format_last_cell)) == [-0.5, 1]


def test_workbook_skips_hidden_sheet_unless_selected(tmp_path):
    def add_hidden_sheet(workbook, _):
        hidden = workbook.add_worksheet("Old")
        hidden.write_row(0, 0, ["gene", "estimate", "se"])
        hidden.write_row(1, 0, ["a", 9, 1])
        hidden.hide()

    path = write_genes(tmp_path / "book.xlsx", add_hidden_sheet)
    assert read_estimates(path) == [-0.5, 1]
    assert read_estimates(path, sheet="Old") == [9]


@pytest.mark.parametrize("placeholder", [0, ""])
def test_workbook_rejects_uncalculated_formula(tmp_path, placeholder):
    path = write_genes(
        tmp_path / "book.xlsx",
        lambda _, sheet: sheet.write_formula("B3", "=C3-1", None, placeholder),
    )
    message = capture_error(read_estimates, path)
    assert "line 3, column estimate: this formula has never been calculated" in message


def test_workbook_uses_stored_formula_values_and_ignores_unused_formulas(tmp_path):
    def add_formulas(_, sheet):
        sheet.write_formula("B2", "=C2-C2", None, 0)
        sheet.write_formula("B3", "=C3+1", None, 3)
        sheet.write_column("D1", ["z", "=B2/C2", "=B3/C3"])

    assert read_estimates(write_genes(tmp_path / "book.xlsx", add_formulas)) == [0, 3]
