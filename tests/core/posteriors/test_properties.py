"""Invariants that hold for every prior and likelihood of an effect."""

from hypothesis import given, settings
from hypothesis import strategies as st

from support.analyses import approx, evaluate_row

locations = st.floats(-5, 5).map(lambda value: round(value, 3))
scales = st.floats(0.02, 5)
priors = st.one_of(
    st.fixed_dictionaries({"mean": locations, "sd": scales}),
    st.fixed_dictionaries({"mean": locations, "sd": scales, "robust": st.floats(0.05, 0.5)}),
    st.fixed_dictionaries({"mean": locations, "scale": scales, "df": st.floats(1, 100)}),
)
estimates = st.fixed_dictionaries(
    {"estimate": locations, "se": scales}, optional={"df": st.floats(1, 1000)}
)
seeded = settings(max_examples=12, derandomize=True, deadline=None, database=None)


@seeded
@given(priors, estimates, locations)
def test_opposite_claims_have_complementary_probabilities(prior, data, threshold):
    above, below = (evaluate_row("effect", prior, data, {k: threshold}) for k in ("above", "below"))
    for view in ("prior", "data", "posterior"):
        assert above[f"{view}_probability"] + below[f"{view}_probability"] == approx(1)


@seeded
@given(priors, estimates, locations)
def test_reflection_preserves_probabilities(prior, data, threshold):
    original = evaluate_row("effect", prior, data, {"above": threshold})
    reflected = evaluate_row(
        "effect",
        prior | {"mean": -prior["mean"]},
        data | {"estimate": -data["estimate"]},
        {"below": -threshold},
    )
    for name in ("posterior_probability", "conflict_p", "false_claim_rate", "posterior_sd"):
        assert reflected[name] == approx(original[name], 1e-5, 1e-5), name
    assert reflected["verdict"] == original["verdict"]


@seeded
@given(priors, estimates)
def test_posterior_probability_at_interval_bound_is_tail_level(prior, data):
    lower = evaluate_row("effect", prior, data)["posterior_lower"]
    actual = evaluate_row("effect", prior, data, {"below": lower})
    assert actual["posterior_probability"] == approx(0.025, 1e-5)


@seeded
@given(locations, scales, estimates, st.floats(0.05, 0.95))
def test_mixture_of_equal_parts_equals_one_part(mean, sd, data, weight):
    part = {"mean": mean, "sd": sd}
    mixture = {"mixture": [part | {"weight": weight}, part | {"weight": 1 - weight}]}
    actual, expected = (evaluate_row("effect", p, data, {"above": 0.1}) for p in (mixture, part))
    for name, value in expected.items():
        if isinstance(value, float) and name != "tipping_mean":
            assert actual[name] == approx(value, 1e-4, 1e-5), name
