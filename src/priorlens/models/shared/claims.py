"""Converts the spec's claim to the core's."""

import math
from dataclasses import replace

from priorlens import limits
from priorlens.core.claim import Claim
from priorlens.results.rules import Rules
from priorlens.spec.claims import RegionClaim, StateClaim


def build_region_claim(
    block: RegionClaim | str | None,
    rules: Rules,
    ratio_scale: bool = False,
    support: tuple[float, float] | None = None,
) -> Claim | None:
    """A parameter with a `support` is positive, and has no default claim."""
    if isinstance(block, str) or (block is None and support):
        return None
    one_sided_level = (1 + rules.interval) / 2
    if block is None:
        return Claim.from_kind("beyond", 0.0, one_sided_level)
    if support and not block.regions:
        raise block.location.make_error("`claim` has no region", "Add `above` or `below`.")
    ((kind, threshold),) = (block.regions or {"beyond": float(ratio_scale)}).items()
    if block.side and (kind != "beyond" or support):
        raise block.location.make_error(
            "`side: prior` needs an effect with a `beyond` claim", "Use `beyond`, or remove `side`."
        )
    for other in block.other_thresholds:
        _convert_threshold(block, kind, other, ratio_scale, support)
    level = block.probability or (rules.interval if kind == "within" else one_sided_level)
    threshold = _convert_threshold(block, kind, threshold, ratio_scale, support)
    if support:
        kind = {"beyond": "above", "within": "below"}.get(kind, kind)
    return replace(Claim.from_kind(kind, threshold, level), side_from_prior=bool(block.side))


def _convert_threshold(
    block: RegionClaim,
    kind: str,
    threshold: float,
    ratio_scale: bool,
    support: tuple[float, float] | None,
) -> float:
    """Validates a threshold, and returns it on the working scale."""
    make_error = block.location.make_error
    if abs(threshold) > limits.MAX_MAGNITUDE:
        raise make_error(
            f"`{kind}` exceeds the limit of {limits.MAX_MAGNITUDE:g}", "Change the unit.", threshold
        )
    if support:
        if not support[0] < threshold < support[1]:
            fix = "Give a threshold > 0" + (
                " and < 1; for a percentage, add the % sign." if support[1] == 1 else "."
            )
            raise make_error("this claim is true or false whatever the data", fix, threshold)
        return threshold
    if ratio_scale and (threshold <= 0 or (kind in ("beyond", "within") and threshold < 1)):
        raise make_error(
            f"`{kind}` is not a valid threshold for a ratio",
            "No effect is a ratio of 1. `within: 1.25` means from 0.8 to 1.25, "
            "and `beyond: 1.25` outside that.",
            threshold,
        )
    converted = math.log(threshold) if ratio_scale else threshold
    if (kind == "within" and converted <= 0) or (kind == "beyond" and converted < 0):
        raise make_error(
            f"`{kind}` takes a distance from no effect", "Give a larger threshold.", threshold
        )
    return converted


def build_state_claim(block: StateClaim | None) -> Claim:
    block = block or StateClaim.model_construct()
    return Claim.from_kind(block.state, 0.0, block.probability)
