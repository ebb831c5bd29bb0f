"""Names and defines the priors of the `sensitivity` table, in plain text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.results.alternative import REFERENCE_PRIOR, STATED_PRIOR, Alternative
from priorlens.results.prior_part import PriorPart

_PART_TEMPLATES = {
    "normal": "Normal(mean {mean:g}, SD {sd:g})",
    "t": "Student t(centre {mean:g}, scale {scale:g}, df {df:g})",
    "beta": "Beta({alpha:g}, {beta:g})",
    "gamma": "Gamma(shape {shape:g}, rate {rate:g})",
    "point": "point mass at no effect",
}
_RATIO_TEMPLATES = _PART_TEMPLATES | {
    "normal": "Log-normal(median {median:g}, log SD {sd:g})",
    "t": "Log-t(median {median:g}, log scale {scale:g}, df {df:g})",
}
# For a study that cannot give its priors as parts.
_DERIVED_TEMPLATES = {
    "weight": "the stated prior with power-prior exponent {value:g}",
    "sceptical": "the stated prior, centred on the threshold",
    "robust": "the stated prior with a vague component of weight {value:g}",
    "odds": "the stated prior odds × {value:.3g}",
    "null_odds": "the stated prior with the odds of no effect × {value:.3g}",
    "scale": "the stated prior with its scale × {value:g}",
}


@dataclass(frozen=True)
class PriorValues:
    """One row's prior, as far as its study gives it."""

    parts: tuple[PriorPart, ...] = ()
    probability: float | None = None  # of presence
    arms: Mapping[str, tuple[PriorPart, ...]] = field(default_factory=dict)


def format_prior_name(alternative: Alternative) -> str:
    """Prefixes keep the names under `alternatives` distinct from all others."""
    kind, value = alternative.kind, alternative.value
    if alternative in (STATED_PRIOR, REFERENCE_PRIOR):
        return kind
    if alternative.is_specified:
        is_reserved = value in (STATED_PRIOR.kind, REFERENCE_PRIOR.kind)
        return f"alternative: {value}" if is_reserved else str(value)
    suffix = "" if value is None else f" {value:.3g}"
    return f"default: {kind.replace('_', ' ')}{suffix}"


def _format_part(part: PriorPart, ratio_scale: bool) -> str:
    parameters = dict(part.parameters)
    if part.kind == "normal" and math.isinf(parameters["sd"]):
        return "flat"
    spread = parameters.get("sd", parameters.get("scale", 0))
    if math.isfinite(spread) and abs(parameters.get("mean", 0)) < 1e-12 * spread:
        parameters["mean"] = 0.0  # rounding error, which would differ between platforms
    if ratio_scale and "mean" in parameters:
        parameters["median"] = math.exp(min(parameters["mean"], 700))
    if template := (_RATIO_TEMPLATES if ratio_scale else _PART_TEMPLATES).get(part.kind):
        return template.format_map({name: value + 0.0 for name, value in parameters.items()})
    summary = (
        "median {median:.4g}, log SD {sd:.4g}" if ratio_scale else "mean {mean:.4g}, SD {sd:.4g}"
    )
    return f"fitted mixture({summary.format_map(parameters)})"


def _format_parts(parts: Sequence[PriorPart], ratio_scale: bool) -> str:
    if len(parts) == 1:
        return _format_part(parts[0], ratio_scale)
    terms = (f"{part.prior_weight:.4g} × {_format_part(part, ratio_scale)}" for part in parts)
    return " + ".join(terms)


def define_prior(alternative: Alternative, values: PriorValues, bound: BoundAnalysis) -> str:
    """From `values`; where there are none, from what `alternative` changes, or from the spec."""
    clauses = [_format_parts(values.parts, bound.ratio_scale)] if values.parts else []
    clauses += [f"{arm} arm: {_format_parts(parts, False)}" for arm, parts in values.arms.items()]
    if clauses:
        return "; ".join(clauses)
    if values.probability is not None:
        return f"probability {values.probability:g}"
    if template := _DERIVED_TEMPLATES.get(alternative.kind):
        return template.format(value=alternative.value)
    if alternative != STATED_PRIOR:
        return format_prior_name(alternative)
    if bound.prior.kind == "posterior":
        return "unknown: the posterior was given"
    return str(bound.prior.specified.get("definition", "the model's own prior"))
