import numpy as np
import polars as pl
import pytest

from support.analyses import make_table_block
from support.documents import SPECS, extract_text, render_body


def render_text(spec, document="audit"):
    return extract_text(render_body(spec, document))


def make_spec(prior, data, **keys):
    return {"analyses": [{"name": "Case", "model": "effect", "prior": prior, "data": data} | keys]}


@pytest.mark.parametrize(
    ("example", "document", "fragments"),
    [
        (
            "measurements",
            "audit",
            [
                "drug against vehicle, in 5 pairs matched by litter",
                "leaves out 1 missing value and 1 value with no partner",
                "drug (mean 337.4, SD 78.1, n = 5)",
                "lines join pairs",
            ],
        ),
        ("measurements", "methods", ["paired differences", "4 degrees", "1 missing value"]),
        ("matrix", "methods", ["moderated t", "of freedom to the 3 of the design"]),
        ("adaptive", "methods", ["empirical Bayes", "no outside information", "Stephens"]),
        ("winners-curse", "audit", ["winner’s curse", "not independent of these data"]),
        (
            "shrinkage",
            "audit",
            [
                "Normal(mean 0, SD 0.5)",
                "Shrinkage created no result among the",
                "MA plots",
            ],
        ),
    ],
)
def test_example_states_its_design(example, document, fragments):
    text = render_text(SPECS / f"{example}.yaml", document)
    assert [fragment for fragment in fragments if fragment not in text] == []
    assert "is taken as known" not in text


def test_first_page_says_how_the_priors_miss():
    rng = np.random.default_rng(0)
    means = rng.normal(0, 1, 3000)
    data = make_table_block(estimate=rng.normal(means / 2, np.hypot(0.6, 0.1))) | {"se": 0.1}
    text = render_text(make_spec(make_table_block(mean=means) | {"sd": 0.2}, data))
    first_page = text[: text.index("What to change")]
    assert "too far from 0, by a factor of 2.0" in first_page
    assert "too narrow, by a factor of 3.0" in first_page


def test_noise_under_a_wide_prior_retains_no_claim():
    data = make_table_block(estimate=np.random.default_rng(0).normal(0, 0.3, 500)) | {"se": 0.3}
    text = render_text(make_spec({"mean": 0, "sd": 1}, data))
    assert "Under a prior fitted to these data, none of the" in text
    assert "fit the data poorly" not in text


def test_misspelt_group_label_is_named_on_the_first_page():
    arms = ["drug"] * 3 + ["vehicle"] * 3 + ["<b>vehicel", "sham", "sham"]
    table = pl.DataFrame({"arm": arms, "volume": [5.0, 6, 7, 1, 2, 4, 3, 9, 9]})
    keys = {"value": "volume", "group": "arm", "treatment": "drug", "control": "vehicle"}
    text = render_text(make_spec({"mean": 0, "sd": 5}, {"table": table} | keys))
    assert "leaves out 1 row labelled <b>vehicel." in text[: text.index("What to change")]
    assert "the 3 rows labelled <b>vehicel or sham" in text
    assert "read from" not in text


def test_replication_counts_concordant_directions():
    data = make_table_block(estimate=[2.9, -3.1, -0.2, 0.4], se=[1, 1, 1, 1])
    prior = make_table_block(mean=[1, -1, 1, 2], sd=[1, 1, 1, 1])
    analysis = {"name": "A", "model": "effect", "data": data, "prior": prior}
    text = extract_text(render_body({"analyses": [analysis | {"claim": {"side": "prior"}}]}))
    assert "has the predicted direction for 3 of the 4" in text
