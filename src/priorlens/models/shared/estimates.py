"""An estimate with its standard error, from literal values or a table."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from priorlens import limits
from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.likelihoods.student_t import StudentT
from priorlens.core.numerics.rows import Array
from priorlens.io.adapters import TableAdapter, ToolTest
from priorlens.io.column_names import check_raw_p_available
from priorlens.models.shared import estimate_checks
from priorlens.models.shared.arm_counts import ArmCounts, MeasureKeys, read_arm_estimates
from priorlens.models.shared.estimate_columns import EstimateColumns
from priorlens.models.shared.p_values import read_adjusted_p_values, read_p_fingerprint
from priorlens.models.shared.standard_errors import StandardErrorReader
from priorlens.priors.continuous import IntervalKeys
from priorlens.spec.blocks import spec_field
from priorlens.spec.values import Value, ValueOrColumn

FORMS = (
    ("estimate", "se"),
    ("estimate", "lower", "upper"),
    ("estimate", "p_value"),
    ("treatment", "control"),
)


class EstimateKeys(IntervalKeys, MeasureKeys):
    estimate: Value | None = spec_field("The estimate, with `se`, an interval or `p_value`")
    se: Value | None = spec_field("Its standard error (of the log, on a ratio scale)")
    p_value: Value | None = spec_field("Its raw two-sided p-value")
    df: Value | None = spec_field("Degrees of freedom of its t-test; `inf` if the SE is known")
    treatment: ArmCounts | None = spec_field("One arm's {events, trials}")
    control: ArmCounts | None = spec_field("The other arm's {events, trials}")


@dataclass(frozen=True)
class EstimateReader:
    ratio_scale: bool
    is_scale_specified: bool
    measure: str | None = None  # of the data, if they are two arms' counts

    def read(
        self, block: EstimateKeys, source: SourceTable, as_data: bool = False
    ) -> Reading[Gaussian | StudentT]:
        """Return a t likelihood if the degrees of freedom are known, and otherwise a normal one."""
        reader, values = ColumnReader(source), self._match_form(block, source)
        if "treatment" in values:
            arms = read_arm_estimates(
                block.treatment, block.control, block, source, self.measure, self.ratio_scale
            )
            return reader.build_reading(reader.merge_reading(arms))
        table, adapter = source.table, self._select_adapter(block, values, source, as_data)
        # A tool's scale is known, so its table is a valid prior on either scale.
        scale = EstimateReader(adapter.is_ratio, True) if adapter else self
        estimate = reader.merge_reading(scale.read_location(values["estimate"], source))
        columns = EstimateColumns.from_values(source, values, scale.ratio_scale, block.level)
        if columns and columns.has_roles("p_value") and not scale.is_scale_specified:
            estimate_checks.check_p_values_match_scale(columns)
        test = (
            adapter.detect_test(table) if adapter and adapter.detect_test and table else ToolTest()
        )

        se_reader = StandardErrorReader(
            source, values, estimate, block.df, block.level, columns, adapter, test
        )
        if "se" in values:
            reading = se_reader.read_column(as_data)
        elif "lower" in values:
            reading = se_reader.read_interval(scale.read_location, scale.is_scale_specified)
        else:
            reading = se_reader.read_test()
        se, df = reader.merge_reading(reading)
        if adapter and adapter.find_exclusions and table:
            for reason, mask in adapter.find_exclusions(table).items():
                reader.exclude_rows(mask, reason)
        if not reader.has_errors:
            reader.exclude_or_reject_rows(
                ~((se > 1 / limits.MAX_MAGNITUDE) & (se < limits.MAX_MAGNITUDE)),
                list(values.values())[-1],
                "a standard error that cannot be recovered",
                "Give `se`, or an interval.",
            )
        observation = source.broadcast(estimate)
        replicate_unit = adapter.replicate_unit if adapter else None
        return reader.build_reading(
            Gaussian(observation, se) if df is None else StudentT(observation, se, df),
            adapter_name=adapter.name if adapter else None,
            metadata={"replicate_unit": replicate_unit} if replicate_unit else {},
            fingerprint={"estimate": estimate, "se": se, **read_p_fingerprint(source)},
            adjusted_p_values=(
                read_adjusted_p_values(columns.table, adapter, test)
                if columns and as_data
                else None
            ),
        )

    def _match_form(self, block: EstimateKeys, source: SourceTable) -> dict[str, ValueOrColumn]:
        table, adapter = source.table, source.adapter
        keys = block.get_specified_keys(("se", "lower", "p_value", "treatment"))
        if table and not keys and not adapter and not any(map(table.has_columns, ("se", "lower"))):
            check_raw_p_available(table, block.location)
        return source.match_form(block, FORMS, adapter.keys if adapter else None)

    def _select_adapter(
        self,
        block: EstimateKeys,
        values: Mapping[str, ValueOrColumn],
        source: SourceTable,
        as_data: bool,
    ) -> TableAdapter | None:
        """Return the source's adapter if the estimates are its own, after running its checks."""
        adapter, table = source.adapter, source.table
        if not (adapter and table and "estimate" in adapter.keys):
            return None
        is_own = source.find_column(values["estimate"]) == table.find_column(
            adapter.keys["estimate"]
        )
        if adapter.check and (is_own or "p_value" in values):
            adapter.check(table)
        if not is_own:
            return None
        if adapter.is_ratio != self.ratio_scale and (as_data or not adapter.has_natural_logs):
            kind, fix = ("ratios", "Add") if adapter.is_ratio else ("logs or differences", "Remove")
            raise block.location.make_error(
                f"column {values['estimate'].text} of this {adapter.name} table has {kind}",
                f"{fix} `scale: ratio` beside `model`.",
            )
        if as_data and adapter.check_as_data:
            adapter.check_as_data(table)
        return adapter

    def read_location(self, value: ValueOrColumn, source: SourceTable) -> Reading[Array]:
        """Read a value of the parameter on the working scale, which is the log for a ratio."""
        reader = ColumnReader(source)
        numbers = reader.read_numbers(value)
        if not self.ratio_scale:
            if not self.is_scale_specified:
                estimate_checks.check_name_matches_scale(value, numbers)
            return reader.build_reading(numbers)
        reader.add_error(
            numbers < 0,
            value,
            "a ratio cannot be negative",
            "If these are logs already, use `scale: difference`.",
        )
        reader.exclude_or_reject_rows(
            numbers == 0, value, "a ratio of 0", "Give the two arms' counts instead."
        )
        return reader.build_reading(np.log(numbers))
