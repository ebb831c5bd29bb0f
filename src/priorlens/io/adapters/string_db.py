"""STRING. The web export and the API give scores as fractions, the links files in thousandths."""

from priorlens.io.adapters.adapter import TableAdapter


def _make_adapter(name: str, ids: tuple[str, str], score: str, divisor: float = 1) -> TableAdapter:
    return TableAdapter(name, (*ids, score), {"probability": score}, ids, score_divisor=divisor)


WEB_EXPORT = _make_adapter("STRING", ("node1", "node2"), "combined_score")
LINKS = _make_adapter("STRING links", ("protein1", "protein2"), "combined_score", 1000)
API = _make_adapter("STRING", ("preferredName_A", "preferredName_B"), "score")
