"""Reads and validates a `draws` analysis."""

from importlib.util import find_spec

import numpy as np

from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.binding.input_files import InputFiles
from priorlens.errors import make_missing_extra_error
from priorlens.models.draws import reader
from priorlens.models.draws.fit_files import FitFiles
from priorlens.models.draws.schema import DrawsPrior, Fitted
from priorlens.models.draws.variables import check_parameter_count
from priorlens.models.shared.claims import build_region_claim
from priorlens.results.rules import Rules


def bind_draws(analysis: Fitted, inputs: InputFiles, rules: Rules) -> BoundAnalysis:
    block = analysis.data
    if not find_spec("arviz_stats"):
        raise make_missing_extra_error(analysis.location, "draws", "the `draws` model")
    if analysis.label is not None:
        raise analysis.location.make_error("draws have no column of labels", "Remove `label`.")
    check_parameter_count(len({name.text for name in block.parameters}), block.location)
    claim = build_region_claim(analysis.claim, rules)
    files = FitFiles.open(block.files, inputs, block.location)
    fit = reader.read_posterior(block, files)
    if not np.ptp(fit.values, axis=(1, 2)).any():
        raise block.location.make_error(
            "this parameter has the same value in every draw",
            "Name one that was sampled.",
            fit.names[0],
        )
    refit = None
    if reference := analysis.reference:
        refit = reader.read_refit(reference, block, inputs, fit.names)
        is_reweighted = (refit.log_weights is None) != (fit.log_weights is None)
        if np.array_equal(refit.values, fit.values) and not is_reweighted:
            raise reference.location.make_error(
                "the reference is the posterior itself", "Give a refit under weak priors."
            )
    prior = reader.read_prior(analysis, files, fit.names)
    # arviz-stats takes a second to import, so invalid input is rejected first.
    from priorlens.models.draws.assessment import build_bound_analysis

    prior_block = analysis.prior or DrawsPrior.model_construct()
    return build_bound_analysis(fit, refit, prior, prior_block, files.files, claim, rules)
