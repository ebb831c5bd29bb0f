"""The interface of a study: its three views, its result columns and its diagnostics."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from priorlens.core.claim import Claim
from priorlens.core.distributions.distribution import Distribution
from priorlens.core.distributions.odds import Odds
from priorlens.core.distributions.prior import Prior
from priorlens.core.numerics.rows import Array, Columns, RowArrays
from priorlens.results.alternative import Alternative
from priorlens.results.analyses import PermutationTest
from priorlens.results.details import RowDiagnostics
from priorlens.results.prior_part import PriorPart
from priorlens.results.rules import Rules

UNKNOWN = np.full(1, np.nan)


class Views(NamedTuple):
    prior: Distribution | None
    data: Distribution | None
    posterior: Distribution


class AlternativePosterior(NamedTuple):
    posterior: Distribution
    exists: Array  # false in rows where the alternative is undefined, or equals the prior
    prior: Prior | Odds | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Study(RowArrays, ABC):
    """A method that does not apply to a subclass keeps its default, which is None or empty."""

    @property
    def has_point_masses(self) -> bool:
        """If true, P(θ > 0) and P(θ < 0) need not sum to 1."""
        return False

    @property
    def reference_prior(self) -> str:
        """The definition of the data view's prior."""
        return "flat"

    @abstractmethod
    def get_views(self) -> Views: ...

    @abstractmethod
    def compute_columns(self, views: Views, claim: Claim | None, rules: Rules) -> Columns:
        """The result columns that are specific to the subclass."""

    @abstractmethod
    def compute_detail(self, claim: Claim | None, rules: Rules, in_depth: bool) -> RowDiagnostics:
        """For a study of one row."""

    def get_row_cost(self) -> int:
        """The number of array elements for each row, which determines the chunk size."""
        return 1

    def log_likelihood_ratio(self, claim: Claim) -> Array:
        """The maximum log likelihood inside the claim, less the maximum outside it."""
        return UNKNOWN

    def get_posterior_at_weight(self, weight: Array) -> Distribution | None:
        """The posterior under the power prior with exponent `weight`."""
        return None

    def get_alternative_posteriors(
        self, claim: Claim | None
    ) -> dict[Alternative, AlternativePosterior]:
        """The posterior under each default alternative prior."""
        return {}

    def compute_calibration_p(self) -> Array | None:
        """The predictive p-value under the whole prior, including any vague part."""
        return None

    def run_permutation_test(self, row_count: int) -> PermutationTest | None:
        return None

    def flag_unfalsifiable(self, claim: Claim) -> Array | None:
        """True where the claim is supported for every possible observation."""
        return None

    def flag_unresolved(self, claim: Claim) -> Array | None:
        """True where the data view's P(`claim`) is within Monte Carlo error of its level."""
        return None

    # The methods below are for a study of one row.

    def get_prior_parts(self) -> tuple[PriorPart, ...]:
        return ()

    def get_arm_prior_parts(self) -> dict[str, tuple[PriorPart, ...]]:
        """The priors that are specified on each arm's risk, by arm."""
        return {}

    def compute_relative_likelihood(self, theta: Array) -> Array | None:
        """The likelihood at each `theta`, divided by its maximum."""
        return None

    def get_sampling_range(self, claim: Claim) -> tuple[float, float, float] | None:
        """The bounds of θ's support, and the estimate's SD with θ at the claim's boundary."""
        return None

    def compute_power(self, claim: Claim, theta: Array) -> tuple[Array, Array] | None:
        """P(the claim is supported | θ) at each `theta`: without the prior, and with it."""
        return None
