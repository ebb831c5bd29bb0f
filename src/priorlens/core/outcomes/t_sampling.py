"""The probability of supporting a claim when both the estimate and its SE are random.

The reported SE σ is taken as the true one: y ~ Normal(θ, σ) and h = √df · se ~ σ · χ(df). In the
half-plane of (y, h), the likelihood of a value φ is a decreasing function of the distance to
(φ, 0). So along a semicircle about a one-sided claim's boundary, the likelihood ratio of any φ
inside the claim to any φ outside it is monotone, and so is the claim's probability under any prior.
For `within`, the same holds along each circle of points with a constant ratio of distances to the
two boundaries.

`arc` indexes these circles (the log of the radius, or of that ratio), and `position` runs along
one towards the claim. Each arc has one critical position.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.polynomial import hermite_e
from scipy.special import chdtr, chdtri, expit, factorial, ndtr, ndtri, stdtr

from priorlens.core.claim import Claim
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.student_t import StudentT
from priorlens.core.numerics import roots
from priorlens.core.numerics.rows import Array, RowArrays, select_rows
from priorlens.core.outcomes.shared_prior import interpolate_over_se

MAX_DF = 1e5  # replaces any larger df, with an error under 1e-5

_LARGE_DF = 8  # from here, fewer Gauss-Hermite nodes give the same accuracy
_MAX_Z = 5.7  # a probability beyond this normal score is taken as 0
_POSITION_TOLERANCE = 3e-3  # of the probit margin, before the last secant step
_INTERPOLATION_TOLERANCE = 1e-5
_SEGMENT_TOLERANCE = 1e-5
_MAX_SEGMENTS = 600  # for each row; about 60 are usual
# Normal scores of y and h, whose arcs begin the subdivision of the critical curve.
_SEED_SCORES = np.array(
    [
        [-4.5, -4.5, -4.5, -2, 0, 0, 0, 2, 4.5, 4.5, 4.5],
        [-4.5, 0, 4.5, 0, -2, 0, 2, 0, -4.5, 0, 4.5],
    ]
)


@dataclass(frozen=True, eq=False, repr=False)
class _Design(RowArrays):
    prior: Prior
    claim: Claim
    sigma: Array
    df: Array

    def to_point(self, arc: Array, position: Array) -> tuple[Array, Array]:
        """(y, h)."""
        claim = self.claim
        if claim.is_two_sided_region:
            factor = claim.threshold / (2 * np.sinh(arc / 2) ** 2 + 2 * expit(2 * position))
            return factor * np.sinh(arc), factor / np.cosh(position)
        radius = np.exp(arc)
        return claim.boundary + claim.side * radius * np.tanh(position), radius / np.cosh(position)

    def to_arc(self, y: Array, h: Array) -> Array:
        log_distance = np.log(np.hypot(y - self.claim.boundary, h))
        if self.claim.is_two_sided_region:
            return np.log(np.hypot(y + self.claim.boundary, h)) - log_distance
        return log_distance

    def to_position(self, z: Array | float) -> Array:
        """The position whose t statistic has approximately the normal score `z`."""
        return np.sign(z) * np.arcsinh(np.sqrt(np.expm1(z**2 / self.df)))

    def get_height(self, z: Array | float, extra_df: int = 0) -> Array:
        """The quantile of σ · χ(df + `extra_df`) at the normal score `z`."""
        return self.sigma * np.sqrt(chdtri(self.df + extra_df, ndtr(-z)))

    def find_positions(self, arcs: Array, start: Array, limit: Array) -> Array:
        """Each row's critical position on its arc; ±inf if it is beyond `limit`."""

        def compute_margin(position: Array, rows: Array) -> Array:
            design = self.take(rows)
            y, h = design.to_point(arcs[rows], position)
            posterior = StudentT(y, h / np.sqrt(design.df), design.df).get_posterior(design.prior)
            return design.claim.compute_margin(posterior.probability(design.claim))

        start = np.broadcast_to(np.clip(start, -limit, limit), arcs.shape)
        step = self.to_position(2.5) - self.to_position(1.5)
        return roots.find_increasing_root(
            compute_margin, start, step, (-limit, limit), _POSITION_TOLERANCE
        )


