"""An experiment that has a size but no result yet.

It is bound with a placeholder result, on which no operating characteristic depends, and its row
is then excluded.
"""

from priorlens.models.shared.arm_counts import ArmCounts
from priorlens.spec.analysis import Analysis, TableAnalysis
from priorlens.spec.values import Node, ValueOrColumn

PLANNED_REASON = "there are no data yet"


def _fill_value[N: Node](block: N, key: str, text: str) -> N:
    return block.model_copy(update={key: ValueOrColumn(text, block.location)})


def fill_planned_data(spec: Analysis) -> Analysis | None:
    """The spec with a placeholder result, or None unless it has `design` and lacks a result."""
    if not isinstance(spec, TableAnalysis) or not spec.get_specified_keys(["design"]):
        return None
    data = spec.data
    arms = {key: getattr(data, key, None) for key in ("treatment", "control")}
    keys = set(data.get_specified_keys(type(data).model_fields))
    if data.table is not None:
        return None
    if all(isinstance(arm, ArmCounts) and arm.trials and not arm.events for arm in arms.values()):
        filled = {key: _fill_value(arm, "events", "0") for key, arm in arms.items() if arm}
        data = data.model_copy(update=filled)
    elif keys & {"trials", "exposure"} and "events" not in keys:
        data = _fill_value(data, "events", "0")
    elif "se" in keys and "estimate" not in keys:
        data = _fill_value(
            data, "estimate", "1" if getattr(spec, "scale", None) == "ratio" else "0"
        )
    else:
        return None
    return spec.model_copy(update={"data": data})
