"""The spec's JSON Schema, and a spec with its defaults filled in."""

from typing import Any

from pydantic.json_schema import models_json_schema

from priorlens.evaluation.pipeline import Evaluation
from priorlens.models import MODELS
from priorlens.spec.document import Document
from priorlens.spec.values import Node

_BOUND_KEYWORDS = {
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
}


def _rename_bounds(schema: Any) -> Any:
    """pydantic emits its own keywords for the bounds of a number that may be given as text."""
    if isinstance(schema, dict):
        return {
            _BOUND_KEYWORDS.get(key, key): _rename_bounds(value) for key, value in schema.items()
        }
    return [_rename_bounds(entry) for entry in schema] if isinstance(schema, list) else schema


def build_json_schema() -> dict[str, Any]:
    specs = {name: MODELS[name].spec for name in MODELS}
    node_types: list[type[Node]] = [Document, *specs.values()]
    schemas = models_json_schema([(node_type, "validation") for node_type in node_types])[1]
    definitions = _rename_bounds(schemas["$defs"])
    for name, spec in specs.items():
        definitions[spec.__name__]["properties"]["model"] = {
            "const": name,
            "description": "The model",
        }
    document = definitions.pop("Document")
    document["properties"]["analyses"]["items"] = {
        "oneOf": [{"$ref": f"#/$defs/{spec.__name__}"} for spec in specs.values()]
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **document,
        "title": "priorlens spec",
        "$defs": definitions,
    }


def dump_spec_with_defaults(evaluation: Evaluation) -> dict[str, Any]:
    analyses = []
    # With `by`, several analyses share one entry of the spec.
    for analysis in {result.spec.name: result for result in evaluation.analyses}.values():
        specified, claim = (
            analysis.spec.model_dump(exclude_none=True, mode="json"),
            analysis.bound.claim,
        )
        if claim is None:
            specified["claim"] = "none"
        elif claim.kind in ("present", "absent"):
            specified["claim"] = {"state": claim.kind, "probability": claim.level}
        else:
            region = {
                key: value
                for key, value in specified.get("claim", {}).items()
                if key != "probability"
            }
            specified["claim"] = (region or {"beyond": int(analysis.bound.ratio_scale)}) | {
                "probability": claim.level
            }
        analyses.append({"name": specified["name"], "model": specified["model"]} | specified)
    document = evaluation.document
    return {
        "title": document.title,
        "authors": document.authors,
        "settings": evaluation.settings.model_dump(),
        "analyses": analyses,
    }
