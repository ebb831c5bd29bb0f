"""Chooses the reader for an effect's data by the keys that `data` has."""

from dataclasses import replace

from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.binding.input_files import InputFiles
from priorlens.binding.table_loader import load_source
from priorlens.models import Model
from priorlens.models.effect.binding import EffectBinder
from priorlens.models.effect.schema import Effect
from priorlens.models.shared.gene_sets import aggregate_gene_sets, take_gene_labels
from priorlens.results.rules import Rules


def bind_effect(analysis: Effect, inputs: InputFiles, rules: Rules) -> BoundAnalysis:
    block = analysis.data
    if analysis.arm_priors and not block.has_arm_counts:
        raise analysis.arm_priors.location.make_error(
            "`arm_priors` needs two arms' counts in `data`",
            "Give `treatment` and `control` as {events, trials}, or use `prior`.",
        )
    if block.studies:
        from priorlens.models.effect.meta_analysis import bind_meta_analysis

        return bind_meta_analysis(analysis, inputs, rules)
    if block.has_arm_counts:
        from priorlens.models.effect.two_arms import bind_two_arms

        return bind_two_arms(analysis, inputs, rules)
    for key in block.get_specified_keys(("measure", "between_sd_scale")):
        needed = "two arms' counts" if key == "measure" else "`studies`"
        raise block.location.make_error(f"`{key}` in `data` needs {needed}", f"Remove `{key}`.")
    if block.is_experiment:
        from priorlens.models.effect.experiments.binding import bind_experiment

        return bind_experiment(analysis, inputs, rules)
    binder = EffectBinder.from_analysis(analysis, inputs, rules)
    data = binder.estimates.read(block, load_source(block, inputs), as_data=True)
    analysis, labels = take_gene_labels(analysis, block.gene_sets, data.source, inputs)
    return replace(binder, analysis=analysis).bind(
        *aggregate_gene_sets(block, data, inputs, labels), may_be_truncated=block.gene_sets is None
    )


MODEL = Model(Effect, bind_effect)
