"""Reads an effect's prior, or the posterior that another tool computed."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from priorlens import limits
from priorlens.binding.allele_alignment import read_allele_signs
from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.input_files import InputFiles
from priorlens.binding.prior_binding import PriorDefinition, PriorFactory
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.prior import Prior
from priorlens.core.hierarchy import fit_effect_hierarchy
from priorlens.core.likelihoods.estimate import EstimateLikelihood
from priorlens.core.likelihoods.student_t import StudentT
from priorlens.core.numerics.rows import Array, Selection, select_rows
from priorlens.models.effect.empirical_bayes.adaptive import UnfittedPrior
from priorlens.models.effect.schema import EffectPosterior, EffectPrior
from priorlens.models.shared import gene_sets
from priorlens.models.shared.estimate_df import infer_interval_df
from priorlens.models.shared.estimates import EstimateKeys, EstimateReader
from priorlens.models.shared.p_values import read_p_fingerprint
from priorlens.priors import continuous, normal
from priorlens.priors.hierarchical import read_hierarchical_prior
from priorlens.priors.normal import LocationScale, NormalKeys
from priorlens.results.rules import PriorSource
from priorlens.results.trials import MIN_STUDIES_FOR_FLAT_PRIOR

_ESTIMATE_KEYS = ("estimate", "se", "p_value", "treatment", "control", "gene_sets")
_MOMENT_KEYS = (*normal.DIFFERENCE_KEYS, *normal.RATIO_KEYS)
_PARAMETER_KEYS = (*_MOMENT_KEYS, "lower", "upper", "df", *_ESTIMATE_KEYS)
_NON_ADAPTIVE_KEYS = (
    *("mixture", "pooled", "history", "weight", "robust"),
    *("between_sd", "between_sd_scale", "null_probability"),
)


@dataclass(frozen=True)
class EffectPriorReader:
    estimates: EstimateReader
    inputs: InputFiles

    def read_prior(
        self, block: EffectPrior, source: SourceTable
    ) -> Reading[PriorDefinition[EstimateLikelihood, Prior]]:
        continuous.check_single_definition(block, _PARAMETER_KEYS)
        for nested in (block, block.history):
            if nested and nested.measure and not nested.treatment:
                raise nested.location.make_error(
                    "`measure` needs two arms' counts in the same block", "Remove `measure`."
                )
        if block.adaptive:
            return self._read_adaptive(block, source)
        reader, between_sd, unit_sd = ColumnReader(source), None, None
        if block.between_sd is not None:
            between_sd = reader.read_non_negative_numbers(block.between_sd, "an SD")
        if block.unit_sd is not None:
            unit_sd = reader.read_positive_numbers(block.unit_sd, "an SD")
        informative = self._read_informative(block, source, between_sd)
        if informative.source is source:
            reader.merge_reading(informative)
            informative = reader.build_reading(informative.value)
        else:  # gene sets: the rows are no longer the table's
            reader.build_reading(None).raise_if_invalid()
        definition = informative.value

        def build(rows: Selection, likelihood: EstimateLikelihood) -> Prior:
            return replace(definition.build(rows, likelihood), unit_sd=select_rows(unit_sd, rows))

        keys = block.get_specified_keys(("between_sd", "unit_sd", "between_sd_scale", "df"))
        modifiers = {key: getattr(block, key).to_plain() for key in keys}
        adjusted = continuous.adjust_prior(
            informative.with_value(replace(definition, build=build, modifiers=modifiers)),
            block.weight,
            block.robust,
            self._read_component,
        )
        return continuous.add_point_mass(adjusted, block.null_probability)

    def read_posterior(
        self, block: EffectPosterior, source: SourceTable
    ) -> Reading[PriorDefinition[EstimateLikelihood, Normal]]:
        if block.df is not None:
            raise block.location.make_error("`posterior` is taken as normal", "Remove `df`.")
        reading = replace(self._read_parameters(block, source), method="posterior")
        posterior = Normal(reading.value.location, reading.value.scale)
        return reading.with_value(
            PriorDefinition(lambda rows, _: posterior.take(rows), "posterior")
        )

    def _read_adaptive(
        self, block: EffectPrior, source: SourceTable
    ) -> Reading[PriorDefinition[EstimateLikelihood, Prior]]:
        """The prior before it is fitted: another study's estimates, or else flat."""
        for key in block.get_specified_keys(_NON_ADAPTIVE_KEYS):
            raise block.location.make_error(
                f"`{key}` cannot be combined with `adaptive`, which fits the prior to the data",
                f"Remove `{key}` or `adaptive`.",
            )
        if block.table is not None or block.get_specified_keys(_PARAMETER_KEYS):
            reading = self._read_component(block, source)
            if not reading.columns:
                raise block.location.make_error(
                    "`adaptive` is centred on 0, or on another study's value for each row",
                    "Remove the typed parameters, or name columns.",
                )
        else:
            flat = Prior.from_family(Normal(np.zeros(1), np.full(1, np.inf)))
            reading = ColumnReader(source).build_reading(lambda rows, likelihood: flat)

        def build(rows: Selection, likelihood: EstimateLikelihood) -> Prior:
            return UnfittedPrior(**vars(reading.value(rows, likelihood)), location=block.location)

        return reading.with_value(PriorDefinition(build, "adaptive", PriorSource.FITTED))

    def _read_informative(
        self, block: EffectPrior, source: SourceTable, between_sd: Array | None
    ) -> Reading[PriorDefinition[EstimateLikelihood, Prior]]:
        if block.pooled or block.history:
            return self._read_hierarchical(block, source, between_sd)
        if block.between_sd_scale is not None:
            raise block.location.make_error(
                "`between_sd_scale` needs `pooled` or `history`", "Remove it, or use `between_sd`."
            )
        read_component = partial(self._read_component, between_sd=between_sd)
        if block.mixture is None:
            return continuous.define_prior(read_component(block, source))
        return continuous.define_prior(
            continuous.read_mixture(block.mixture, block.location, source, read_component)
        )

    def _read_hierarchical(
        self, block: EffectPrior, source: SourceTable, between_sd: Array | None
    ) -> Reading[PriorDefinition[EstimateLikelihood, Prior]]:
        reading = read_hierarchical_prior(
            block,
            block.history,
            source,
            self.inputs,
            self.estimates.read,
            partial(_fit_hierarchical_prior, block),
        )
        definition = reading.value
        if between_sd is None:
            return reading

        def build(rows: Selection, likelihood: EstimateLikelihood) -> Prior:
            prior = definition.build(rows, likelihood)
            nodes = prior.mixture.components
            assert isinstance(nodes, Normal)
            sd = np.hypot(nodes.sd, select_rows(between_sd, rows))
            return prior.with_components(replace(nodes, sd=sd))

        return reading.with_value(replace(definition, build=build))

    def _read_component(
        self, block: NormalKeys, source: SourceTable, between_sd: Array | None = None
    ) -> Reading[PriorFactory[EstimateLikelihood, Prior]]:
        reading = self._read_parameters(block, source)

        def build(rows: Selection, likelihood: EstimateLikelihood) -> Prior:
            mean, scale, df = (select_rows(values, rows) for values in reading.value)
            if between_sd is not None:
                scale = np.hypot(scale, select_rows(between_sd, rows))
            if df is None:
                return Prior.from_family(Normal(mean, scale))
            return Prior.from_student_t(mean, scale, df)

        return reading.with_value(build)

    def _read_parameters(self, block: NormalKeys, source: SourceTable) -> Reading[LocationScale]:
        """The location refers to the data's effect allele, where both tables have alleles."""
        reading = self._read_unaligned_parameters(block, source)
        signs = read_allele_signs(source.joined_data, source) if source.joined_data else None
        if signs is None or reading.source is not source:
            return reading
        reader = ColumnReader(source)
        location = reader.merge_reading(reading).location * reader.merge_reading(signs)
        return reader.build_reading(
            reading.value._replace(location=location), fingerprint={"estimate": location}
        )

    def _read_unaligned_parameters(
        self, block: NormalKeys, source: SourceTable
    ) -> Reading[LocationScale]:
        normal.check_keys_match_scale(block, self.estimates.ratio_scale)
        has_moments = block.get_specified_keys(_MOMENT_KEYS)
        has_estimates = block.get_specified_keys(_ESTIMATE_KEYS)
        if has_moments and has_estimates:
            raise block.location.make_error(
                f"this prior is stated in two ways: {has_moments[0]}, {has_estimates[0]}",
                "Give `mean` with `sd`, or `estimate` with `se`.",
            )
        has_own_table = bool(block.get_specified_keys(["table"]))
        has_parameters = has_moments or block.lower or block.upper
        if has_estimates or (has_own_table and source.adapter and not has_parameters):
            assert isinstance(block, EstimateKeys)
            return self._read_estimates(block, source)
        ratio_scale = self.estimates.ratio_scale
        df = infer_interval_df(block, source, ratio_scale)
        reading = normal.read_location_scale(
            block, source, ratio_scale, self.estimates.read_location, df
        )
        if df is not None:
            metadata = {"df": float(np.median(df)), "df_origin": "inferred"}
            reading = replace(reading, metadata={**reading.metadata, **metadata})
        if not has_own_table:
            return reading
        return replace(reading, fingerprint={**reading.fingerprint, **read_p_fingerprint(source)})

    def _read_estimates(self, block: EstimateKeys, source: SourceTable) -> Reading[LocationScale]:
        """Another study's estimates and standard errors, as a distribution for each row."""
        assert isinstance(block, NormalKeys)
        reader = ColumnReader(source)
        df = reader.merge_reading(normal.read_df(block, source))
        reading = reader.build_reading(reader.merge_reading(self.estimates.read(block, source)))
        if isinstance(block, gene_sets.GeneSetKeys):
            reading = gene_sets.aggregate_gene_sets(block, reading, self.inputs)[0]
        estimates = reading.value
        if isinstance(estimates, StudentT):
            df = estimates.df
        return reading.with_value(LocationScale(estimates.observation, estimates.se, df))


def _fit_hierarchical_prior(
    block: EffectPrior, data: EstimateLikelihood, history: EstimateLikelihood | None
) -> Prior:
    study_count = len(history.observation) if history else len(data.observation) - 1
    if study_count < 1:
        raise block.location.make_error(
            "`pooled` needs other rows to learn from", "Give the data as a table, or use `history`."
        )
    scale = None
    if (value := block.between_sd_scale) is not None:
        scale = value.number or 0.0
        if not 1 / limits.MAX_MAGNITUDE <= scale <= limits.MAX_MAGNITUDE:
            raise value.location.make_error(
                "`between_sd_scale` must be a number > 0", "Give one number.", value.text
            )
    elif study_count < MIN_STUDIES_FOR_FLAT_PRIOR:
        raise block.location.make_error(
            f"{study_count} other studies are too few to show how much studies differ",
            "Add `between_sd_scale`: the largest between-study SD that you find plausible, halved.",
        )
    return fit_effect_hierarchy(data, history, scale)
