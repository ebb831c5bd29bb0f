"""Seurat's and scanpy's marker tables."""

import sys

import pytest
from scipy import stats

from support.inputs import NORMAL, evaluate_effects, evaluate_table, write_file

SEURAT = """\
"","p_val","avg_log2FC","pct.1","pct.2","p_val_adj","cluster","gene"
"LYZ",0,3.5,0.9,0.1,0,"0","LYZ"
"RPL3",1.234567e-05,0.8,0.7,0.4,0.2469134,"0","RPL3"
"RPL31",1.234567e-09,0.5,0.7,0.4,2.469134e-05,"1","RPL3"
"""


@pytest.mark.parametrize("estimate", ["avg_log2FC", "avg_logFC"])
def test_seurat_adapter_uses_gene_column_and_bonferroni_values(tmp_path, estimate):
    actual = evaluate_effects(write_file(tmp_path, SEURAT.replace("avg_log2FC", estimate)))
    assert actual["item"].to_list() == ["LYZ", "RPL3", "RPL3"]
    assert actual["data_q"].to_list() == [0, 0.2469134, 2.469134e-05]
    assert actual["data_se"][0] == pytest.approx(3.5 / stats.norm.isf(sys.float_info.min / 2))
    assert actual["verdict"][1] != "data-driven"


def test_seurat_adapter_works_by_cluster(tmp_path):
    actual = evaluate_table(
        data={"table": write_file(tmp_path, SEURAT)}, prior=NORMAL, by="cluster"
    )
    assert actual["analysis"].to_list() == ["A: 0", "A: 0", "A: 1"]
    assert actual["reason"].null_count() == 3


def test_scanpy_adapter_uses_scores_and_excludes_artefacts(tmp_path):
    content = """\
,group,names,scores,logfoldchanges,pvals,pvals_adj,pct_nz_group,pct_nz_reference
0,B,CD79A,50.0,5.0,0.0,0.0,0.9,0.05
1,B,IGLL5,3.0,27.4,0.0026998,0.03,0.1,0.0
2,B,RARE,0.5,12.5,0.617075,0.9,0.01,0.0
3,B,ACTB,-2.0,0.1,0.0455003,0.2,0.9,0.9
4,B,CD3E,-4.0,-2.0,6.33425e-05,0.001,0.1,0.5
"""
    actual = evaluate_effects(write_file(tmp_path, content))
    assert actual["item"].to_list() == ["CD79A", "IGLL5", "RARE", "ACTB", "CD3E"]
    assert actual["data_se"].to_list() == [0.1, None, None, None, 0.5]
    assert actual["reason"].str.contains("artefact").to_list() == [None, True, True, False, None]
    assert actual["data_df"].null_count() == 5
