"""The contract between every registered model and the rest of the program."""

from importlib.util import find_spec

import numpy as np
import polars as pl
import pytest
from scipy.special import ndtri

from priorlens.models import MODELS
from priorlens.results.columns import COLUMNS
from priorlens.results.rules import SUPPORTED_VERDICTS, Verdict
from support.analyses import approx, capture_error, evaluate_analysis, make_table_block

_DRAWS = ndtri((1237 * np.arange(1000) % 1000 + 0.5) / 1000)
_FIT = pl.DataFrame({"a": _DRAWS + 3, "b": _DRAWS[::-1], "lprior": -(_DRAWS**2) / 200})
_TEST = {"sensitivity": 0.9, "specificity": 0.95}

# Two items a model: the claim holds for the first and not for the second.
EXAMPLES = {
    "effect": {
        "prior": {"mean": 0.2, "sd": 1},
        "data": make_table_block(estimate=[2, 0.1], se=[0.3, 0.5]),
    },
    "proportion": {
        "prior": {"alpha": 2, "beta": 3},
        "data": make_table_block(events=[18, 0], trials=[20, 5]),
        "claim": {"above": 0.5},
    },
    "rate": {
        "prior": {"shape": 2, "rate": 1},
        "data": make_table_block(events=[40, 0], exposure=[5, 2]),
        "claim": {"above": 2},
    },
    "edge": {
        "prior": {"probability": 0.3},
        "data": make_table_block(correlation=[0.9, 0.1], samples=[20, 9]),
    },
    "screening": {
        "prior": {"probability": 0.3},
        "data": make_table_block(result=["yes", "no"]) | _TEST,
    },
    "variant": {
        "prior": {"probability": 0.01},
        "data": make_table_block(alt_reads=[30, 1], depth=[500, 500]),
        "noise": {"mean": 0.001, "size": 2000},
    },
    "draws": {"prior": None, "data": {"files": [_FIT], "parameters": ["a", "b"]}},
}


@pytest.mark.parametrize("name", MODELS)
def test_model_table_and_findings_agree(name):
    if name == "draws" and not find_spec("arviz_stats"):
        pytest.skip("the draws extra is not installed")
    result = evaluate_analysis(name, **EXAMPLES[name])
    table, analysis = result.table, result.findings.analyses[0]
    assert table.columns == [column.name for column in COLUMNS]
    assert table["model"].to_list() == [name, name]
    assert [Verdict(verdict) in SUPPORTED_VERDICTS for verdict in table["verdict"]] == [True, False]
    assert (analysis.tally.assessed, analysis.tally.supported) == (2, 1)
    assert analysis.checks.retained_by_weight[-1] == 1
    assert not any(table.select(pl.col(pl.Float64).is_nan().any()).row(0))
    assert sorted(detail.index for detail in analysis.details) == [0, 1]
    for detail in analysis.details:
        ends = detail.plots.weight_sensitivity.y["posterior"][[0, -1]]
        assert ends == approx([detail.row["data_probability"], detail.row["posterior_probability"]])
        holds = detail.row["posterior_probability"] > analysis.claim.level
        agree = all(other.holds == holds for other in detail.alternatives)
        assert detail.row["robust_to_alternatives"] == agree
        assert detail.plots.densities or detail.diagnostics.log_odds_terms
    assert evaluate_analysis(name, **EXAMPLES[name]).table.equals(table)
    assert "colour" in capture_error(name, **EXAMPLES[name], colour="red")
