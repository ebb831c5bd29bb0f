"""Two arms' counts, and the measure that compares them."""

import re
from typing import Annotated, Literal

import numpy as np

from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.core.likelihoods.binomial import Binomial
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.numerics.rows import Array
from priorlens.core.two_arms.likelihood import TwoArmBinomial
from priorlens.core.two_arms.measures import MEASURES
from priorlens.errors import SourceLocation
from priorlens.spec.blocks import spec_field
from priorlens.spec.values import Node, Value, Word

DEFAULT_MEASURE = "odds_ratio"
SMALL_CELL = 5
# The first pattern that matches a `unit` decides. Abbreviations are case-sensitive.
_UNIT_PATTERNS = {
    "other": r"(?i:\blog|\bln\b|hazard|rate.ratio|reduction|efficacy|needed.to|percent|%(?!.?C))"
    r"|\b(HR|IRR|ARR|RRR|NNT|NNH)\b",
    "odds_ratio": r"(?i:\bodds|^or$)|\bOR\b",
    "risk_ratio": r"(?i:(risk|prevalence).ratio|relative.risk|^rr$)|\bRR\b",
    "risk_difference": r"(?i:difference|^rd$)|\bRD\b",
}

MeasureName = Annotated[Literal["odds_ratio", "risk_ratio", "risk_difference"], Word]


class ArmCounts(Node):
    events: Value | None = spec_field("Number of events; omitted with `design` before a trial runs")
    trials: Value | None = spec_field("Number of participants")
    non_events: Value | None = spec_field("In place of `trials`: participants without the event")


class MeasureKeys(Node):
    measure: MeasureName | None = spec_field(
        "How two arms' counts are compared. By default the data's measure, or else `odds_ratio`"
    )


def find_unit_measure(unit: str | None) -> str | None:
    """The measure that `unit` names: a key of `MEASURES`, "other", or None if it names none."""
    matches = (name for name, pattern in _UNIT_PATTERNS.items() if re.search(pattern, unit or ""))
    return next(matches, None)


def _read_arm(block: ArmCounts, source: SourceTable) -> Reading[Binomial]:
    reader = ColumnReader(source)
    if block.events and block.trials and not block.non_events:
        events, trials = reader.read_binomial_counts(block.events, block.trials)
    elif block.events and block.non_events and not block.trials:
        events = reader.read_count(block.events)
        trials = events + reader.read_count(block.non_events)
        reader.exclude_or_reject_rows(
            trials == 0, block.non_events, "an arm of size 0", "Give at least one participant."
        )
    else:
        raise block.location.make_error(
            "an arm needs `events`, with either `trials` or `non_events`",
            "Write {events: 12, trials: 50}. For a trial that is not yet run, give `trials` alone "
            "in both arms and add `design`.",
        )
    return reader.build_reading(Binomial(source.broadcast(events), trials))


def _count_small_cells(counts: TwoArmBinomial, is_usable: Array) -> dict[str, int]:
    cells = counts.smallest_cell[is_usable]
    return {"small_cells": int(np.sum(cells < SMALL_CELL)), "zero_cells": int(np.sum(cells == 0))}


def read_arm_counts(
    treatment: object, control: object, measure: str, source: SourceTable, location: SourceLocation
) -> Reading[TwoArmBinomial]:
    if not (isinstance(treatment, ArmCounts) and isinstance(control, ArmCounts)):
        raise location.make_error(
            "counts are needed for both `treatment` and `control`",
            "Give each as {events, trials}.",
        )
    reader = ColumnReader(source)
    arms = (reader.merge_reading(_read_arm(arm, source)) for arm in (treatment, control))
    counts = TwoArmBinomial(next(arms), next(arms), MEASURES[measure])
    approximation = counts.approximate_as_normal()
    return reader.build_reading(
        counts,
        "arms",
        metadata={"measure": measure, **_count_small_cells(counts, reader.exclusions.usable)},
        fingerprint={"estimate": approximation.observation, "se": approximation.se},
    )


def read_arm_estimates(
    treatment: object,
    control: object,
    block: MeasureKeys,
    source: SourceTable,
    data_measure: str | None,
    is_ratio_scale: bool,
) -> Reading[Gaussian]:
    """The normal approximation, for the counts of a prior's or a meta-analysis's studies."""
    measure = block.measure or data_measure or DEFAULT_MEASURE
    if data_measure not in (None, measure):
        raise block.location.make_error(
            f"`measure` is {measure} here, but the data's is {data_measure}", "Use one measure."
        )
    if MEASURES[measure].is_ratio != is_ratio_scale:
        raise block.location.make_error(
            f"these counts give {measure}, which does not suit the analysis's `scale`",
            "Use `scale: ratio` for a ratio, or `measure: risk_difference` for a difference.",
        )
    reader = ColumnReader(source)
    counts = reader.merge_reading(
        read_arm_counts(treatment, control, measure, source, block.location)
    )
    assert isinstance(treatment, ArmCounts) and treatment.events
    events, non_events, control_events, control_non_events = counts.cells
    # Adding ½ would turn unequal arms into an effect: 0/10 against 0/500 into a ratio of 48.
    is_undefined = (events + control_events == 0) & is_ratio_scale
    is_undefined |= (non_events + control_non_events == 0) & (measure == "odds_ratio")
    reader.exclude_or_reject_rows(
        is_undefined,
        treatment.events,
        "a pair of arms with no events or with only events",
        "Their ratio is undefined. Use another study, or `measure: risk_difference`.",
    )
    metadata = _count_small_cells(counts, reader.exclusions.usable)
    return reader.build_reading(counts.approximate_as_normal(), metadata=metadata)
