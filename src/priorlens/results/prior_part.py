"""A prior as numbers."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class PriorPart:
    """One specified component of a prior, with its mixture weights."""

    kind: str  # normal, t, beta, gamma or learned
    parameters: Mapping[str, float]
    prior_weight: float = 1.0
    posterior_weight: float = 1.0
    vague: bool = False
