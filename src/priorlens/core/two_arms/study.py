"""The study of two arms' counts, with a prior on their contrast, on the arms, or on both."""

from dataclasses import dataclass, replace

import numpy as np

from priorlens.core.claim import Claim
from priorlens.core.diagnostics import tipping
from priorlens.core.distributions.distribution import ContinuousDistribution, Distribution
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.point_mass import (
    NULL_VALUE,
    PointMassMixture,
    compute_false_sign_rate,
)
from priorlens.core.numerics import roots
from priorlens.core.numerics.rows import Array, Columns, RowArrays, select_rows, to_scalar
from priorlens.core.posteriors.continuous import ContinuousStudy, compute_log_likelihood_ratio
from priorlens.core.posteriors.study import AlternativePosterior, Study, Views
from priorlens.core.two_arms.enumeration import Enumeration
from priorlens.core.two_arms.joint_prior import JointPrior
from priorlens.core.two_arms.likelihood import TwoArmBinomial
from priorlens.core.two_arms.measures import MAX_LOG_RATIO
from priorlens.core.two_arms.posterior import ContrastPosterior
from priorlens.results.alternative import Alternative
from priorlens.results.analyses import PermutationTest
from priorlens.results.details import RowDiagnostics
from priorlens.results.prior_part import PriorPart
from priorlens.results.rules import Rules
from priorlens.results.trials import TwoArmMetadata

_WEIGHT_GRID = (1.0, 0.93, 0.5, 0.2, 0.04, 2e-3, 0.0)
_MARGIN_TOLERANCE = 1e-6  # in normal scores, above the noise of the quadrature
_ROW_COST = 128
_MIN_REPORTED_SHIFT = 0.15  # in SDs


def _is_shared(value: object) -> bool:
    """Whether every array inside `value` is the same for all rows."""
    if isinstance(value, np.ndarray):
        return value.shape[-1:] in ((), (1,))
    members = (
        vars(value).values()
        if isinstance(value, RowArrays)
        else value
        if isinstance(value, tuple)
        else ()
    )
    return all(map(_is_shared, members))


@dataclass(frozen=True, eq=False, repr=False)
class TwoArmLikelihoodStudy(Study):
    """The results that depend on the counts alone."""

    likelihood: TwoArmBinomial

    @property
    def reference_prior(self) -> str:
        return "Beta(1, 1) on each arm's risk"

    def get_row_cost(self) -> int:
        return _ROW_COST

    def get_data_view(self) -> ContinuousDistribution:
        return JointPrior().update(self.likelihood)

    def log_likelihood_ratio(self, claim: Claim) -> Array:
        likelihood = self.likelihood
        return compute_log_likelihood_ratio(
            claim, likelihood.estimate, likelihood.log_relative_likelihood
        )

    def compute_columns(self, views: Views, claim: Claim | None, rules: Rules) -> Columns:
        assert isinstance(views.data, ContinuousDistribution)
        estimate, mean = self.likelihood.estimate, views.data.compute_moments()[0]
        return {"data_estimate": np.where(np.isfinite(estimate), estimate, mean)}

    def compute_detail(self, claim: Claim | None, rules: Rules, in_depth: bool) -> RowDiagnostics:
        return RowDiagnostics(likelihood=self._describe_likelihood())

    def _describe_likelihood(self) -> TwoArmMetadata:
        metadata, (mean, sd) = self.likelihood.describe(), self.get_data_view().compute_moments()
        if (
            metadata.has_sample_estimate
            and abs(self.likelihood.estimate - mean) > _MIN_REPORTED_SHIFT * sd
        ):
            value = np.exp(mean) if self.likelihood.measure.is_ratio else mean
            return replace(metadata, reference_mean=to_scalar(value))
        return metadata


@dataclass(frozen=True, eq=False, repr=False)
class TwoArmPrecomputedPosterior(TwoArmLikelihoodStudy):
    """A posterior that another tool computed, from an unknown prior."""

    posterior: Normal

    def get_views(self) -> Views:
        return Views(None, self.get_data_view(), Mixture.from_family(self.posterior))


