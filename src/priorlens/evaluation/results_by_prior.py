"""The long-format table of results by prior, on which every sensitivity result is based.

For all rows it holds only whether the claim is supported, stored as one column of flags for each
alternative. For a detailed row it also holds the posterior's probability and summary.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from priorlens.binding.bound_analysis import Segment
from priorlens.core.claim import Claim
from priorlens.core.distributions.distribution import Distribution
from priorlens.core.numerics.rows import Array, Columns
from priorlens.core.posteriors.study import Study
from priorlens.evaluation.chunks import MISSING_CODE, map_row_chunks
from priorlens.results.alternative import Alternative, AlternativeCounts

# By row: 1, 0, or MISSING_CODE where the alternative does not apply.
SupportByAlternative = dict[Alternative, Array]


def get_judged_claim(claim: Claim, sides: Array) -> Claim:
    """`claim` on the sides that the specified prior's assessment chose."""
    return claim.with_side(np.where(sides == -1, -1, 1)) if claim.is_either_side else claim


def _flag_support(posterior: Distribution, claim: Claim) -> Array:
    return claim.is_supported_at(posterior.probability(claim))


def flag_default_support(study: Study, claim: Claim) -> SupportByAlternative:
    """Under the alternatives that `study` generates from its own prior."""
    return {
        alternative: np.where(exists, _flag_support(posterior, claim), np.int8(MISSING_CODE))
        for alternative, (posterior, exists, _) in study.get_alternative_posteriors(claim).items()
    }


def flag_specified_support(
    alternatives: Mapping[Alternative, list[Segment]], claim: Claim, sides: Array
) -> SupportByAlternative:
    """Under alternatives that were bound to the data separately."""

    def flag_chunk(study: Study, rows: Array) -> dict[str, Array]:
        judged = get_judged_claim(claim, sides[rows])
        return {"holds": _flag_support(study.get_views().posterior, judged)}

    missing = np.full(len(sides), MISSING_CODE, np.int8)
    return {
        alternative: map_row_chunks(segments, len(sides), flag_chunk).get("holds", missing)
        for alternative, segments in alternatives.items()
    }


def flag_robust_rows(holds: Array, alternative_holds: Iterable[Array]) -> Array:
    is_robust = np.ones(len(holds), bool)
    for other in alternative_holds:
        is_robust &= (other == holds) | (other == MISSING_CODE)
    return is_robust.view(np.int8)


def count_support(
    support: SupportByAlternative, holds: Array, is_counted: Array
) -> tuple[AlternativeCounts, ...]:
    """A row to which an alternative does not apply keeps its result under the specified prior."""
    counts, specified = [], (holds == 1) & is_counted
    for alternative, flags in support.items():
        other = np.where(flags == MISSING_CODE, specified, flags == 1) & is_counted
        lost, gained = int((specified & ~other).sum()), int((other & ~specified).sum())
        counts.append(AlternativeCounts(alternative, int(other.sum()), lost, gained))
    return tuple(counts)


def summarize_posterior(
    posterior: Distribution,
    claims: Sequence[Claim | None],
    row_count: int,
    interval: float | None,
    ratio_scale: bool,
) -> list[list[dict[str, Any]]]:
    """For each claim and row, the fields of an AlternativeResult that `posterior` determines."""
    locations: Columns = {}
    if interval and (summary := posterior.summary(interval)):
        locations = {"mean": summary.mean, "lower": summary.lower, "upper": summary.upper}
        locations = {name: np.exp(x) if ratio_scale else x for name, x in locations.items()}
    results = []
    for claim in claims:
        columns = dict(locations)
        if claim:
            probability = posterior.probability(claim)
            columns |= {"probability": probability, "holds": claim.is_supported_at(probability)}
        values = {name: _to_list(x, row_count) for name, x in columns.items()}
        results.append([{name: x[row] for name, x in values.items()} for row in range(row_count)])
    return results


def _to_list(values: Array, row_count: int) -> list[float | bool | None]:
    return [None if math.isnan(x) else x for x in np.broadcast_to(values, row_count).tolist()]
