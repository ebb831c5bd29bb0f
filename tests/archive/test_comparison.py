import io

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from priorlens.archive import stored_tables
from priorlens.archive.comparison import ROWS_ADDED, ROWS_REMOVED, Explanation, compare_tables

SCHEMA = {"analysis": pl.String, "item": pl.String, "shift": pl.Float64}
ROWS = st.lists(
    st.tuples(st.sampled_from(["a", "b", "c", None]), st.sampled_from([1.0, 2.0, None]))
)


def make_table(rows):
    return pl.DataFrame([("A", *row) for row in rows], SCHEMA, orient="row")


def count_rows(differences):
    return {name: difference.row_count for name, difference in differences.items()}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(ROWS, ROWS, ROWS, st.integers(1, 4))
def test_compare_tables_matches_brute_force(prefix, old, new, batch_size):
    expected = dict.fromkeys([ROWS_REMOVED, ROWS_ADDED, "shift"], 0)
    for item in ("a", "b", "c", None):
        before, after = ([value for key, value in rows if key == item] for rows in (old, new))
        expected[ROWS_REMOVED] += max(len(before) - len(after), 0)
        expected[ROWS_ADDED] += max(len(after) - len(before), 0)
        expected["shift"] += sum(x != y for x, y in zip(before, after, strict=False))
    batches = make_table(prefix + old).iter_slices(batch_size)
    comparison = compare_tables(batches, make_table(prefix + new))
    assert count_rows(comparison.unexplained) == {key: n for key, n in expected.items() if n}
    assert comparison.old_row_count == len(prefix + old)


def test_compare_tables_tolerates_one_part_in_a_million():
    old = make_table([("a", 1.0), ("b", 1.0), ("c", float("inf"))])
    new = make_table([("a", 1 + 9e-7), ("b", 1 + 2e-6), ("c", 1e300)])
    examples = compare_tables([old], new).unexplained["shift"].examples
    assert [row["item"] for row in examples] == ["b", "c"]


def test_explanation_covers_only_its_rows_and_columns():
    old, new = (
        make_table([("a", 1.0), ("b", 1.0)]),
        make_table([("a", 2.0), ("b", 2.0), ("c", 1.0)]),
    )
    comparison = compare_tables([old], new, [Explanation("why", ["shift"], pl.col("item") != "b")])
    assert count_rows(comparison.by_reason["why"]) == {"shift": 1}
    assert count_rows(comparison.unexplained) == {"shift": 1, ROWS_ADDED: 1}


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.text('a,"\n', min_size=1), min_size=1), st.integers(1, 20))
def test_csv_blocks_end_between_records(items, block_size):
    content = pl.DataFrame({"item": items}).write_csv(include_header=False).encode()
    blocks = stored_tables.iterate_csv_blocks(io.BytesIO(content), block_size)
    batches = [pl.read_csv(block, has_header=False, infer_schema=False) for block in blocks]
    assert pl.concat(batches).to_series().to_list() == items