def compute_boundary_rate(
    prior: Prior, likelihood: StudentT, claim: Claim, boundary: Array
) -> Array:
    """P(the claim is supported on its side | θ at `boundary`)."""

    def compute_rate(prior: Prior, likelihood: StudentT, claim: Claim) -> Array:
        if claim.is_two_sided_region:
            return compute_power(prior, likelihood, claim, boundary)[None]
        return _compute_one_sided_rate(prior, likelihood, claim)[None]

    capped = replace(likelihood, df=np.minimum(likelihood.df, MAX_DF))
    rate = interpolate_over_se(compute_rate, prior, capped, claim, _INTERPOLATION_TOLERANCE)[0]
    return np.clip(rate, 0, 1)


def _compute_one_sided_rate(prior: Prior, likelihood: StudentT, claim: Claim) -> Array:
    """With θ at the boundary, the radius is σ · χ(df + 1) and is independent of the t statistic."""
    row_count = len(likelihood.observation)
    design = _Design(prior, claim, likelihood.se, likelihood.df)
    node_count, max_high_coefficient = (5, 4e-3) if design.df.min() >= _LARGE_DF else (7, 1e-3)
    nodes, to_coefficients = _build_hermite_rule(node_count)
    radii = np.broadcast_to(design.get_height(nodes[:, None], 1), (node_count, row_count))
    # The search starts at the critical value under a normal likelihood and a normal prior.
    centre, scale = prior.compute_centre_and_scale()
    se = radii / np.sqrt(design.df + 1)
    z = (
        ndtri(claim.level) * np.hypot(1, se / scale)
        - claim.side * (centre - claim.boundary) * se / scale**2
    )
    start = design.to_position(np.clip(z, -_MAX_Z, _MAX_Z))
    by_node = design.take(np.tile(np.arange(row_count), node_count))
    positions = by_node.find_positions(
        np.log(radii).ravel(), start.ravel(), by_node.to_position(_MAX_Z)
    )
    rates = stdtr(design.df, -np.sqrt(design.df) * np.sinh(positions.reshape(radii.shape)))
    coefficients = np.einsum("cn,nr->cr", to_coefficients, rates)
    # The first coefficient is the mean. Large last ones show a rate that the nodes do not resolve.
    rate = coefficients[0]
    if len(rows := np.flatnonzero(np.abs(coefficients[-2:]).sum(axis=0) > max_high_coefficient)):
        claim = claim.take(rows)
        rate[rows] = compute_power(prior.take(rows), likelihood.take(rows), claim, claim.boundary)
    return rate


@cache
def _build_hermite_rule(node_count: int) -> tuple[Array, Array]:
    """The nodes, and the matrix from values at them to orthonormal Hermite coefficients."""
    nodes, weights = hermite_e.hermegauss(node_count)
    polynomials = hermite_e.hermevander(nodes, node_count - 1) / np.sqrt(
        factorial(range(node_count))
    )
    return nodes, polynomials.T * weights / weights.sum()


