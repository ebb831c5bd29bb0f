"""Binds an effect's prior and claim to a likelihood, whatever kind of data gave it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from priorlens.binding.analysis_binding import bind_rows
from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.binding.input_files import InputFiles
from priorlens.binding.prior_binding import PriorBinder
from priorlens.binding.reading import Reading
from priorlens.core.claim import Claim
from priorlens.core.likelihoods.estimate import EstimateLikelihood
from priorlens.core.posteriors.continuous import ContinuousStudy, PrecomputedPosterior
from priorlens.models.effect.empirical_bayes.binding import apply_empirical_bayes
from priorlens.models.effect.priors import EffectPriorReader
from priorlens.models.effect.schema import Effect
from priorlens.models.shared.arm_counts import find_unit_measure
from priorlens.models.shared.claims import build_region_claim
from priorlens.models.shared.estimates import EstimateReader
from priorlens.results.alternative import Alternative
from priorlens.results.rules import Rules


@dataclass(frozen=True)
class EffectBinder:
    analysis: Effect
    inputs: InputFiles
    claim: Claim | None
    estimates: EstimateReader

    @classmethod
    def from_analysis(
        cls, analysis: Effect, inputs: InputFiles, rules: Rules, implied_scale: str | None = None
    ) -> EffectBinder:
        """`implied_scale` is the data's own scale, which applies unless `scale` is specified."""
        scale = analysis.scale or implied_scale
        claim = build_region_claim(analysis.claim, rules, scale == "ratio")
        # A prior's counts take the measure that `unit` names.
        measure = find_unit_measure(analysis.unit) if scale == "ratio" else None
        measure = measure if measure in ("odds_ratio", "risk_ratio") else None
        estimates = EstimateReader(scale == "ratio", scale is not None, measure)
        return cls(analysis, inputs, claim, estimates)

    @property
    def prior_reader(self) -> EffectPriorReader:
        return EffectPriorReader(self.estimates, self.inputs)

    def bind(
        self,
        data: Reading[EstimateLikelihood],
        assumptions: Mapping[Alternative, EstimateLikelihood] | None = None,
        may_be_truncated: bool = False,
    ) -> BoundAnalysis:
        analysis, reader = self.analysis, self.prior_reader
        if analysis.prior and not analysis.posterior:
            bound = bind_rows(
                analysis,
                self.claim,
                PriorBinder(data, self.inputs, reader.read_prior),
                ContinuousStudy,
                analysis.prior,
                analysis.alternatives,
                assumptions,
                may_be_truncated=may_be_truncated,
            )
        elif analysis.posterior and not analysis.prior:
            if analysis.alternatives:
                raise analysis.location.make_error(
                    "`alternatives` need a `prior` to compare with",
                    "Remove them, or specify a prior.",
                )
            bound = bind_rows(
                analysis,
                self.claim,
                PriorBinder(data, self.inputs, reader.read_posterior),
                PrecomputedPosterior,
                analysis.posterior,
                assumptions=assumptions,
                may_be_truncated=may_be_truncated,
            )
        else:
            raise analysis.location.make_error(
                "an effect needs either a `prior` or a `posterior`", "Give one of the two."
            )
        return apply_empirical_bayes(replace(bound, ratio_scale=self.estimates.ratio_scale), data)
