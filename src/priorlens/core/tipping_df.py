"""The degrees of freedom at which treating the SE as known changes the data's support."""

import numpy as np

from priorlens.core.assessment import compute_support
from priorlens.core.claim import Claim
from priorlens.core.distributions.normal import Normal
from priorlens.core.likelihoods.student_t import StudentT
from priorlens.core.posteriors.continuous import PrecomputedPosterior
from priorlens.results.rules import Rules

_DEGREES_OF_FREEDOM = np.array([*range(1, 30), np.inf])


def find_tipping_df(estimate: float, se: float, claim: Claim, rules: Rules) -> int | None:
    """The largest df under 30 at which data that suffice with a known SE no longer do."""
    df = _DEGREES_OF_FREEDOM
    estimates, errors = np.full(len(df), estimate), np.full(len(df), se)
    # Only the data view matters, so the posterior is arbitrary.
    study = PrecomputedPosterior(StudentT(estimates, errors, df), Normal(estimates, errors))
    support = compute_support(study, study.get_views(), claim)
    is_sufficient = support.is_data_sufficient(claim, rules)
    return int(df[~is_sufficient].max()) if is_sufficient[-1] and not is_sufficient.all() else None
