"""Binds two arms' counts to priors on their contrast, on the arms, or on both.

The contrast's prior is bound to the counts' normal approximation, as any effect's is. Each study
is then rebuilt on the exact likelihood.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from priorlens.binding.analysis_binding import bind_rows
from priorlens.binding.bound_analysis import BoundAnalysis, Extension, Segment
from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.input_files import InputFiles
from priorlens.binding.prior_binding import PriorBinder, PriorDefinition
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.binding.table_loader import load_source
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.numerics.rows import Array
from priorlens.core.posteriors.continuous import ContinuousStudy, PrecomputedPosterior
from priorlens.core.two_arms.joint_prior import JointPrior
from priorlens.core.two_arms.likelihood import TwoArmBinomial
from priorlens.core.two_arms.measures import MEASURES
from priorlens.core.two_arms.study import TwoArmPrecomputedPosterior, TwoArmStudy
from priorlens.models.effect.arm_priors import ArmGroup, ArmPriorsExtension, bind_arm_priors
from priorlens.models.effect.binding import EffectBinder
from priorlens.models.effect.schema import Effect, EffectPrior
from priorlens.models.shared.arm_counts import (
    DEFAULT_MEASURE,
    SMALL_CELL,
    find_unit_measure,
    read_arm_counts,
)
from priorlens.results.rules import Rules
from priorlens.results.trials import TwoArmsSummary

_MAX_SPARSE_FRACTION = 0.2
_COUNT_KEYS = {
    "treatment",
    "control",
    "measure",
    "table",
    "sheet",
    "where",
    "id",
    "label",
    "tests",
    "level",
}


@dataclass(frozen=True, eq=False)
class TwoArmsExtension(Extension):
    counts: TwoArmBinomial
    is_usable: Array
    is_sparse: bool
    name: str = "two_arms"

    @np.errstate(all="ignore")
    def summarize(self, table: pl.DataFrame, rows: Array, rules: Rules) -> TwoArmsSummary:
        counts = self.counts.take(np.flatnonzero(self.is_usable))
        treatment, control = (
            (int(min(arm.trials, default=0)), int(max(arm.trials, default=0)))
            for arm in (counts.treatment, counts.control)
        )
        undefined_count = int(np.sum(~np.isfinite(counts.estimate)))
        return TwoArmsSummary(
            counts.measure.name, treatment, control, undefined_count, self.is_sparse
        )


def create_count_binder(
    analysis: Effect, inputs: InputFiles, rules: Rules, measure: str | None
) -> EffectBinder:
    """Checks that `unit`, `scale` and the claim suit the measure, which sets the scale."""
    name = measure or DEFAULT_MEASURE
    scale = "ratio" if MEASURES[name].is_ratio else "difference"
    if (unit_measure := find_unit_measure(analysis.unit)) not in (None, name):
        fix = f"Set `measure: {unit_measure}` in `data`, or correct `unit`."
        if unit_measure == "other":
            fix = (
                "Remove `unit`: counts give an odds ratio, a risk ratio, or a risk difference as "
                "a fraction. For another measure, give its estimate and interval."
            )
        raise analysis.location.make_error(
            f"`unit` is '{analysis.unit}', but the counts give the {name.replace('_', ' ')}", fix
        )
    if analysis.scale not in (None, scale):
        raise analysis.location.make_error(
            f"`scale` is {analysis.scale}, but the counts give the {name.replace('_', ' ')}",
            "Remove `scale`, and choose with `measure`: odds_ratio, risk_ratio or risk_difference.",
        )
    binder = EffectBinder.from_analysis(analysis, inputs, rules, scale)
    if scale == "difference" and binder.claim:
        for threshold in (binder.claim.threshold, *getattr(analysis.claim, "other_thresholds", ())):
            if abs(threshold) >= 1:
                raise analysis.location.make_error(
                    f"a risk difference's threshold must be between −1 and 1, got {threshold:g}",
                    "For a percentage, add the % sign.",
                )
    return replace(binder, estimates=replace(binder.estimates, measure=name))


def _bind_without_contrast_prior(binder: EffectBinder, data: Reading[Gaussian]) -> BoundAnalysis:
    absent, flat = EffectPrior.model_construct(), Normal(np.zeros(1), np.full(1, np.inf))

    def read_prior(
        block: EffectPrior, source: SourceTable
    ) -> Reading[PriorDefinition[Gaussian, Prior]]:
        if block is not absent:
            return binder.prior_reader.read_prior(block, source)
        definition = PriorDefinition[Gaussian, Prior](lambda *_: Prior.from_family(flat), "arms")
        return ColumnReader(source).build_reading(definition)

    analysis, prior_binder = binder.analysis, PriorBinder(data, binder.inputs, read_prior)
    bound = bind_rows(
        analysis, binder.claim, prior_binder, ContinuousStudy, absent, analysis.alternatives
    )
    return replace(bound, ratio_scale=binder.estimates.ratio_scale)


def _convert_segments(
    segments: list[Segment], counts: TwoArmBinomial, groups: list[ArmGroup], use_prior: bool = True
) -> Iterator[Segment]:
    for segment in segments:
        study = segment.study
        if isinstance(study, PrecomputedPosterior):
            exact = TwoArmPrecomputedPosterior(counts.take(segment.rows), study.posterior)
            yield segment._replace(study=exact)
            continue
        assert isinstance(study, ContinuousStudy)
        for group in groups:
            rows, index, group_index = np.intersect1d(segment.rows, group.rows, True, True)
            if len(rows):
                contrast = study.prior.take(index) if use_prior else None
                prior = JointPrior(contrast, group.priors.take(group_index))
                yield Segment(rows, TwoArmStudy(counts.take(rows), prior), segment.source)


def _check_support(analysis: Effect, segments: list[Segment]) -> None:
    """A risk difference's prior is truncated to (−1, 1), so its centre must lie inside."""
    for study in (segment.study for segment in segments):
        if isinstance(study, TwoArmStudy) and study.prior.contrast:
            centre = study.prior.contrast.compute_centre_and_scale()[0]
            if len(invalid := centre[np.abs(centre) >= 1]):
                raise analysis.location.make_error(
                    f"a risk difference's prior must be centred in (−1, 1), got {invalid[0]:g}",
                    "For a percentage, add the % sign.",
                )


