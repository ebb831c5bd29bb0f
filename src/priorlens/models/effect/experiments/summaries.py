"""Reads two groups' means, SDs and sizes, as literals or columns."""

import numpy as np

from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.core.experiments.group_comparison import GroupSummary, compute_welch_contrast
from priorlens.core.likelihoods.estimate import EstimateLikelihood
from priorlens.core.likelihoods.student_t import StudentT
from priorlens.models.effect.experiments.extension import ExperimentExtension
from priorlens.models.effect.experiments.keys import GroupSummaryKeys
from priorlens.models.effect.schema import EffectData
from priorlens.results.measurements import Experiment, Group, GroupValues


def read_summaries(
    block: EffectData, source: SourceTable, is_ratio: bool
) -> Reading[EstimateLikelihood]:
    """On a ratio scale, the log of the ratio of means, with its SE by the delta method."""
    if not (
        isinstance(block.treatment, GroupSummaryKeys)
        and isinstance(block.control, GroupSummaryKeys)
    ):
        raise block.location.make_error(
            "only one of `treatment` and `control` is a summary", "Give both as {mean, sd, n}."
        )
    reader = ColumnReader(source)
    treatment, control = (
        _read_group(reader, keys, is_ratio) for keys in (block.treatment, block.control)
    )
    contrast = compute_welch_contrast(
        *(
            GroupSummary(np.log(group.mean), group.sd / group.mean, group.size)
            if is_ratio
            else group
            for group in (treatment, control)
        )
    )
    if spread := block.treatment.sd or block.treatment.sem:
        fix = "Check the SDs: a t-test needs some variation."
        reader.exclude_or_reject_rows(contrast.se == 0, spread, "an SD of 0 in both groups", fix)

    def describe_group(label: str, summary: GroupSummary) -> Group:
        sizes = source.broadcast(summary.size)[reader.exclusions.usable]
        if reader.has_errors or not len(sizes):
            return Group(label, 0, 0)
        return Group(label, int(sizes.min()), int(sizes.max()))

    def get_group_values(summary: GroupSummary, row: int) -> GroupValues:
        mean, sd, size = (float(source.broadcast(values)[row]) for values in summary)
        return GroupValues(mean, sd, int(size))

    experiment = Experiment(
        describe_group("treatment", treatment),
        describe_group("control", control),
        is_summary=True,
        is_ratio=is_ratio,
    )
    extension = ExperimentExtension(
        experiment, lambda row: (get_group_values(treatment, row), get_group_values(control, row))
    )
    return reader.build_reading(
        StudentT(source.broadcast(contrast.estimate), contrast.se, contrast.df),
        "measurements",
        fingerprint={"estimate": contrast.estimate, "se": contrast.se},
        extensions=(extension,),
    )


def _read_group(reader: ColumnReader, keys: GroupSummaryKeys, is_ratio: bool) -> GroupSummary:
    spread = keys.sd or keys.sem
    if spread is None or (keys.sd and keys.sem):
        raise keys.location.make_error(
            "a group needs either `sd` or `sem`", "Give one of the two, with `mean` and `n`."
        )
    mean, size = reader.read_numbers(keys.mean), reader.read_count(keys.n)
    sd = reader.read_non_negative_numbers(spread, "an SD" if keys.sd else "a standard error")
    reader.exclude_or_reject_rows(
        (size == 0) | (size == 1), keys.n, "a group of fewer than 2 values", "Give `n` >= 2."
    )
    if is_ratio:
        fix = "Remove `scale: ratio` to compare the means by their difference."
        reader.exclude_or_reject_rows(mean <= 0, keys.mean, "a mean <= 0 on a ratio scale", fix)
    return GroupSummary(mean, sd if keys.sd else sd * np.sqrt(size), size)
