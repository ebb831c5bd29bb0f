"""Normal and Student t distributions, from their parameters or an interval."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.core.numerics.rows import Array
from priorlens.priors.continuous import IntervalKeys, MixtureComponent
from priorlens.spec.blocks import spec_field
from priorlens.spec.values import Value, ValueOrColumn

DIFFERENCE_FORMS = (("mean", "sd"), ("mean", "variance"), ("mean", "scale"), ("lower", "upper"))
RATIO_FORMS = (("median", "log_sd"), ("lower", "upper"))
DIFFERENCE_KEYS = ("mean", "sd", "variance", "scale")
RATIO_KEYS = ("median", "log_sd")
MAX_DF = 1000


class NormalKeys(IntervalKeys):
    mean: Value | None = spec_field("Mean, with `sd` or `variance`")
    sd: Value | None = spec_field("Standard deviation")
    variance: Value | None = spec_field("Variance")
    median: Value | None = spec_field("On a ratio scale: the median ratio, with `log_sd`")
    log_sd: Value | None = spec_field("On a ratio scale: the SD of the natural log")
    df: Value | None = spec_field("Degrees of freedom: makes the prior a Student t")
    scale: Value | None = spec_field("A Student t's scale, in place of `sd`")


class NormalComponent(MixtureComponent, NormalKeys):
    pass


class LocationScale(NamedTuple):
    """On the working scale, which is the log for a ratio."""

    location: Array
    scale: Array
    df: Array | None = None  # None for a normal distribution


def check_keys_match_scale(block: NormalKeys, ratio_scale: bool) -> None:
    for key in block.get_specified_keys(DIFFERENCE_KEYS if ratio_scale else RATIO_KEYS):
        raise block.location.make_error(
            f"`{key}` cannot be used on a {'ratio' if ratio_scale else 'difference'} scale",
            "Give `lower` and `upper`, or `median` with `log_sd`."
            if ratio_scale
            else "Add `scale: ratio` beside `model`, or give `mean` with `sd`.",
        )


def read_df(block: NormalKeys, source: SourceTable) -> Reading[Array | None]:
    reader = ColumnReader(source)
    if block.df is None:
        return reader.build_reading(None)
    df = reader.read_numbers(block.df)
    reader.add_error(
        (df < 1) | (df > MAX_DF),
        block.df,
        f"a prior's `df` must be from 1 to {MAX_DF:,}",
        "For a normal prior, leave `df` out.",
    )
    return reader.build_reading(df)


def read_location_scale(
    block: NormalKeys,
    source: SourceTable,
    ratio_scale: bool,
    read_location: Callable[[ValueOrColumn, SourceTable], Reading[Array]],
    default_df: Array | None = None,
) -> Reading[LocationScale]:
    """`read_location` reads a value of the parameter onto the working scale."""
    reader, default_columns = ColumnReader(source), None
    df = default_df if block.df is None else reader.merge_reading(read_df(block, source))
    if source.adapter:
        keys = source.adapter.keys
        default_columns = {"mean": keys.get("estimate", "mean"), "sd": keys.get("se", "sd")}
    forms = RATIO_FORMS if ratio_scale else DIFFERENCE_FORMS
    values = source.match_form(block, forms, default_columns)
    if ("scale" in values and df is None) or ("variance" in values and df is not None):
        raise block.location.make_error(
            "`scale` and `df` go together", "Give both for a Student t, or neither for a normal."
        )
    first, second = values.values()
    location = reader.merge_reading(read_location(first, source))
    method, metadata = None, {}
    if "lower" in values:
        lower, upper = location, reader.merge_reading(read_location(second, source))
        reader.check_interval(first, lower, upper)
        probability = (1 + block.level) / 2
        quantile = ndtri(probability) if df is None else stdtrit(df, probability)
        location, scale = (lower + upper) / 2, (upper - lower) / 2 / quantile
        method, metadata = "interval", {"level": block.level}
    elif "variance" in values:
        scale = np.sqrt(reader.read_positive_numbers(second, "a variance"))
    else:
        scale = reader.read_positive_numbers(second, "an SD" if df is None else "a scale")
    return reader.build_reading(
        LocationScale(location, scale, df),
        method,
        metadata=metadata,
        fingerprint={"estimate": location},
    )