def bind_two_arms(analysis: Effect, inputs: InputFiles, rules: Rules) -> BoundAnalysis:
    block = analysis.data
    for key in block.get_specified_keys(sorted(block.model_fields_set - _COUNT_KEYS)):
        raise block.location.make_error(
            f"`{key}` cannot be combined with two arms' counts", f"Remove `{key}`."
        )
    if analysis.arm_priors and analysis.posterior:
        raise analysis.location.make_error(
            "`arm_priors` cannot be combined with `posterior`", "Keep one of them."
        )
    binder = create_count_binder(analysis, inputs, rules, block.measure)
    measure, source = block.measure or DEFAULT_MEASURE, load_source(block, inputs)
    reading = read_arm_counts(block.treatment, block.control, measure, source, block.location)
    counts = reading.value
    arms = bind_arm_priors(analysis, reading, inputs)
    data = replace(reading.with_value(counts.approximate_as_normal()), exclusions=arms.exclusions)
    has_contrast_prior = bool(analysis.prior or not analysis.arm_priors)
    bound = binder.bind(data) if has_contrast_prior else _bind_without_contrast_prior(binder, data)
    segments = list(_convert_segments(bound.segments, counts, arms.groups, has_contrast_prior))
    alternatives = {
        key: list(_convert_segments(others, counts, arms.groups))
        for key, others in bound.alternatives.items()
    }
    if not bound.ratio_scale:
        for prior_segments in (segments, *alternatives.values()):
            _check_support(analysis, prior_segments)
    usable = reading.exclusions.usable
    is_sparse = bool(
        np.sum(counts.smallest_cell[usable] < SMALL_CELL) > _MAX_SPARSE_FRACTION * usable.sum()
    )
    # The prior's diagnosis is fitted to the normal approximations.
    others = (other for other in bound.extensions if not (is_sparse and other.name == "diagnosis"))
    extensions = (TwoArmsExtension(counts, usable, is_sparse), *others)
    if arms.metadata:
        extensions = (ArmPriorsExtension(segments, arms.metadata, has_contrast_prior), *extensions)
    assert bound.tests
    tests = replace(bound.tests, likelihood=counts, has_data=usable)
    return replace(
        bound, segments=segments, alternatives=alternatives, extensions=extensions, tests=tests
    )
