"""Reads the posterior, the prior's draws and the refit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import softmax

from priorlens.binding.input_files import InputFiles
from priorlens.core.distributions.sample import Sample
from priorlens.core.numerics.rows import Array
from priorlens.io.formats.draws.draws_file import LOG_WEIGHT, Elements, Group, Variable
from priorlens.models.draws import variables
from priorlens.models.draws.fit_files import FitFiles, concatenate_elements, select_elements
from priorlens.models.draws.replicates import Replicates, ReplicatesRequest, find_replicates
from priorlens.models.draws.schema import DrawFiles, DrawsData, Fitted

_MAX_PRIOR_TERMS = 30  # above this, a vector's elements are power-scaled together
_MIN_LOG_WEIGHT = -700.0  # relative to the largest; its exponential is still above 0


@dataclass(frozen=True)
class Fit:
    names: list[str]
    values: Array  # (parameters, chains, draws)
    log_weights: Array | None  # (all draws,)
    warmup_count: int
    divergence_count: int | None
    is_irregular: bool  # a file is irregular, or the draws are weighted
    log_prior_terms: Mapping[str, Array] = field(default_factory=dict)  # each (chains, draws)
    terms_name_parameters: bool = False
    log_likelihood: Array | None = None
    replicates: tuple[Replicates, ...] = ()

    def to_sample(self) -> Sample:
        weights = None if self.log_weights is None else softmax(self.log_weights)
        return Sample.from_draws(self.values.reshape(len(self.names), -1), weights)


def _read_fit(
    files: FitFiles, parameters: Sequence[Variable], **others: Sequence[Variable]
) -> tuple[Fit, dict[str, list[Elements]]]:
    """The parameters with their weights and divergences, and the `others` from the same pass."""
    weights = [variable for file in files.files if (variable := file.find_variable(LOG_WEIGHT))]
    divergences = [variables.find_divergences(file) for file in files.files]
    has_divergences = len(set(divergences)) == 1 and parameters[0].group == Group.POSTERIOR
    contents = files.read_variables(
        {
            "parameters": parameters,
            "weights": weights[:1],
            "divergences": [divergences[0]] if has_divergences and divergences[0] else [],
            **others,
        }
    )
    log_weights = divergence_count = None
    for elements in contents["weights"]:
        if not np.isfinite(max_log_weight := elements.values.max()):
            raise files.location.make_error(f"every `{LOG_WEIGHT}` is -Inf", "Check the weights.")
        log_weights = np.maximum(elements.values.ravel() - max_log_weight, _MIN_LOG_WEIGHT)
    for elements in contents["divergences"]:
        divergence_count = int(np.count_nonzero(elements.values))
    warmup_count = sum(file.warmup_count for file in files.files)
    names, values = concatenate_elements(contents["parameters"])
    is_irregular = bool(weights) or any(file.is_irregular for file in files.files)
    return Fit(names, values, log_weights, warmup_count, divergence_count, is_irregular), contents


def _split_prior_terms(
    terms: Sequence[Variable], contents: Sequence[Elements], is_specified: bool
) -> dict[str, Array]:
    """A term for each element. A whole ArviZ group gives one for each variable."""
    if not terms:
        return {}
    elements = concatenate_elements(contents)
    is_whole_group = not is_specified and terms[0].group == Group.LOG_PRIOR
    overlaps = len(elements.names) < sum(term.element_count for term in terms)
    if overlaps or not (is_whole_group or len(elements.names) > _MAX_PRIOR_TERMS):
        return dict(zip(*elements, strict=True))
    return {term.name: part.values.sum(axis=0) for term, part in zip(terms, contents, strict=True)}


def read_posterior(block: DrawsData, files: FitFiles) -> Fit:
    file = files.first
    parameters = variables.find_parameters(file, block.parameters, Group.POSTERIOR)
    terms = variables.find_log_density(file, block.log_prior or (), Group.LOG_PRIOR, parameters)
    likelihood_names = [block.log_likelihood] if block.log_likelihood else []
    likelihood = variables.find_log_density(
        file, likelihood_names, Group.LOG_LIKELIHOOD, parameters
    )
    requests = find_replicates(block.predictive_check, files)
    fit, contents = _read_fit(
        files,
        parameters,
        terms=terms,
        likelihood=likelihood,
        replicates=[request.variable for request in requests],
    )
    shapes = {part.values.shape[1:] for parts in contents.values() for part in parts}
    if len(shapes) > 1:
        raise block.location.make_error(
            "the variables differ in their number of chains or draws",
            "Compute the log densities and the replicates for every draw of the posterior.",
        )
    sums = [part.values.sum(axis=0) for part in contents["likelihood"]]
    replicates = map(ReplicatesRequest.pair_with, requests, contents["replicates"], strict=True)
    return replace(
        fit,
        log_prior_terms=_split_prior_terms(terms, contents["terms"], bool(block.log_prior)),
        terms_name_parameters=bool(terms) and all(term.group == Group.LOG_PRIOR for term in terms),
        log_likelihood=np.sum(sums, axis=0) if sums else None,
        replicates=tuple(filter(None, replicates)),
    )


def _read_aligned(files: FitFiles, block: DrawsData, group: Group, names: list[str]) -> Fit:
    """The same parameters as the posterior's, in its order."""
    fit, _ = _read_fit(files, variables.find_parameters(files.first, block.parameters, group))
    values = select_elements(
        Elements(fit.names, fit.values), names, files.first.name, files.location
    )
    return replace(fit, names=names, values=values)


def read_prior(analysis: Fitted, posterior_files: FitFiles, names: list[str]) -> Fit | None:
    """From `prior.files`, or else from the prior group of the posterior's own ArviZ file."""
    files = posterior_files
    if analysis.prior and analysis.prior.files:
        files = FitFiles.open(analysis.prior.files, files.inputs, analysis.prior.location)
    if all(files.first.find_variable(name.text, Group.PRIOR) for name in analysis.data.parameters):
        return _read_aligned(files, analysis.data, Group.PRIOR, names)
    if files is posterior_files:
        return None
    return _read_aligned(files, analysis.data, Group.POSTERIOR, names)


def read_refit(reference: DrawFiles, block: DrawsData, inputs: InputFiles, names: list[str]) -> Fit:
    files = FitFiles.open(reference.files, inputs, reference.location)
    return _read_aligned(files, block, Group.POSTERIOR, names)
