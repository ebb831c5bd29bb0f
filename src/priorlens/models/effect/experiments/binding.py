"""Binds an effect whose `data` are measurements, group summaries or an expression matrix."""

from dataclasses import replace
from pathlib import PurePath

from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.binding.input_files import InputFiles
from priorlens.binding.table_loader import load_source
from priorlens.models.effect.binding import EffectBinder
from priorlens.models.effect.experiments.matrix import load_matrix, read_matrix
from priorlens.models.effect.experiments.measurements import read_measurements
from priorlens.models.effect.experiments.summaries import read_summaries
from priorlens.models.effect.schema import Effect, EffectData
from priorlens.models.shared.gene_sets import take_gene_labels
from priorlens.results.rules import Rules
from priorlens.spec.tree import Scalar

_COMMON_KEYS = {"sheet", "where", "id", "label", "treatment", "control"}
_KEYS_BY_FORM = {
    "`matrix`": {"matrix", "samples", "matrix_values", "group", "pair", "gene_sets"},
    "raw measurements": {"table", "value", "group", "pair"},
    "group summaries": {"table", "tests"},
}
_FIXES = {
    "correlation": "Remove it: the scores of each sample carry the genes' correlation.",
    "pair": "Summaries do not show the pairs. Give the values as a table, or the mean "
    "difference as `estimate`, with `se` and `df`.",
}


def bind_experiment(analysis: Effect, inputs: InputFiles, rules: Rules) -> BoundAnalysis:
    block, is_ratio = analysis.data, analysis.scale == "ratio"
    if block.matrix:
        _check_keys(block, "`matrix`")
        if is_ratio:
            raise analysis.location.make_error(
                "a matrix gives differences of log values, not ratios", "Remove `scale: ratio`."
            )
        genes = load_matrix(block, inputs)
        analysis, labels = take_gene_labels(analysis, block.gene_sets, genes, inputs)
        data = read_matrix(block, genes, labels, inputs)
    elif block.has_group_summaries:
        _check_keys(block, "group summaries")
        data = read_summaries(block, load_source(block, inputs), is_ratio)
    else:
        _check_keys(block, "raw measurements")
        data = read_measurements(block, inputs, is_ratio)
    bound = EffectBinder.from_analysis(analysis, inputs, rules).bind(data)
    if bound.data.file or not isinstance(block.table, Scalar):
        return bound
    # One item from a table of measurements has no table of its own.
    return replace(bound, data=replace(bound.data, file=PurePath(block.table).name))


def _check_keys(block: EffectData, form: str) -> None:
    other_keys = block.model_fields_set - _COMMON_KEYS - _KEYS_BY_FORM[form]
    for key in sorted(key for key in other_keys if getattr(block, key) is not None):
        if getattr(block, key) != type(block).model_fields[key].default:
            fix = _FIXES.get(key, "Remove it.")
            raise block.location.make_error(f"`{key}` cannot be used with {form}", fix)