def compute_power(prior: Prior, likelihood: StudentT, claim: Claim, theta: Array) -> Array:
    """P(the claim is supported on its side | θ).

    By Green's theorem it is ∫ F(h) dΦ(y) along the critical curve, where F and Φ are the cdfs of h
    and y. The integral is taken by adaptive subdivision of the range of arcs.
    """
    row_count = max(len(likelihood.observation), len(theta))
    design = _Design(prior, claim, likelihood.se, np.minimum(likelihood.df, MAX_DF))
    arcs, limit = _build_initial_arcs(design, np.broadcast_to(theta, row_count))

    def trace_curve(rows: Array, arcs: Array, start: Array) -> Array:
        """Points of the critical curve, stacked as (arc, position, Φ, F)."""
        subset = design.take(rows)
        positions = np.clip(
            subset.find_positions(arcs, start, limit[rows]), -limit[rows], limit[rows]
        )
        y, h = subset.to_point(arcs, positions)
        z = subset.claim.side * (y - select_rows(theta, rows)) / subset.sigma
        return np.stack([arcs, positions, ndtr(z), chdtr(subset.df, (h / subset.sigma) ** 2)])

    rows = np.tile(np.arange(row_count), len(arcs))
    start = select_rows(design.to_position(ndtri(claim.level)), rows)
    points = trace_curve(rows, arcs.ravel(), start)
    # A one-sided claim's curve is closed by the last arc, on which F is 1 wherever Φ changes.
    power = np.zeros(row_count) if claim.is_two_sided_region else 1 - points[2, -row_count:]
    rows, first, last = rows[row_count:], points[:, :-row_count], points[:, row_count:]
    segment_counts = np.zeros(row_count, int)
    while True:
        is_open = _bound_chord_error(first, last) > _SEGMENT_TOLERANCE / 5
        is_open &= last[0] - first[0] > 1e-12 * np.abs(first[0])
        # Where the claim's probability barely varies along an arc, rounding makes the curve rough.
        segment_counts += np.bincount(rows, minlength=row_count)
        is_open &= segment_counts[rows] < _MAX_SEGMENTS
        power += np.bincount(rows, np.where(is_open, 0, _integrate_chord(first, last)), row_count)
        rows, first, last = rows[is_open], first[:, is_open], last[:, is_open]
        if not len(rows):
            return np.clip(power, 0, 1)
        middle = trace_curve(rows, *(first[:2] + last[:2]) / 2)
        refined = _integrate_chord(first, middle) + _integrate_chord(middle, last)
        correction = (refined - _integrate_chord(first, last)) / 3  # Simpson's rule
        fractions = (middle[2:] - first[2:]) / (last[2:] - first[2:])
        is_done = (np.abs(fractions - 0.5) < 0.25).all(axis=0)
        is_done &= np.abs(correction) < _SEGMENT_TOLERANCE
        # A long segment with an inflection can have a small correction by chance.
        is_done &= _bound_chord_error(first, last) < 100 * _SEGMENT_TOLERANCE
        power += np.bincount(rows, np.where(is_done, refined + correction, 0), row_count)
        rows, middle = np.tile(rows[~is_done], 2), middle[:, ~is_done]
        first, last = (
            np.hstack([first[:, ~is_done], middle]),
            np.hstack([middle, last[:, ~is_done]]),
        )


def _bound_chord_error(first: Array, last: Array) -> Array:
    """The area of the chord's bounding box, and an allowance for a curve that turns back."""
    sides = np.abs(last[2:] - first[2:])
    margins = np.minimum(first[2:] + last[2:], 2 - first[2:] - last[2:])  # to the unit square
    return sides[0] * sides[1] + (sides**2 * margins[::-1]).sum(axis=0) / 20


def _integrate_chord(first: Array, last: Array) -> Array:
    return (last[2] - first[2]) * (last[3] + first[3]) / 2


def _build_initial_arcs(design: _Design, theta: Array) -> tuple[Array, Array]:
    """Ascending arcs, of shape (arcs, rows), that span the sampling distribution; and the largest
    |position| at which it has mass."""
    claim, sigma = design.claim, design.sigma
    min_height, max_height = design.get_height(-_MAX_Z), design.get_height(_MAX_Z)
    y_scores, h_scores = _SEED_SCORES[:, :, None]
    arcs = design.to_arc(theta + sigma * y_scores, design.get_height(h_scores))
    if claim.is_two_sided_region:
        radius = np.hypot(np.abs(theta) + claim.threshold + _MAX_Z * sigma, max_height)
        last = np.broadcast_to(np.arcsinh(claim.threshold / min_height), theta.shape)
        ends, limit = (
            [-last, 0 * last, last],
            np.log(4 * radius**2 / (min_height * claim.threshold)),
        )
    else:
        radius = np.hypot(np.abs(theta - claim.boundary) + _MAX_Z * sigma, max_height)
        ends = [np.broadcast_to(np.log(min_height), theta.shape), np.log(radius)]
        limit = np.log(2 * radius / min_height)
    return np.sort(np.vstack([np.clip(arcs, ends[0], ends[-1]), *ends]), axis=0), limit
