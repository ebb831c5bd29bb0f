"""Writes spec.md from the JSON Schema, and columns.md from the definitions of the columns."""

from pathlib import Path

from priorlens.evaluation.schema import build_json_schema
from priorlens.results.columns import COLUMNS
from priorlens.results.tables import TABLE_DTYPES
from priorlens.spec.analysis import Analysis, TableAnalysis
from priorlens.spec.blocks import TableBlock

NOTICE = "<!-- Written by docs/generate.py. Change that, or the source, and run it again. -->"
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
ROW_KEYS = tuple(
    key for key in TableAnalysis.model_fields if key not in (*Analysis.model_fields, "data")
)
# Keys that many blocks share are listed once: (heading, keys, a block that has them).
SHARED = (
    ("Analysis keys", tuple(Analysis.model_fields), "Effect"),
    ("Row keys", ROW_KEYS, "Effect"),
    ("Table keys", tuple(TableBlock.model_fields), "EffectData"),
)
SPEC = """\
# The spec

Every key of a spec. `priorlens schema` prints the same as JSON Schema, for editors, and
[specs/](../specs) has examples.

- A *value* is a number, typed as `0.0005`, `5e-4` or `0.05%`. In a block with a `table`, it may
  instead name a column. [Inputs](inputs.md) gives the rules for tables.
- Text stays as typed, even `NO`, `007` and `1-Mar`.
- An unknown key, a key typed twice and a key left blank are errors. YAML anchors and `<<` work.
- Keys in **bold** are required.
"""
RESULTS = """\
# Result columns

`results.csv`, `priorlens evaluate --format csv` and `priorlens.evaluate(...).table` have these
columns, with one row an item, at full precision.

- A value that does not apply is empty.
- Probabilities are those of the claim.
- A *location* is a value of the parameter. On a ratio scale it is a ratio.
- A *flag* is `true` or `false`.
"""
FURTHER_TABLES = """\
## Further tables

Each is written beside `results.csv` where it applies, and is in `priorlens.evaluate(...).tables`
and in the record. `priorlens evaluate --table NAME` prints one. For a large table they hold the
rows that the documents detail.

In `sensitivity`, `prior` is `stated`, `reference`, a name under `alternatives`, or `default: …`
for a generated one. `threshold` is as typed, and `claim` gives its side.
"""
TABLE_ROWS = {
    "sensitivity": "prior and threshold",
    "operating_characteristics": "true value under `design`; see [Trials](trials.md)",
    "power_scaling": "parameter and log prior; see [Fitted models](draws.md)",
    "predictive_check": "statistic of the replicated data",
}


def render_table(header, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def describe_type(schema, referenced):
    """What a key takes, in words. Blocks that it refers to are added to `referenced`."""
    if "$ref" in schema:
        name = schema["$ref"].rsplit("/", 1)[1]
        referenced += [name] * (name not in referenced)
        return f"[{name}](#{name.lower()})"
    if options := schema.get("anyOf") or schema.get("oneOf"):
        words = [
            describe_type(option, referenced) for option in options if option.get("type") != "null"
        ]
        words = ["number"] if words == ["number", "text"] else words
        if len(words) >= 2 and words[-2] == f"list of {words[-1]}":
            words[-2:] = [f"{words[-1]}, or a list"]
    elif choices := schema.get("enum") or ("const" in schema and [schema["const"]]):
        words = [f"`{choice}`" for choice in choices]
    elif schema["type"] == "array":
        words = [f"list of {describe_type(schema['items'], referenced)}"]
    elif schema["type"] == "object":
        words = [f"name: {describe_type(schema['additionalProperties'], referenced)}"]
    elif isinstance(kinds := schema["type"], list):
        words = ["value" if len(kinds) == 2 else "value or block" if "object" in kinds else "text"]
    else:
        words = [{"string": "text", "boolean": "`true` or `false`"}.get(kinds, kinds)]
    bounds = [f"{sign} {schema[key]:g}" for key, sign in BOUNDS.items() if key in schema]
    return ", ".join([" or ".join(words), *bounds])


def render_section(heading, block, keys, referenced, introduction=""):
    rows = []
    for key in keys:
        schema = block["properties"][key]
        default = schema.get("default")
        default = str(default).lower() if isinstance(default, bool) else default
        rows.append(
            (
                f"**`{key}`**" if key in block.get("required", ()) else f"`{key}`",
                "the model's name" if key == "model" else describe_type(schema, referenced),
                "" if default in (None, []) else f"`{default}`",
                schema["description"],
            )
        )
    table = render_table(("key", "takes", "default", "meaning"), rows)
    return f"## {heading}\n\n{introduction}{table}"


def render_spec_page():
    schema, referenced = build_json_schema(), []
    blocks = schema["$defs"]
    sections = [render_section("Top level", schema, schema["properties"], referenced)]
    sections += [
        render_section(heading, blocks[name], keys, referenced) for heading, keys, name in SHARED
    ]
    for name in referenced:  # grows as blocks refer to others
        keys, introduction = dict(blocks[name]["properties"]), ""
        if "model" in keys:
            introduction = f"`model: {keys['model']['const']}`. "
        links = []
        for heading, shared, _ in SHARED:
            if keys.keys() >= set(shared):
                links.append(f"the [{heading.lower()}](#{heading.lower().replace(' ', '-')})")
                keys = {key: None for key in keys if key not in shared}
        if links:
            introduction += f"Takes {', '.join(links)}, and:\n\n"
        sections.append(render_section(name, blocks[name], keys, referenced, introduction))
    return "\n".join([SPEC, *sections])


def render_further_tables():
    rows = [
        (f"`{name}`", TABLE_ROWS[name], ", ".join(f"`{column}`" for column in list(dtypes)[2:]))
        for name, dtypes in TABLE_DTYPES.items()
    ]
    header = ("table", "one row for each", "columns, after `analysis` and `item`")
    return f"{FURTHER_TABLES}\n{render_table(header, rows)}"


def render_pages():
    rows = [(f"`{column.name}`", column.kind, column.meaning) for column in COLUMNS]
    columns = render_table(("column", "kind", "meaning"), rows)
    return {
        "spec.md": f"{NOTICE}\n\n{render_spec_page()}",
        "columns.md": f"{NOTICE}\n\n{RESULTS}\n{columns}\n{render_further_tables()}",
    }


if __name__ == "__main__":
    for name, text in render_pages().items():
        Path(__file__).with_name(name).write_text(text, "utf-8", newline="\n")
