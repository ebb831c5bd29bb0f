"""Selects the subgraph to draw, and finds the hubs whose edges depend on the prior."""

import polars as pl

from priorlens.results.analyses import Hub, Network
from priorlens.results.rules import PRIOR_DEPENDENT_VERDICTS, SUPPORTED_VERDICTS, Verdict

_MAX_NODES = 36
_MAX_EDGES = 80
_MAX_HUBS = 10
_MIN_HUB_EDGES = 3
_HUBS_PER_ROUND = 12


def summarize_network(pairs: pl.DataFrame, table: pl.DataFrame, directed: bool) -> Network | None:
    """`table` is the results, with the flag `data_fail`: the data do not suffice, even singly."""
    if table["claim"].first() != "present":
        return None
    edges = _list_edges(pairs, table, directed)
    if not edges.height:
        return None
    verdict = pl.col("verdict")
    degrees = (
        edges.unpivot(["source", "target"], index=["verdict", "data_fail"], value_name="node")
        .group_by("node")
        .agg(
            supported=verdict.is_in(SUPPORTED_VERDICTS).sum(),
            prior_dependent=(verdict.is_in(PRIOR_DEPENDENT_VERDICTS) & pl.col("data_fail")).sum(),
        )
        .sort("prior_dependent", "supported", "node", descending=[True, True, False])
    )
    hubs = degrees.filter(
        pl.col("supported") >= _MIN_HUB_EDGES, 2 * pl.col("prior_dependent") > pl.col("supported")
    ).head(_MAX_HUBS)
    nodes, subgraph, rows = _select_subgraph(edges, degrees["node"])
    return Network(
        nodes, subgraph, edges.height, tuple(Hub(*row) for row in hubs.iter_rows()), rows
    )


def _list_edges(pairs: pl.DataFrame, table: pl.DataFrame, directed: bool) -> pl.DataFrame:
    """The distinct selected edges that the posterior or the data support, without self-loops."""
    ends = ["source", "target"]
    edges = (
        pairs.rename(dict(zip(pairs.columns, ends, strict=True)))
        .with_columns(
            *table.select("verdict", "data_fail", "log_likelihood_ratio"),
            table["selected"].fill_null(True),
        )
        .with_row_index("row")
        .drop_nulls()
        .filter(
            pl.col("verdict").is_in([*SUPPORTED_VERDICTS, Verdict.PRIOR_SUPPRESSED]),
            pl.col("source") != pl.col("target"),
            pl.col("selected"),
        )
    )
    if not directed:
        edges = edges.with_columns(source=pl.min_horizontal(ends), target=pl.max_horizontal(ends))
    return edges.unique(ends, keep="first", maintain_order=True)


def _select_subgraph(
    edges: pl.DataFrame, ranked_nodes: pl.Series
) -> tuple[tuple[str, ...], tuple[tuple[int, int], ...], tuple[int, ...]]:
    """Takes edges round robin from the top-ranked nodes, each node's strongest evidence first."""
    ranks = {node: rank for rank, node in enumerate(ranked_nodes)}
    hub_rank = pl.min_horizontal(pl.col("source", "target").replace_strict(ranks))
    round_index = pl.int_range(pl.len()).over("hub", "verdict")
    candidates = (
        edges.with_columns(hub=hub_rank)
        .sort(-pl.col("log_likelihood_ratio").abs(), "source", "target")
        .sort(pl.col("hub") // _HUBS_PER_ROUND, round_index, "hub", "source", "target")
        .head(50 * _MAX_EDGES)
    )
    node_indices: dict[str, int] = {}
    subgraph: list[tuple[int, int]] = []
    rows = []
    for source, target, row in candidates.select("source", "target", "row").iter_rows():
        if len(subgraph) < _MAX_EDGES and len(node_indices.keys() | {source, target}) <= _MAX_NODES:
            source_index = node_indices.setdefault(source, len(node_indices))
            target_index = node_indices.setdefault(target, len(node_indices))
            subgraph.append((source_index, target_index))
            rows.append(row)
    return tuple(node_indices), tuple(subgraph), tuple(rows)
