"""The keys of a `draws` analysis."""

from priorlens.spec.analysis import Analysis
from priorlens.spec.blocks import TableBlock, spec_field
from priorlens.spec.claims import Region
from priorlens.spec.values import Files, Name, Names, Node, Text


class ObservedColumn(TableBlock):
    column: Name = spec_field("The column of observations, in the order of the replicates", ...)


class PredictiveCheckBlock(Node):
    replicates: Name = spec_field("The variable of data replicated from the model", ...)
    observed: ObservedColumn | None = spec_field("The data; by default ArviZ's observed_data")


class DrawFiles(Node):
    files: Files = spec_field(
        "CmdStan CSV, ArviZ netCDF or plain tables of draws", ..., min_length=1
    )


class DrawsData(DrawFiles):
    parameters: Names = spec_field(
        "The parameters to audit; a vector's name gives all its elements", ..., min_length=1
    )
    log_prior: Names | None = spec_field(
        "The log prior density, or terms that sum to it; by default lprior or log_prior",
        min_length=1,
    )
    log_likelihood: Name | None = spec_field(
        "The log likelihood; by default log_lik or log_likelihood"
    )
    predictive_check: PredictiveCheckBlock | None = spec_field(
        "A posterior predictive check; found by default in an ArviZ file"
    )


class DrawsPrior(Node):
    files: Files | None = spec_field("Draws from the prior")
    definition: Text | None = spec_field("The model's priors, in your words, for the documents")
    source: Text | None = spec_field("Where the prior came from, in your words")
    rationale: Text | None = spec_field("Why it applies here, in your words")


class Fitted(Analysis):
    data: DrawsData = spec_field("The posterior draws", ...)
    prior: DrawsPrior | None = spec_field("The prior, if it was sampled")
    reference: DrawFiles | None = spec_field("A refit under weak priors, as the data view")
    claim: Region | None = spec_field("By default: beyond 0")
