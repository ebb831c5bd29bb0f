"""Evaluates one analysis through the public interface."""

from pathlib import Path

import polars as pl
import pytest

import priorlens

SHARED = Path(__file__).resolve().parents[2].parent / "shared"
needs_shared = pytest.mark.skipif(not (SHARED / "data").is_dir(), reason="no real data here")


def evaluate_analysis(model, prior, data, claim=None, settings=None, **keys):
    analysis = {"name": "Case", "model": model, "prior": prior, "data": data, "claim": claim}
    specified = {key: value for key, value in (analysis | keys).items() if value is not None}
    return priorlens.evaluate(
        {"analyses": [specified]} | ({"settings": settings} if settings else {})
    )


def evaluate_row(*arguments, **keys):
    return evaluate_analysis(*arguments, **keys).table.row(0, named=True)


def evaluate_row_detail(*arguments, **keys):
    return evaluate_analysis(*arguments, **keys).findings.analyses[0].details[0]


def capture_error(*arguments, **keys):
    with pytest.raises(priorlens.InputError) as raised:
        evaluate_analysis(*arguments, **keys)
    assert all(problem.fix for problem in raised.value.problems)
    return str(raised.value)


def make_table_block(unnamed=(), /, **columns):
    """A block that holds these columns, each under the key of its own name unless `unnamed`."""
    frame = pl.DataFrame(columns, strict=False)
    frame.insert_column(0, pl.Series("id", [f"r{index}" for index in range(len(frame))]))
    return {"table": frame, "id": "id"} | {name: name for name in columns if name not in unnamed}


def approx(expected, rel=1e-6, abs=0.0):
    return pytest.approx(expected, rel=rel, abs=abs)


def diff_rows(actual, expected, ignoring=()):
    """The columns in which two rows of results differ by more than rounding."""
    return {
        name: (actual[name], value)
        for name, value in expected.items()
        if name not in ("item", *ignoring)
        and actual[name] != (approx(value, abs=1e-12) if isinstance(value, float) else value)
    }
