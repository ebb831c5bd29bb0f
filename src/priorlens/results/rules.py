"""The verdicts, and the conventions that decide them."""

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    """In the order of the documents: by decreasing dependence on the prior."""

    PRIOR_DOMINATED = "prior-dominated"
    JOINT = "joint"
    WEAK_EVIDENCE = "weak-evidence"
    PRIOR_SUPPRESSED = "prior-suppressed"
    DATA_DRIVEN = "data-driven"
    CONCORDANT = "concordant"
    DATA_WEAKENED = "data-weakened"
    UNSUPPORTED = "unsupported"
    ESTIMATE_ONLY = "estimate-only"
    NOT_ASSESSED = "not-assessed"


class PriorSource(StrEnum):
    """Which prior a row took."""

    STATED = "stated"
    FALLBACK = "fallback"
    FITTED = "fitted"


class DataSupport(StrEnum):
    """Whether the data suffice for a claim without the prior."""

    ADJUSTED = "adjusted"  # also after the multiplicity adjustment, if there is one
    UNADJUSTED = "unadjusted"  # only as a single test
    NONE = "none"


VERDICTS = tuple(Verdict)
PRIOR_SOURCES = tuple(PriorSource)
DATA_SUPPORTS = tuple(DataSupport)
DATA_SUPPORTED_VERDICTS = (Verdict.DATA_DRIVEN, Verdict.CONCORDANT)
PRIOR_DEPENDENT_VERDICTS = (Verdict.PRIOR_DOMINATED, Verdict.JOINT)
SUPPORTED_VERDICTS = (*PRIOR_DEPENDENT_VERDICTS, Verdict.WEAK_EVIDENCE, *DATA_SUPPORTED_VERDICTS)
WEIGHT_LABELS = ("prior", "shared", "data")

BORDERLINE_LOG_ODDS = 0.25  # from the level: 0.968 to 0.980 around 0.975

# The power-prior exponents at which the documents show a claim's sensitivity.
SENSITIVITY_WEIGHTS = tuple(step / 20 for step in range(21))


@dataclass(frozen=True)
class Rules:
    interval: float = 0.95
    sufficient_likelihood_ratio: float = 3.0
    sufficient_prior_odds: float = 3.0
    data_weight_from: float = 0.6
    prior_weight_up_to: float = 0.4
    conflict_level: float = 0.05
    false_discovery_rate: float = 0.05
    largest_pareto_k: float = 0.7
    smallest_effective_draws: float = 400.0
    largest_rhat: float = 1.05


@dataclass(frozen=True)
class Layout:
    cards: int = 20
    paper: str = "a4"
    caption_style: str = "supplementary"
    first_figure: int = 1
    first_table: int = 1
