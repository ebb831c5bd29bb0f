"""The verdict on a claim, from its log odds in the three views."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from priorlens.core.claim import LOG_ODDS_TOLERANCE, Claim
from priorlens.core.numerics.rows import Array
from priorlens.results.rules import (
    BORDERLINE_LOG_ODDS,
    DATA_SUPPORTS,
    VERDICTS,
    WEIGHT_LABELS,
    DataSupport,
    Rules,
    Verdict,
)


@dataclass(frozen=True, eq=False, repr=False)
class Support:
    """Log odds of a claim in each view, and its log likelihood ratio. NaN means unknown."""

    prior: Array
    data: Array
    posterior: Array
    log_likelihood_ratio: Array

    def get_complement(self) -> Support:
        return Support(*(-value for value in vars(self).values()))

    def merge(self, condition: Array, other: Support) -> Support:
        """This object's values where `condition` is true, and `other`'s elsewhere."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Support(*(np.where(condition, *pair) for pair in pairs))

    def is_data_sufficient(self, claim: Claim, rules: Rules) -> Array:
        minimum = np.log(rules.sufficient_likelihood_ratio) - LOG_ODDS_TOLERANCE
        # Negated, so that a NaN likelihood ratio leaves the decision to the data view.
        return claim.is_supported(self.data) & ~(self.log_likelihood_ratio < minimum)

    def is_prior_sufficient(self, claim: Claim, rules: Rules) -> Array:
        minimum = np.log(rules.sufficient_prior_odds) - LOG_ODDS_TOLERANCE
        return claim.is_supported(self.prior) & (self.prior >= minimum)


def choose_side(above: Support, below: Support, claim: Claim, rules: Rules) -> Array:
    """The side on which a `beyond` claim is judged: +1 or −1.

    With `side_from_prior` it is 0 where the prior favours neither side.
    """
    if claim.side_from_prior:
        difference = above.prior - below.prior
        return (difference > LOG_ODDS_TOLERANCE).astype(int) - (difference < -LOG_ODDS_TOLERANCE)
    criteria = [
        (claim.is_supported(above.posterior), claim.is_supported(below.posterior)),
        (above.is_data_sufficient(claim, rules), below.is_data_sufficient(claim, rules)),
        (claim.is_supported(above.prior), claim.is_supported(below.prior)),
    ]
    side = np.where(below.posterior > above.posterior, -1, 1)
    for upward, downward in reversed(criteria):
        side = np.where(upward, 1, np.where(downward, -1, side))
    return side


def classify_data_support(
    support: Support, claim: Claim, rules: Rules, q_values: Array | None
) -> Array:
    """Indices into DATA_SUPPORTS. A row without a q-value needs no adjustment."""
    get_index = DATA_SUPPORTS.index
    if_sufficient = np.full(1, get_index(DataSupport.ADJUSTED), np.int8)
    if q_values is not None:
        fails_adjustment = q_values >= rules.false_discovery_rate
        if_sufficient = np.where(fails_adjustment, get_index(DataSupport.UNADJUSTED), if_sufficient)
    return np.where(
        support.is_data_sufficient(claim, rules), if_sufficient, get_index(DataSupport.NONE)
    )


def assign_verdicts(
    support: Support, data_support: Array, weight: Array | None, claim: Claim, rules: Rules
) -> Array:
    """Indices into VERDICTS, from indices into DATA_SUPPORTS and WEIGHT_LABELS.

    The first rule that matches decides.
    """
    holds = claim.is_supported(support.posterior)
    data = data_support == DATA_SUPPORTS.index(DataSupport.ADJUSTED)
    unadjusted = data_support == DATA_SUPPORTS.index(DataSupport.UNADJUSTED)
    prior = support.is_prior_sufficient(claim, rules)
    prior_increment = support.posterior - support.data
    is_dominated = (
        (support.log_likelihood_ratio <= LOG_ODDS_TOLERANCE)
        | (prior_increment > support.data + LOG_ODDS_TOLERANCE)
        | (prior if weight is None else prior & (weight != WEIGHT_LABELS.index("data")))
    )
    decision_table: list[tuple[Array, Verdict]] = [
        (holds & data & prior, Verdict.CONCORDANT),
        (holds & data, Verdict.DATA_DRIVEN),
        # What the multiplicity adjustment removes is not attributed to the prior.
        (holds & unadjusted & prior, Verdict.JOINT),
        (holds & unadjusted, Verdict.WEAK_EVIDENCE),
        (holds & is_dominated, Verdict.PRIOR_DOMINATED),
        (holds & (prior_increment <= LOG_ODDS_TOLERANCE), Verdict.WEAK_EVIDENCE),
        (holds, Verdict.JOINT),
        (data, Verdict.PRIOR_SUPPRESSED),
        (claim.is_supported(support.prior), Verdict.DATA_WEAKENED),
    ]
    return np.select(
        [condition for condition, _ in decision_table],
        [np.full(1, VERDICTS.index(verdict), np.int8) for _, verdict in decision_table],
        np.int8(VERDICTS.index(Verdict.UNSUPPORTED)),
    )


def flag_borderline_views(support: Support, claim: Claim, rules: Rules) -> dict[str, Array]:
    """The data view's margin is that of the stricter of its two conditions."""
    level, minimum_ratio = logit(claim.level), np.log(rules.sufficient_likelihood_ratio)
    margins = {
        "posterior": support.posterior - level,
        "data": np.fmin(support.data - level, support.log_likelihood_ratio - minimum_ratio),
    }
    return {view: np.abs(margin) < BORDERLINE_LOG_ODDS for view, margin in margins.items()}


def flag_data_contradiction(support: Support, claim: Claim, rules: Rules) -> Array:
    return claim.is_supported(support.posterior) & support.get_complement().is_data_sufficient(
        claim, rules
    )


def classify_weights(share: Array, rules: Rules) -> Array:
    """Indices into WEIGHT_LABELS, from the data's share."""
    not_prior = share > rules.prior_weight_up_to + 1e-12
    return not_prior.astype(int) + (share >= rules.data_weight_from - 1e-12)
