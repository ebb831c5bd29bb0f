"""One row's data, as its likelihood holds them. Templates select their wording by `kind`."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class LikelihoodMetadata:
    kind: ClassVar[str]


@dataclass(frozen=True)
class NormalMetadata(LikelihoodMetadata):
    """On a ratio scale, `estimate` and `se` are those of the natural log."""

    kind = "normal"
    estimate: float
    se: float


@dataclass(frozen=True)
class StudentTMetadata(NormalMetadata):
    kind = "t"
    df: float


@dataclass(frozen=True)
class BinomialMetadata(LikelihoodMetadata):
    kind = "binomial"
    events: float
    trials: float


@dataclass(frozen=True)
class PoissonMetadata(LikelihoodMetadata):
    kind = "poisson"
    events: float
    exposure: float


@dataclass(frozen=True)
class AssayMetadata:
    positive: bool
    sensitivity: float
    specificity: float
    probability_if_present: float  # of the observed result
    probability_if_absent: float


@dataclass(frozen=True)
class AssaysMetadata(LikelihoodMetadata):
    kind = "assays"
    assays: tuple[AssayMetadata, ...]


@dataclass(frozen=True)
class CorrelationMetadata(LikelihoodMetadata):
    kind = "correlation"
    correlation: float
    samples: float
    effect_sd: float
    fisher_z: float
    min_likelihood_ratio: float  # at a correlation of 0


@dataclass(frozen=True)
class ReadsMetadata(LikelihoodMetadata):
    kind = "reads"
    alt_reads: float
    depth: float
    noise_alpha: float
    noise_beta: float
    noise_mean: float

    @property
    def fraction(self) -> float:
        return self.alt_reads / self.depth

    @property
    def expected_reads(self) -> float:
        """Alternate reads expected from noise alone."""
        return self.noise_mean * self.depth


@dataclass(frozen=True)
class RatioMetadata(LikelihoodMetadata):
    kind = "ratio"
    ratio: float
