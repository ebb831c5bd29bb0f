"""A permutation test of whether a table of priors predicts the rows it is matched to."""

from collections.abc import Callable

import numpy as np

from priorlens.core.numerics.rows import Array
from priorlens.results.analyses import PermutationTest

_MIN_ROWS = 8
_MAX_ROWS = 20_000
_PERMUTATION_COUNT = 99
_MIN_Z_SCORE = 3.0  # for the outcome `reversed`

# score(data rows)(prior rows): the log predictive density of each under the paired prior.
Score = Callable[[Array], Callable[[Array], Array]]


def run_permutation_test(
    score: Score, flipped: Score | None, row_count: int
) -> PermutationTest | None:
    if row_count < _MIN_ROWS:
        return None
    generator = np.random.default_rng(0)
    rows = np.sort(generator.permutation(row_count)[:_MAX_ROWS])
    order = generator.permutation(rows)
    # On a long table, rotations of one permutation are nearly independent, and much faster.
    if len(rows) > 10 * _PERMUTATION_COUNT:
        offsets = generator.choice(len(rows), _PERMUTATION_COUNT, replace=False)
        orders = [np.roll(order, offset) for offset in offsets]
    else:
        orders = [generator.permutation(rows) for _ in range(_PERMUTATION_COUNT)]

    def compare_with_permutations(
        score_priors: Callable[[Array], Array],
    ) -> tuple[float, int, Array]:
        total = score_priors(rows).sum()
        totals = np.array([score_priors(permuted).sum() for permuted in orders])
        median = np.median(totals)
        return float(total - median), int((totals >= total - 1e-9).sum()), totals - median

    matched = score(rows)
    gain, exceedance_count, permuted = compare_with_permutations(matched)
    outcome, gain_if_flipped = "uninformative" if exceedance_count else "informative", None
    if flipped is not None:
        gains = flipped(rows)(rows) - matched(rows)
        gain_if_flipped = float(gains.sum())
        # Clipping keeps a few outliers from dominating the z-score.
        clipped = np.clip(gains, -3, 3)
        is_significant = gain_if_flipped > 0 and clipped.sum() > _MIN_Z_SCORE * np.sqrt(
            (clipped**2).sum()
        )
        if is_significant and not compare_with_permutations(flipped(rows))[1]:
            outcome = "reversed"
    gain_range = float(permuted.min()), float(permuted.max())
    return PermutationTest(
        outcome, len(rows), _PERMUTATION_COUNT, exceedance_count, gain, gain_if_flipped, gain_range
    )