@dataclass(frozen=True, eq=False, repr=False)
class TwoArmStudy(TwoArmLikelihoodStudy):
    prior: JointPrior

    @property
    def has_point_masses(self) -> bool:
        return self.prior.null_probability is not None

    def get_views(self) -> Views:
        prior_view = self.prior.get_view(self.likelihood.measure)
        return Views(prior_view, self.get_data_view(), self.prior.update(self.likelihood))

    def get_posterior_at_weight(self, weight: Array) -> Distribution | None:
        return None if self.has_point_masses else self._apply_power(weight)

    def _apply_power(self, weight: Array) -> Distribution:
        return self.prior.apply_power(weight).update(self.likelihood)

    def get_alternative_posteriors(
        self, claim: Claim | None
    ) -> dict[Alternative, AlternativePosterior]:
        return {
            alternative: AlternativePosterior(prior.update(self.likelihood), exists, prior.contrast)
            for alternative, (prior, exists) in self.prior.build_alternatives(claim).items()
        }

    def compute_columns(self, views: Views, claim: Claim | None, rules: Rules) -> Columns:
        assert isinstance(views.data, ContinuousDistribution)
        assert isinstance(views.posterior, ContinuousDistribution)
        posterior, weight = views.posterior, np.ones(1)
        if isinstance(posterior, PointMassMixture):  # the data have no weight in the point's mean
            weight = posterior.continuous_weight
            posterior = posterior.continuous
        variance_ratio = (posterior.compute_moments()[1] / views.data.compute_moments()[1]) ** 2
        columns = super().compute_columns(views, claim, rules)
        columns["data_share"] = np.fmin(variance_ratio, 1) * weight
        if (sample_size := self.prior.compute_effective_sample_size()) is not None:
            columns["prior_ess"] = sample_size
        if self.prior.contrast:
            columns |= self._compute_null_columns(views.posterior, claim)
        rows, inverse = self._find_distinct_rows(claim)
        distinct = self.take(rows)
        distinct_columns = {
            "conflict_p": distinct.prior.compute_conflict_p(
                distinct.likelihood, rules.conflict_level
            )
        }
        if claim:
            distinct_columns |= distinct._compute_sensitivity_columns(claim.take(rows))
        return columns | {
            name: select_rows(values, inverse) for name, values in distinct_columns.items()
        }

    def _find_distinct_rows(self, claim: Claim | None) -> tuple[Array, Array]:
        """Under one prior, the rows of a trial's table often repeat their counts."""
        rows = np.arange(self.likelihood.row_count)
        if not _is_shared(self.prior):
            return rows, rows
        keys = np.broadcast_arrays(*self.likelihood.cells, claim.side if claim else 0)
        _, rows, inverse = np.unique(keys, return_index=True, return_inverse=True, axis=1)
        return rows, inverse

    def _compute_null_columns(
        self, posterior: ContinuousDistribution, claim: Claim | None
    ) -> Columns:
        continuous = posterior.continuous if isinstance(posterior, PointMassMixture) else posterior
        assert isinstance(continuous, ContrastPosterior) and self.prior.contrast
        log_bayes_factor = continuous.log_bayes_factor
        columns = {"log_bayes_factor": log_bayes_factor}
        if self.has_point_masses or self.prior.contrast.parts[0].kind == "learned":
            columns["false_sign_rate"] = compute_false_sign_rate(posterior)
        if isinstance(posterior, PointMassMixture):
            columns["null_probability"] = posterior.null_probability
            if claim:
                columns["tipping_null_probability"] = tipping.solve_mixture_weight(
                    [claim.contains(NULL_VALUE), continuous.probability(claim)],
                    [np.zeros(1), log_bayes_factor],
                    claim.level,
                )
        return columns

    def _compute_sensitivity_columns(self, claim: Claim) -> Columns:
        likelihood, prior = self.likelihood, self.prior
        enumeration = self.build_enumeration()
        tipping_likelihood = likelihood.with_events(
            enumeration.find_tipping_events(claim), likelihood.control.observation
        )
        columns = {
            "false_claim_rate": enumeration.compute_false_claim_rate(claim),
            "tipping_result": np.where(
                np.isfinite(tipping_likelihood.estimate), tipping_likelihood.estimate, np.nan
            ),
        }
        if self.has_point_masses:
            return columns
        columns["tipping_weight"] = tipping.search_tipping_weight(
            lambda weight, rows: self.take(rows)._apply_power(weight),
            claim,
            likelihood.row_count,
            _WEIGHT_GRID,
            _MARGIN_TOLERANCE,
        )
        if prior.contrast and prior.contrast.single_normal and not claim.is_two_sided_region:
            columns["tipping_mean"] = self._search_tipping_mean(claim)
        if (weight := prior.solve_mixture_weight(likelihood, claim)) is not None:
            columns["tipping_mixture_weight"] = weight
        return columns

    def _search_tipping_mean(self, claim: Claim) -> Array:
        """Starts from the normal approximation's solution."""
        normal = self.prior.contrast and self.prior.contrast.single_normal
        assert normal
        approximation = self.likelihood.approximate_as_normal()
        limit = MAX_LOG_RATIO if self.likelihood.measure.is_ratio else 1.0
        start, step, side = np.broadcast_arrays(
            tipping.find_tipping_mean(normal, approximation, claim),
            0.2 * normal.sd * np.hypot(1, normal.sd / approximation.se),
            claim.side,
        )
        proper_rows = np.flatnonzero(np.isfinite(start))

        def compute_margin(mean: Array, index: Array) -> Array:
            study = self.take(rows := proper_rows[index])
            assert study.prior.contrast
            prior = replace(study.prior, contrast=study.prior.contrast.shift_mean(mean))
            probability = prior.update(study.likelihood).probability(claim.take(rows))
            return side[rows] * claim.compute_margin(probability)

        means = np.full(len(start), np.nan)
        if len(proper_rows):
            means[proper_rows] = roots.find_increasing_root(
                compute_margin,
                np.clip(start[proper_rows], -limit, limit),
                step[proper_rows],
                (-limit, limit),
                _MARGIN_TOLERANCE,
            )
        return np.where(np.isfinite(means), means, np.nan)

    def build_enumeration(self, with_prior: bool = True) -> Enumeration:
        prior = self.prior if with_prior else JointPrior()
        # Under an arm's mixture the boundary is not smooth where the dominant component changes.
        is_smooth = all(mixture.component_count == 1 for mixture in prior.arms.mixtures)
        return Enumeration(
            self.likelihood, lambda counts, rows: prior.take(rows).update(counts), is_smooth
        )

    def compute_claim_probabilities(
        self, claim: Claim, contrasts: Array, control_risks: Array
    ) -> tuple[Array, Array]:
        """For one row, without the prior and with it. NaN where no treatment risk fits."""
        risks = np.round(self.likelihood.measure.shift_risk(control_risks, contrasts), 15)
        is_possible = (risks >= 0) & (risks <= 1)
        probabilities = np.full((2, len(risks)), np.nan)
        for with_prior in (False, True) if is_possible.any() else ():
            enumeration = self.build_enumeration(with_prior)
            probabilities[int(with_prior), is_possible] = enumeration.compute_claim_probabilities(
                claim, risks[is_possible], control_risks[is_possible]
            )
        return probabilities[0], probabilities[1]

    def compute_calibration_p(self) -> Array:
        return self.prior.compute_conflict_p(self.likelihood, None)

    def run_permutation_test(self, row_count: int) -> PermutationTest | None:
        """On the normal approximation: a permutation test is valid with any score."""
        if self.prior.contrast is None:
            return None
        approximate = ContinuousStudy(self.likelihood.approximate_as_normal(), self.prior.contrast)
        return approximate.run_permutation_test(row_count)

    def get_arm_prior_parts(self) -> dict[str, tuple[PriorPart, ...]]:
        return {name: prior.describe_parts() for name, prior in self.prior.arms.specified.items()}

    def get_prior_parts(self) -> tuple[PriorPart, ...]:
        return self.prior.describe_parts(self.likelihood)

    def compute_detail(self, claim: Claim | None, rules: Rules, in_depth: bool) -> RowDiagnostics:
        metadata = self._describe_likelihood()
        if claim:
            tipping_events = to_scalar(self.build_enumeration().find_tipping_events(claim))
            _, _, control_risk, _ = self.likelihood.fit_cell_probabilities(claim.boundary)
            metadata = replace(
                metadata,
                tipping_events=None if np.isnan(tipping_events) else tipping_events,
                null_control_risk=to_scalar(control_risk),
            )
        return RowDiagnostics(likelihood=metadata, parts=self.get_prior_parts())
