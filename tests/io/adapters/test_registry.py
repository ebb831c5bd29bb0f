"""Adapters that another package declares as entry points."""

import pytest

from priorlens.io.adapters import ADAPTERS, collect_header_hints, detect_adapter
from support.inputs import capture_error, evaluate_effects, write_file

PLUGIN = """
from priorlens.io.adapters import TableAdapter

SLEUTH = TableAdapter("sleuth", ("target_id", "b", "se_b"), {"estimate": "b", "se": "se_b"})
IMPOSTOR = TableAdapter("other", ("log2FoldChange",))
"""


@pytest.fixture
def install_plugin(tmp_path, monkeypatch):
    def install(entry_point):
        metadata = tmp_path / "lab_adapters-1.0.dist-info"
        metadata.mkdir()
        write_file(
            metadata, "Metadata-Version: 2.1\nName: lab-adapters\nVersion: 1.0\n", "METADATA"
        )
        write_file(metadata, f"[priorlens.adapters]\n{entry_point}\n", "entry_points.txt")
        write_file(tmp_path, PLUGIN, "lab_adapters.py")
        monkeypatch.syspath_prepend(tmp_path)
        vars(ADAPTERS).pop("_references", None)

    yield install
    vars(ADAPTERS).pop("_references", None)


def test_entry_point_adds_adapter(tmp_path, install_plugin):
    table = write_file(tmp_path, "target_id,b,se_b\nt1,1.5,0.25\n")
    assert "no values are given" in capture_error(evaluate_effects, table)
    install_plugin("sleuth = lab_adapters:SLEUTH")
    actual = evaluate_effects(table).select("item", "data_estimate", "data_se")
    assert actual.rows() == [("t1", 1.5, 0.25)]
    assert "se_b" in collect_header_hints()


def test_builtin_adapter_takes_precedence(install_plugin):
    install_plugin("a_first = lab_adapters:IMPOSTOR")
    assert detect_adapter(("log2FoldChange", "lfcSE")).name == "DESeq2"
    assert detect_adapter(("log2FoldChange",)).name == "other"


def test_invalid_entry_point_is_reported(install_plugin):
    install_plugin("broken = lab_adapters:MISSING")
    assert "priorlens.adapters.broken" in capture_error(detect_adapter, ("gene",))
