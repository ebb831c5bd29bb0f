"""Operating characteristics: the probability of making the claim under specified true values."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import polars as pl

from priorlens.binding.bound_analysis import BoundAnalysis, Extension, Segment
from priorlens.binding.segments import find_row_segment
from priorlens.core.assessment import compute_support
from priorlens.core.claim import Claim
from priorlens.core.numerics.rows import Array, to_scalar
from priorlens.core.posteriors.study import Study
from priorlens.core.two_arms.arm_priors import is_informative
from priorlens.core.two_arms.study import TwoArmStudy
from priorlens.core.verdict import choose_side
from priorlens.models.shared.design_keys import Design, DesignKeys
from priorlens.models.shared.planned_data import PLANNED_REASON, fill_planned_data
from priorlens.results.details import Curves
from priorlens.results.rules import Rules
from priorlens.results.tables import TABLE_DTYPES
from priorlens.results.trials import DesignSummary, OperatingCharacteristics, OperatingPoint
from priorlens.spec.analysis import Analysis

_CURVE_POINTS = 81
_MAX_CURVES = 3  # besides that at the threshold
_MAX_ARM_SIZE = 2_000_000
_TABLE_SCHEMA = list(TABLE_DTYPES["operating_characteristics"].items())[1:]


@np.errstate(all="ignore")
def _get_row_claim(claim: Claim, study: Study) -> Claim | None:
    """Under `side: prior`, the one-sided claim in the prior's direction, if it has one."""
    if not claim.side_from_prior:
        return claim
    views = study.get_views()
    above, below = (compute_support(study, views, claim.with_side(side)) for side in (1, -1))
    if not (sign := int(choose_side(above, below, claim, Rules())[0])):
        return None
    kind = "above" if sign > 0 else "below"
    return Claim.from_kind(kind, sign * claim.threshold + 0.0, claim.level)


def choose_round_values(low: float, high: float) -> Array:
    """About 10 to 25 multiples of a round step that cover [low, high], inside (0, 1)."""
    magnitude = 10 ** np.floor(np.log10((high - low) / 10))
    step = magnitude * next(size for size in (5, 2, 1) if size * magnitude <= (high - low) / 9.99)
    values = np.round(step * np.arange(np.floor(low / step), np.ceil(high / step) + 1), 14)
    return values[(values > 0) & (values < 1)]


