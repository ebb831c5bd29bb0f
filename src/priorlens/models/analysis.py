"""Binds one entry of the spec: through its model, once for each group under `by`."""

import math
from dataclasses import replace

from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.binding.groups import split_inputs
from priorlens.binding.input_files import InputFiles
from priorlens.errors import format_names
from priorlens.models import MODELS
from priorlens.results.analyses import AnalysisGroup
from priorlens.results.rules import Rules
from priorlens.spec.analysis import Analysis, TableAnalysis
from priorlens.spec.claims import RegionClaim


def bind_analysis(spec: Analysis, inputs: InputFiles, rules: Rules) -> list[BoundAnalysis]:
    if not isinstance(spec, TableAnalysis) or spec.by is None:
        return [_bind_model(spec, inputs, rules)]
    groups = [_bind_model(spec, view, rules) for view in split_inputs(spec.by, spec.data, inputs)]
    _check_priors_match(spec, groups)
    return groups


def _bind_model(spec: Analysis, inputs: InputFiles, rules: Rules) -> BoundAnalysis:
    if spec.get_specified_keys(("design", "arm_priors")):
        from priorlens.models.shared.design import bind_with_design

        bound = bind_with_design(spec, lambda spec: MODELS[spec.model].bind(spec, inputs, rules))
    else:
        bound = MODELS[spec.model].bind(spec, inputs, rules)
    if inputs.group:
        bound = replace(bound, group=AnalysisGroup(spec.name, *inputs.group))
    if isinstance(claim := getattr(spec, "claim", None), RegionClaim):
        thresholds = claim.other_thresholds
        bound = replace(
            bound,
            other_thresholds=tuple(map(math.log, thresholds) if bound.ratio_scale else thresholds),
        )
    return bound


def _check_priors_match(spec: Analysis, groups: list[BoundAnalysis]) -> None:
    """A prior may match no row of one group, but must match a row of some group."""
    priors = [group.prior for group in groups]
    if priors[0].kind == "rows":
        names = [
            name for name in priors[0].unmatched if all(name in prior.unmatched for prior in priors)
        ]
        if names:
            raise spec.location.make_error(
                f"no row has the id or label of these `prior.rows`: {format_names(names)}",
                "Correct the names, or remove them.",
            )
    elif priors[0].provenance.file and not any(prior.matched for prior in priors):
        raise spec.location.make_error(
            f"no id of {priors[0].provenance.file} matches the data in any group of `by`",
            "Use the same kind of id and the same group names in both tables.",
        )
