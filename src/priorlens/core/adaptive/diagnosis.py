"""Diagnoses the misfit of specified priors to a table's data: in centre, or in spread."""

import numpy as np

from priorlens.core.adaptive.centred_prior import MIN_ROWS_FOR_MIXTURE, MIN_ROWS_FOR_SLOPE
from priorlens.core.adaptive.fitted_prior import FittedPrior, describe_fit, fit_prior
from priorlens.core.adaptive.scale_mixture import sample_rows
from priorlens.core.claim import Claim
from priorlens.core.diagnostics.conflict import compute_predictive_p
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.estimate import EstimateLikelihood
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.numerics.rows import Array, logsumexp
from priorlens.results.adaptive import CentredFit, CentreFault, PriorDiagnosis, SpreadFault

# A fault is reported only if it is both large and statistically significant.
_MIN_CENTRE_FACTOR = 1.15
_MIN_SPREAD_FACTOR = 1.3
_MIN_Z_SCORE = 2.5
_OUTLIER_WEIGHT = 0.01
_LOG_SPREAD_FACTORS = np.log(2) * np.arange(-8, 9)
_LEVELS = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])
# Rows in a sample, for a normal likelihood and for one that needs quadrature.
_FIT_ROW_COUNTS = (25_000, 1500)
_CHECK_ROW_COUNTS = (4000, 600)


def diagnose_prior(
    likelihood: EstimateLikelihood,
    specified: Prior,
    claim: Claim | None,
    supported_rows: Array,
    interval: float,
) -> PriorDiagnosis | None:
    """None if the table is too small. `claim` has the side of each of `supported_rows`."""
    centres = specified.compute_centre_and_scale()[0]
    is_zero_centred = not centres.any()
    min_row_count = MIN_ROWS_FOR_MIXTURE if is_zero_centred else MIN_ROWS_FOR_SLOPE
    if len(likelihood.observation) < min_row_count or not specified.is_proper.all():
        return None
    is_slow = not isinstance(likelihood, Gaussian)
    fitted = fit_prior(likelihood, None if is_zero_centred else specified, _FIT_ROW_COUNTS[is_slow])
    fit = fitted.fit if isinstance(fitted.fit, CentredFit) else None

    fitted_centres = centres * (fit.slope if fit else 0.0)
    scores = (likelihood.observation - fitted_centres) / likelihood.se
    rows, weights = sample_rows(scores, _CHECK_ROW_COUNTS[is_slow or not specified.single_normal])
    sample = likelihood.take(rows)
    spread_factor, spread_fault = _diagnose_spread(
        sample, specified.shift_mean(fitted_centres).take(rows), fitted.prior.take(rows), weights
    )

    def compute_coverage(prior: Prior) -> Array:
        p_values = compute_predictive_p(prior.take(rows), sample)
        return (p_values > 1 - _LEVELS[:, None]) @ weights / weights.sum()

    return PriorDiagnosis(
        describe_fit(fitted, likelihood, specified, interval),
        _classify_slope(fit) if fit else None,
        spread_fault,
        spread_factor,
        len(supported_rows),
        _count_retained(likelihood, fitted, claim, supported_rows),
        _LEVELS,
        compute_coverage(specified),
        compute_coverage(fitted.prior),
    )


def _classify_slope(fit: CentredFit) -> CentreFault | None:
    margin = _MIN_Z_SCORE * fit.slope_se
    if abs(fit.slope - 1) < margin or 1 / _MIN_CENTRE_FACTOR < fit.slope < _MIN_CENTRE_FACTOR:
        return None
    if abs(fit.slope) < margin:
        return CentreFault.UNRELATED
    if fit.slope < 0:
        return CentreFault.OPPOSITE
    return CentreFault.TOO_FAR if fit.slope < 1 else CentreFault.TOO_CLOSE


def _compute_log_marginal(likelihood: EstimateLikelihood, prior: Prior) -> Array:
    mixture = prior.mixture
    logs = logsumexp(mixture.log_weights + likelihood.log_marginal_likelihood(mixture.components))
    if (null_probability := prior.null_probability) is None:
        return logs
    at_null = np.log(null_probability) + likelihood.log_likelihood(np.zeros(1))
    return np.logaddexp(at_null, np.log1p(-null_probability) + logs)


def _diagnose_spread(
    likelihood: EstimateLikelihood, specified: Prior, fitted: Prior, row_weights: Array
) -> tuple[float, SpreadFault | None]:
    """The multiple of the specified scale that has the highest marginal likelihood.

    A robust prior's vague part is wide by design, and is not scaled. The fitted prior takes a
    small weight, so that a few outliers do not decide the multiple.
    """
    informative, vague = specified.split_robust()
    as_outlier = np.log(_OUTLIER_WEIGHT) + _compute_log_marginal(likelihood, fitted)

    def compute_log_likelihood(log_factor: float) -> float:
        prior = informative.apply_power(np.full(1, np.exp(-2 * log_factor)))
        if vague is not None:
            prior = prior.add_vague_component(specified.get_part_weights()[-1], vague)
        by_row = np.logaddexp(_compute_log_marginal(likelihood, prior), as_outlier)
        # A sample has no more evidence than its own rows give.
        return float(np.average(by_row, weights=row_weights)) * len(row_weights)

    values = {factor: compute_log_likelihood(factor) for factor in _LOG_SPREAD_FACTORS.tolist()}
    at_smallest, at_specified = values[_LOG_SPREAD_FACTORS[0]], values[0.0]
    for step in np.log(2) / 2 ** np.arange(1, 5):
        best = max(values, key=values.__getitem__)
        values |= {factor: compute_log_likelihood(factor) for factor in (best - step, best + step)}
    best = max(values, key=values.__getitem__)
    min_gain, fault = _MIN_Z_SCORE**2 / 2, None
    if values[best] - at_specified > min_gain and abs(best) > np.log(_MIN_SPREAD_FACTOR):
        fault = SpreadFault.TOO_NARROW if best > 0 else SpreadFault.TOO_WIDE
        if best < 0 and values[best] - at_smallest < min_gain:
            fault = SpreadFault.NO_SPREAD
    return float(np.exp(best)), fault


def _count_retained(
    likelihood: EstimateLikelihood, fitted: FittedPrior, claim: Claim | None, rows: Array
) -> int:
    if claim is None or not len(rows):
        return 0
    posterior = likelihood.take(rows).get_posterior(fitted.prior.take(rows))
    return int(claim.is_supported_at(posterior.probability(claim)).sum())