@dataclass(frozen=True, eq=False)
class DesignExtension(Extension):
    segments: list[Segment]
    claim: Claim
    effects: tuple[float, ...]  # on the display scale
    control_risks: tuple[float, ...] | None
    is_ratio: bool
    is_planned: bool
    is_specified: bool
    name: str = "design"

    def _to_working_scale(self, effects: Array) -> Array:
        return np.log(effects) if self.is_ratio else effects

    def _get_null_effects(self) -> list[float]:
        """The bounds of the claim's region, at which the type I error rate is highest."""
        claim = self.claim
        is_mirrored = claim.threshold and (claim.is_two_sided_region or claim.is_either_side)
        thresholds = [claim.threshold, -claim.threshold] if is_mirrored else [claim.threshold]
        return [float(f"{np.exp(value):.15g}") if self.is_ratio else value for value in thresholds]

    def _is_claim_true(self, effect: float) -> bool:
        if np.isclose(effect, self._get_null_effects(), rtol=1e-12, atol=0).any():
            return False
        value = self._to_working_scale(np.array([effect]))
        return bool(self.claim.contains(np.abs(value) if self.claim.is_either_side else value)[0])

    def _choose_control_risks(self, study: TwoArmStudy) -> Array:
        """Risks over the 95% intervals of the control's prior and of its observed count."""
        prior = study.prior.arms.control
        views = [] if self.is_planned else [study.likelihood.control.get_data_view()]
        if prior or not views:
            views.append(study.prior.arms.priors[1].mixture)
        low = min(to_scalar(view.ppf(0.025)) for view in views)
        return choose_round_values(low, max(to_scalar(view.ppf(0.975)) for view in views))

    def _get_control_risks(self, study: Study) -> list[float | None]:
        if not isinstance(study, TwoArmStudy):
            return [None]
        return list(self.control_risks or self._choose_control_risks(study).tolist())

    def _compute_points(
        self, study: Study, pairs: list[tuple[float | None, float]]
    ) -> list[OperatingPoint]:
        risks, effects = np.array(pairs, float).T
        contrasts = self._to_working_scale(effects)
        with np.errstate(all="ignore"):
            if isinstance(study, TwoArmStudy):
                power = study.compute_claim_probabilities(self.claim, contrasts, risks)
            else:
                power = study.compute_power(self.claim, contrasts) or (contrasts, contrasts)
        without_prior, with_prior = (
            [None if np.isnan(value) else value for value in values.tolist()] for values in power
        )
        return [
            OperatingPoint(risk, effect, self._is_claim_true(effect), *probabilities)
            for (risk, effect), *probabilities in zip(pairs, with_prior, without_prior, strict=True)
        ]

    def _iterate_rows(self, rows: Array) -> Iterator[tuple[int, Study, DesignExtension]]:
        """Each row's study, and this design with the claim that the row makes."""
        for row in rows.tolist():
            segment = find_row_segment(self.segments, row)
            if segment and (claim := _get_row_claim(self.claim, segment.study)):
                yield row, segment.study, replace(self, claim=claim)

    def _list_pairs(self, study: Study) -> list[tuple[float | None, float]]:
        return list(
            product(self._get_control_risks(study), self.effects or self._get_null_effects())
        )

    def build_tables(
        self, table: pl.DataFrame, rows: Array, rules: Rules
    ) -> Mapping[str, pl.DataFrame]:
        records = [
            (
                table["item"][row],
                point.control_risk,
                point.effect,
                point.with_prior,
                point.without_prior,
            )
            for row, study, design in self._iterate_rows(rows)
            for point in design._compute_points(study, design._list_pairs(study))
        ]
        frame = pl.DataFrame(records, _TABLE_SCHEMA, orient="row")
        return {"operating_characteristics": frame}

    def _list_curve_pairs(
        self, study: Study
    ) -> dict[float | None, list[tuple[float | None, float]]]:
        null_effects = self._get_null_effects()
        if isinstance(study, TwoArmStudy):
            risks = np.append(self._choose_control_risks(study), self.control_risks or ())
            grid = np.union1d(np.linspace(risks.min(), risks.max(), _CURVE_POINTS), risks).tolist()
            true_effects = list(filter(self._is_claim_true, dict.fromkeys(self.effects)))
            plotted_effects = true_effects[:: -(-len(true_effects) // _MAX_CURVES) or 1]
            return {
                effect: list(product(grid, [effect]))
                for effect in (*null_effects, *plotted_effects)
            }
        values = self._to_working_scale(np.array([*self.effects, *null_effects]))
        lowest, highest, sd = study.get_sampling_range(self.claim) or (-np.inf, np.inf, 0.0)
        thresholds = values[len(self.effects) :]
        low = max(min(values.min(), thresholds.min() - 4 * sd), lowest)
        high = min(max(values.max(), thresholds.max() + 4 * sd), highest)
        effects = np.linspace(low, high, _CURVE_POINTS)
        return {None: list(product([None], np.exp(effects) if self.is_ratio else effects))}

    def _summarize_row(self, study: Study, rules: Rules) -> OperatingCharacteristics:
        pairs = self._list_pairs(study)
        null_pairs = list(product(self._get_control_risks(study), self._get_null_effects()))
        curve_pairs = self._list_curve_pairs(study)
        # One call, since finding the counts that make the claim dominates the run time.
        all_pairs = [
            *pairs,
            *null_pairs,
            *(pair for effect_pairs in curve_pairs.values() for pair in effect_pairs),
        ]
        points = dict(zip(all_pairs, self._compute_points(study, all_pairs), strict=True))
        curves = {}
        for effect, effect_pairs in curve_pairs.items():
            risks, effects = np.array(effect_pairs, float).T
            values = [
                (points[pair].with_prior, points[pair].without_prior) for pair in effect_pairs
            ]
            with_prior, without_prior = np.array(values, float).T
            x = self._to_working_scale(effects) if effect is None else risks
            curves[effect] = Curves(x, {"posterior": with_prior, "data": without_prior})
        likelihood = study.compute_detail(None, rules, False).likelihood
        assert likelihood
        return OperatingCharacteristics(
            likelihood,
            tuple(points[pair] for pair in pairs),
            tuple(points[pair] for pair in null_pairs if points[pair].with_prior is not None),
            curves,
        )

    def summarize(self, table: pl.DataFrame, rows: Array, rules: Rules) -> DesignSummary:
        with np.errstate(all="ignore"):
            summaries = {
                row: design._summarize_row(study, rules)
                for row, study, design in self._iterate_rows(rows)
            }
        borrows = _has_informative_arm_prior(self.segments)
        are_risks_specified = self.control_risks is not None
        return DesignSummary(
            summaries, self.is_planned, self.is_specified, are_risks_specified, borrows
        )


def _has_informative_arm_prior(segments: list[Segment]) -> bool:
    return any(
        is_informative(prior)
        for segment in segments
        if isinstance(segment.study, TwoArmStudy)
        for prior in segment.study.prior.arms.specified.values()
    )


def _check_design(design: Design, bound: BoundAnalysis, claim: Claim, is_planned: bool) -> None:
    for study in (segment.study for segment in bound.segments):
        if isinstance(study, TwoArmStudy):
            low, high = (-np.inf, np.inf) if bound.ratio_scale else (-1.0, 1.0)
            _check_two_arm_design(design, study, is_planned)
        elif sampling_range := study.take(np.zeros(1, int)).get_sampling_range(claim):
            low, high, _ = sampling_range
            if design.control_risks:
                raise design.location.make_error(
                    "`control_risks` needs two arms' counts", "Give `effects` alone."
                )
        else:
            raise design.location.make_error(
                "`design` needs a `prior`", "Specify the prior in place of `posterior`."
            )
        for effect in design.effects or ():
            if bound.ratio_scale and effect <= 0:
                raise design.location.make_error(
                    f"`effects` must be ratios > 0, got {effect:g}", "No effect is a ratio of 1."
                )
            if not low <= effect <= high:
                raise design.location.make_error(
                    f"`effects` must be from {low:g} to {high:g}, got {effect:g}",
                    "For a percentage, add the % sign.",
                )


def _check_two_arm_design(design: Design, study: TwoArmStudy, is_planned: bool) -> None:
    if (size := study.likelihood.control.trials.max()) > _MAX_ARM_SIZE:
        raise design.location.make_error(
            f"`design` enumerates control arms of up to {_MAX_ARM_SIZE:,}, got {size:,.0f}",
            "Give the contrast's `se` in place of the counts.",
        )
    if is_planned and not design.control_risks and study.prior.arms.control is None:
        raise design.location.make_error(
            "`control_risks` is needed for a trial that is not yet run",
            "List the plausible control risks, such as [0.1, 0.2, 0.3].",
        )


def _check_planned(spec: Analysis, bound: BoundAnalysis, claim: Claim) -> None:
    has_thresholds = getattr(getattr(spec, "claim", None), "other_thresholds", None)
    if bound.alternatives or has_thresholds:
        key = "alternatives" if bound.alternatives else "other_thresholds"
        raise spec.location.make_error(
            f"`{key}` needs data, and this design has none yet",
            "Remove it, and add an analysis for each prior or threshold to compare.",
        )
    if not all(_get_row_claim(claim, segment.study) for segment in bound.segments):
        raise spec.location.make_error(
            "`side: prior` needs a prior that favours one direction", "Use `above` or `below`."
        )


def bind_with_design(spec: Analysis, bind: Callable[[Analysis], BoundAnalysis]) -> BoundAnalysis:
    """A single trial that borrows gets its type I error rates even without `design`."""
    planned = fill_planned_data(spec)
    bound, is_planned = bind(planned or spec), planned is not None
    claim, design = bound.claim, spec.design if isinstance(spec, DesignKeys) else None
    if design is None:
        if bound.is_table or claim is None or not _has_informative_arm_prior(bound.segments):
            return bound
        design = Design.model_construct()
    elif claim is None:
        raise design.location.make_error("`design` needs a `claim`", "Add one, such as {above: 0}.")
    else:
        _check_design(design, bound, claim, is_planned)
        if is_planned:
            _check_planned(spec, bound, claim)
    extension = DesignExtension(
        bound.segments,
        claim,
        tuple(design.effects or ()),
        tuple(design.control_risks) if design.control_risks else None,
        bound.ratio_scale,
        is_planned,
        is_specified=bool(spec.get_specified_keys(["design"])),
    )
    bound = replace(bound, extensions=(extension, *bound.extensions))
    if not is_planned:
        return bound
    exclusions = bound.exclusions.exclude(np.ones(1, bool), PLANNED_REASON)
    return replace(
        bound, exclusions=exclusions, segments=[], alternatives={}, assumptions={}, tests=None
    )
