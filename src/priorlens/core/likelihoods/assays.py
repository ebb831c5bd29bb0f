"""Positive or negative results of independent assays of known accuracy."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import expit

from priorlens.core.likelihoods.evidence import Evidence
from priorlens.core.numerics.rows import Array, Columns, RowArrays, to_scalar
from priorlens.results.likelihoods import AssayMetadata, AssaysMetadata

_DRAW_COUNT = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class Accuracy(RowArrays):
    """A sensitivity or specificity; from validation counts, the mean of a beta of this size."""

    mean: Array
    size: Array | None = None

    @classmethod
    def from_counts(cls, events: Array, trials: Array) -> Accuracy:
        return cls((events + 0.5) / (trials + 1), trials + 1)

    def sample(self, generator: np.random.Generator) -> Accuracy:
        if self.size is None:
            return self
        return Accuracy(
            generator.beta(self.mean * self.size, (1 - self.mean) * self.size, _DRAW_COUNT)
        )


@dataclass(frozen=True, eq=False, repr=False)
class Assay(RowArrays):
    positive: Array
    sensitivity: Accuracy
    specificity: Accuracy

    def compute_probability(self, present: bool) -> Array:
        """P(the observed result), given presence or absence."""
        accuracy = (self.sensitivity if present else self.specificity).mean
        return np.where(self.positive == present, accuracy, 1 - accuracy)

    def compute_log_ratio(self) -> Array:
        return np.log(self.compute_probability(True)) - np.log(self.compute_probability(False))

    def describe(self) -> AssayMetadata:
        return AssayMetadata(
            bool(to_scalar(self.positive)),
            to_scalar(self.sensitivity.mean),
            to_scalar(self.specificity.mean),
            to_scalar(self.compute_probability(True)),
            to_scalar(self.compute_probability(False)),
        )

    def with_result(self, positive: bool) -> Assay:
        return replace(self, positive=np.array([positive]))


@dataclass(frozen=True, eq=False, repr=False)
class Assays(Evidence):
    assays: tuple[Assay, ...]

    def compute_log_ratio_terms(self) -> list[Array]:
        return [assay.compute_log_ratio() for assay in self.assays]

    def compute_false_claim_rate(self, side: int, critical_log_ratio: Array) -> Array:
        outcomes_by_assay = [
            [
                (result.compute_log_ratio(), result.compute_probability(side < 0))
                for result in map(assay.with_result, (True, False))
            ]
            for assay in self.assays
        ]
        rate = np.zeros(1)
        for outcome in product(*outcomes_by_assay):
            log_ratio, probability = np.zeros(1), np.ones(1)
            for term, term_probability in outcome:
                log_ratio, probability = log_ratio + term, probability * term_probability
            rate = rate + np.where(side * log_ratio > critical_log_ratio, probability, 0)
        return rate

    def compute_columns(self, prior_log_odds: Array) -> Columns:
        if len(self.assays) > 1:
            return {}
        positive, negative = (
            self.assays[0].with_result(result).compute_log_ratio() for result in (True, False)
        )
        return {"ppv": expit(prior_log_odds + positive), "npv": expit(-prior_log_odds - negative)}

    def sample_log_ratios(self) -> Array | None:
        generator = np.random.default_rng(0)
        sampled = tuple(
            Assay(
                assay.positive,
                assay.sensitivity.sample(generator),
                assay.specificity.sample(generator),
            )
            for assay in self.assays
        )
        log_ratios = Assays(sampled).compute_log_ratio()
        return log_ratios if len(log_ratios) > 1 else None

    def describe(self) -> AssaysMetadata:
        return AssaysMetadata(tuple(assay.describe() for assay in self.assays))
