"""Binds `studies`: the effect is the mean of a random-effects meta-analysis."""

from dataclasses import replace

import numpy as np

from priorlens.binding.bound_analysis import BoundAnalysis, Segment
from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.input_files import InputFiles
from priorlens.binding.item_names import build_item_names, read_labels
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.binding.summary_rows import check_no_pooled_row
from priorlens.binding.table_loader import load_source
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.likelihoods.student_t import StudentT
from priorlens.core.meta_analysis import (
    MetaAnalysisStudy,
    RandomEffects,
)
from priorlens.core.posteriors.continuous import ContinuousStudy
from priorlens.io.table import Table
from priorlens.models.effect.binding import EffectBinder
from priorlens.models.effect.meta_analysis_summary import MetaAnalysisExtension
from priorlens.models.effect.schema import Effect
from priorlens.models.effect.trial_keys import Studies
from priorlens.models.effect.two_arms import create_count_binder
from priorlens.models.shared.arm_counts import DEFAULT_MEASURE, read_arm_counts
from priorlens.results.alternative import Alternative
from priorlens.results.rules import Rules
from priorlens.results.trials import MIN_STUDIES_FOR_FLAT_PRIOR

MAX_STUDIES = 10_000


def _check_keys(analysis: Effect, studies: Studies) -> None:
    block = analysis.data
    other_keys = block.model_fields_set - {"studies", "between_sd_scale", "measure"}
    if block.level == Studies.model_fields["level"].default:  # a recorded spec lists its defaults
        other_keys -= {"level"}
    for key in block.get_specified_keys(sorted(other_keys)):
        raise block.location.make_error(
            f"`{key}` cannot be combined with `studies`", "Move it into `studies`, or remove it."
        )
    if studies.table is None:
        raise studies.location.make_error("`studies` needs a `table`", "Give one row a study.")
    if studies.get_specified_keys(["df"]):
        raise studies.location.make_error(
            "a meta-analysis takes each study's SE as known", "Remove `df`."
        )
    if block.measure and not studies.treatment:
        raise block.location.make_error(
            "`measure` needs two arms' counts", "For estimates, use `scale` and `unit`."
        )
    if analysis.posterior or analysis.prior is None:
        raise analysis.location.make_error(
            "a meta-analysis needs a `prior` on the mean effect",
            "Add one, in place of any `posterior`.",
        )


def _check_history(analysis: Effect, table: Table, inputs: InputFiles) -> None:
    history = analysis.prior.history if analysis.prior else None
    if (
        history
        and (other := load_source(history, inputs).table)
        and other.frame.equals(table.frame)
    ):
        raise history.location.make_error(
            "`history` is the table of `studies`, so the studies would count twice",
            "Use a prior from other evidence.",
        )


def _build_model(
    analysis: Effect, studies: Studies, reading: Reading[Gaussian | StudentT]
) -> RandomEffects:
    rows, scale = np.flatnonzero(reading.exclusions.usable), analysis.data.between_sd_scale
    if not 2 <= len(rows) <= MAX_STUDIES:
        raise studies.location.make_error(
            f"`studies` needs 2 to {MAX_STUDIES:,} usable rows, got {len(rows):,}",
            "Check its columns. For one study, give its values directly in `data`.",
        )
    if scale is None and len(rows) < MIN_STUDIES_FOR_FLAT_PRIOR:
        raise studies.location.make_error(
            f"{len(rows)} studies are too few to show how much studies differ",
            "Beside `studies`, add `between_sd_scale`: the largest between-study SD that you find "
            "plausible, halved.",
        )
    estimates, standard_errors = (
        reading.source.broadcast(values)[rows]
        for values in (reading.value.observation, reading.value.se)
    )
    return RandomEffects(estimates, standard_errors, scale)


def _convert_segments(segments: list[Segment], model: RandomEffects) -> list[Segment]:
    return [
        segment._replace(study=MetaAnalysisStudy.from_model(model, segment.study.prior))
        for segment in segments
        if isinstance(segment.study, ContinuousStudy)
    ]


def bind_meta_analysis(analysis: Effect, inputs: InputFiles, rules: Rules) -> BoundAnalysis:
    block, studies = analysis.data, analysis.data.studies
    assert studies
    _check_keys(analysis, studies)
    measure, source, counts = block.measure or studies.measure, load_source(studies, inputs), None
    if studies.treatment:
        binder = create_count_binder(analysis, inputs, rules, measure)
        arms = studies.treatment, studies.control
        counts = read_arm_counts(*arms, measure or DEFAULT_MEASURE, source, studies.location).value
    else:
        binder = EffectBinder.from_analysis(analysis, inputs, rules)
    assert source.table
    check_no_pooled_row(source.table)
    _check_history(analysis, source.table, inputs)
    reading = binder.estimates.read(studies, source)
    reading.raise_if_invalid()
    model = _build_model(analysis, studies, reading)
    approximation = Gaussian(*model.data_view.compute_moments())
    bound = binder.bind(ColumnReader(SourceTable(block.location)).build_reading(approximation))

    segments = _convert_segments(bound.segments, model)
    scales = (model.scale / 2, model.scale * 2) if model.scale else ()
    names = build_item_names(source, "1", " ")
    if (labels := read_labels(studies.label, source, inputs)) is not None:
        names = labels.fill_null(names)
    extensions = tuple(
        MetaAnalysisExtension(
            segment.study, bound.claim, bound.ratio_scale, names, reading.exclusions, counts
        )
        for segment in segments
        if isinstance(segment.study, MetaAnalysisStudy)
    )
    metadata = {**reading.metadata, "studies": len(model.estimates), "study_method": reading.method}
    return replace(
        bound,
        data=replace(reading, method="studies", metadata=metadata).provenance,
        segments=segments,
        alternatives={
            key: _convert_segments(others, model) for key, others in bound.alternatives.items()
        },
        assumptions={
            Alternative("between_sd_scale", scale): _convert_segments(
                segments, replace(model, scale=scale)
            )
            for scale in scales
        },
        extensions=(*extensions, *bound.extensions),
        tests=bound.tests and replace(bound.tests, likelihood=model.build_likelihood()),
    )
