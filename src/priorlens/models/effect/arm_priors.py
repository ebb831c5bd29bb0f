"""Binds `arm_priors`, and describes each arm's prior, data and posterior."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from priorlens.binding.bound_analysis import Extension, Segment
from priorlens.binding.exclusions import RowExclusions
from priorlens.binding.input_files import InputFiles
from priorlens.binding.item_names import build_item_names, read_labels
from priorlens.binding.prior_binding import PriorBinder
from priorlens.binding.reading import Reading
from priorlens.binding.row_lookup import RowNames
from priorlens.binding.segments import find_row_segment
from priorlens.core.diagnostics.conflict import compute_predictive_p
from priorlens.core.diagnostics.sample_size import compute_effective_sample_size
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.binomial import Binomial
from priorlens.core.numerics.rows import Array, to_scalar
from priorlens.core.two_arms.arm_priors import (
    UNIFORM,
    ArmName,
    ArmPriors,
    convert_to_arm_prior,
    is_informative,
    update_arm,
)
from priorlens.core.two_arms.joint_prior import get_arm
from priorlens.core.two_arms.likelihood import TwoArmBinomial
from priorlens.core.two_arms.study import TwoArmStudy
from priorlens.models.effect.schema import Effect
from priorlens.models.shared.planned_data import PLANNED_REASON
from priorlens.priors.beta import read_proportion_prior
from priorlens.results.details import Curves
from priorlens.results.inputs import PriorMetadata
from priorlens.results.rules import Rules
from priorlens.results.trials import ArmPriorsSummary, ArmResult, Interval

_ARM_NAMES: tuple[ArmName, ...] = ("treatment", "control")


class ArmGroup(NamedTuple):
    rows: Array
    priors: ArmPriors


class BoundArmPriors(NamedTuple):
    groups: list[ArmGroup]
    metadata: dict[str, PriorMetadata]
    exclusions: RowExclusions


def bind_arm_priors(
    analysis: Effect, data: Reading[TwoArmBinomial], inputs: InputFiles
) -> BoundArmPriors:
    groups, exclusions = [ArmGroup(np.arange(data.source.row_count), ArmPriors())], data.exclusions
    metadata: dict[str, PriorMetadata] = {}
    if (block := analysis.arm_priors) is None:
        return BoundArmPriors(groups, metadata, exclusions)
    if not block.get_specified_keys(_ARM_NAMES):
        raise block.location.make_error(
            "`arm_priors` is empty", "Give a prior for `treatment`, `control` or both."
        )
    data.raise_if_invalid()
    labels = read_labels(analysis.label or analysis.data.label, data.source, inputs)
    names = RowNames(build_item_names(data.source, analysis.name, ":"), labels)
    for name in _ARM_NAMES:
        if (prior_block := getattr(block, name)) is None:
            continue
        arm = get_arm(data.value, name)
        se = np.sqrt(arm.estimate * (1 - arm.estimate) / arm.trials)
        reading = replace(data.with_value(arm), fingerprint={"estimate": arm.estimate, "se": se})
        binder = PriorBinder(reading, inputs, partial(read_proportion_prior, inputs=inputs))
        bound = binder.bind(prior_block, exclusions, names)
        exclusions, metadata[name], refined = bound.exclusions, bound.metadata, []
        for group in groups:
            for other in bound.groups:
                rows, index, other_index = np.intersect1d(group.rows, other.rows, True, True)
                if len(rows):
                    prior = convert_to_arm_prior(other.prior.take(other_index))
                    refined.append(ArmGroup(rows, group.priors.take(index).with_prior(name, prior)))
        groups = refined
    return BoundArmPriors(groups, metadata, exclusions)


def _describe_arm(
    prior: Prior, arm: Binomial | None, has_contrast_prior: bool, rules: Rules
) -> ArmResult:
    views: dict[str, Mixture] = {"prior": prior.mixture}
    conflict_p = None
    if arm:
        views["data"] = update_arm(UNIFORM, arm)
        if not has_contrast_prior:
            views["posterior"] = update_arm(prior, arm)
        informative = prior.split_robust()[0]
        conflict_p = to_scalar(compute_predictive_p(informative, arm, rules.conflict_level))
    intervals, grids = {}, []
    for name, view in views.items():
        mean, _, lower, upper = map(to_scalar, view.summary(rules.interval))
        intervals[name] = Interval(mean, lower, upper)
        grids.append(np.linspace(1.4 * lower - 0.4 * upper, 1.4 * upper - 0.4 * lower, 91))
    risks = np.unique(grids)
    risks = risks[(risks > 0) & (risks < 1)]
    sample_size = to_scalar(np.array(compute_effective_sample_size(prior), float))
    return ArmResult(
        arm.describe() if arm else None,
        intervals["prior"],
        intervals.get("data"),
        intervals.get("posterior"),
        prior.describe_parts(views.get("posterior")),
        None if np.isnan(sample_size) else sample_size,
        conflict_p,
        conflict_p is not None and conflict_p < rules.conflict_level,
        is_informative(prior),
        Curves(risks, {name: np.exp(view.logpdf(risks)) for name, view in views.items()}),
    )


@dataclass(frozen=True, eq=False)
class ArmPriorsExtension(Extension):
    segments: list[Segment]
    metadata: Mapping[str, PriorMetadata]
    has_contrast_prior: bool
    name: str = "arm_priors"

    def summarize(self, table: pl.DataFrame, rows: Array, rules: Rules) -> ArmPriorsSummary:
        results: dict[int, Mapping[str, ArmResult]] = {}
        for row in rows.tolist():
            segment = find_row_segment(self.segments, row)
            if segment and isinstance(study := segment.study, TwoArmStudy):
                has_data = table["reason"][row] != PLANNED_REASON
                with np.errstate(all="ignore"):
                    results[row] = {
                        name: _describe_arm(
                            prior,
                            get_arm(study.likelihood, name) if has_data else None,
                            self.has_contrast_prior,
                            rules,
                        )
                        for name, prior in study.prior.arms.specified.items()
                    }
        return ArmPriorsSummary(self.metadata, results, self.has_contrast_prior)
