"""Recovers the prior of DESeq2's `lfcShrink(type = "normal")` from its input and output.

That method is a ridge penalty: it multiplies an estimate by about w = τ² / (τ² + se²). It reports
the sampling SD of the result, w · se (a sandwich SE), where the posterior SD is √w · se. apeglm
and ashr report a posterior SD, so they do not show this pattern.
"""

import numpy as np

from priorlens.core.numerics.rows import Array

_SHRINKAGE_RANGE = (0.05, 0.995)  # outside it, the printed digits decide the ratios
_EXPONENT_RANGE = (0.75, 1.35)  # log SE ratio over log estimate ratio: 1 if sandwich, ½ if not
_MAX_RELATIVE_IQR = 0.3  # of the rows' values of τ; further coefficients in the design spread them


def recover_ridge_sd(
    estimate: Array, se: Array, shrunken_estimate: Array, shrunken_se: Array
) -> float | None:
    """τ, or None if `shrunken_se` is not the sandwich SE of one zero-centred normal prior."""
    with np.errstate(invalid="ignore", divide="ignore"):
        se_ratio, estimate_ratio = shrunken_se / se, shrunken_estimate / estimate
    low, high = _SHRINKAGE_RANGE
    is_informative = (se_ratio > low) & (se_ratio < high) & (estimate_ratio > 0)
    if not is_informative.any() or np.sum(se_ratio > 1.02) > 0.05 * np.isfinite(se_ratio).sum():
        return None
    se_ratio, estimate_ratio = se_ratio[is_informative], estimate_ratio[is_informative]
    inverse_exponent = np.median(np.log(estimate_ratio) / np.log(se_ratio))
    if not 1 / _EXPONENT_RANGE[1] < inverse_exponent < 1 / _EXPONENT_RANGE[0]:
        return None
    prior_sds = se[is_informative] * np.sqrt(se_ratio / (1 - se_ratio))
    lower, median, upper = np.quantile(prior_sds, [0.25, 0.5, 0.75])
    return float(median) if upper - lower < _MAX_RELATIVE_IQR * median else None
