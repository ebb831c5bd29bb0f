"""Examples that can be checked by hand, each to the digits written."""

from decimal import Decimal

import pytest

from support.analyses import approx, evaluate_row, evaluate_row_detail

NEGATIVE_ASSAY = {"result": "negative", "sensitivity": 0.7, "specificity": 0.8}


def build_effect(mean, sd, estimate, se, **claim):
    return "effect", {"mean": mean, "sd": sd}, {"estimate": estimate, "se": se}, claim


WORKED_EXAMPLES = {
    "informative data": (
        build_effect(0, 0.4, 0.3, 0.3, above=0),
        "posterior_mean 0.192 posterior_sd 0.240 posterior_lower -0.278 posterior_upper 0.662 "
        "data_share 0.640 weight data verdict unsupported conflict_p 0.549",
    ),
    "prior retained": (
        build_effect(0.6, 0.2, 0.1, 0.5, above=0),
        "posterior_mean 0.5310 posterior_sd 0.1857 posterior_lower 0.167 posterior_upper 0.895 "
        "data_lower -0.880 data_upper 1.080 data_share 0.138 prior_probability 0.9987 "
        "data_probability 0.5793 posterior_probability 0.9979 verdict prior-dominated "
        "tipping_weight 0.507 false_claim_rate 0.987",
    ),
    "agreement": (
        build_effect(0.4, 0.15, 0.41, 0.05, above=0),
        "data_share 0.900 verdict concordant",
    ),
    "conflict": (
        build_effect(0, 0.1, 1.0, 0.1, above=0),
        "verdict data-driven conflict_p 1.5e-12 conflict True posterior_mean 0.500",
    ),
    "a null from the prior": (
        build_effect(0, 0.05, 0.3, 0.5, within=0.2),
        "verdict prior-dominated",
    ),
    "edge, negative assay": (
        ("edge", {"probability": 0.8}, NEGATIVE_ASSAY),
        "likelihood_ratio 0.375 posterior_probability 0.600 verdict prior-dominated "
        "log_likelihood_ratio -0.981 tipping_probability 0.727 data_contradict False",
    ),
    "edge, given ratio": (
        ("edge", {"probability": 0.25}, {"likelihood_ratio": 4}),
        "posterior_probability 0.571 verdict data-driven false_claim_rate None",
    ),
    "edge, next to no evidence": (
        ("edge", {"probability": 0.5}, {"likelihood_ratio": 1.01}),
        "verdict weak-evidence",
    ),
    "data not needed": (build_effect(0.59, 0.2, 2.73, 1.4, above=0), "verdict prior-dominated"),
    "both needed": (build_effect(0.3, 0.2, 0.36, 0.2, above=0), "verdict joint"),
    "screening": (
        (
            "screening",
            {"probability": "0.05%"},
            {"result": "positive", "sensitivity": "99%", "specificity": "99%"},
        ),
        "likelihood_ratio 99.0 ppv 0.04719 posterior_probability 0.04719 verdict prior-suppressed",
    ),
    "mice": (
        ("proportion", {"alpha": 2.6, "beta": 9.7}, {"events": 5, "trials": 15}),
        "prior_mean 0.211 prior_sd 0.112 posterior_mean 0.278 posterior_lower 0.130 "
        "posterior_upper 0.457 data_share 0.549 weight shared verdict estimate-only",
    ),
}


@pytest.mark.parametrize(("analysis", "expected"), WORKED_EXAMPLES.values(), ids=WORKED_EXAMPLES)
def test_worked_example_matches_hand_calculation(analysis, expected):
    actual, tokens = evaluate_row(*analysis), expected.split()
    for column, text in zip(tokens[::2], tokens[1::2], strict=True):
        if isinstance(actual[column], float):
            assert Decimal(actual[column]).quantize(Decimal(text)) == Decimal(text), column
        else:
            assert str(actual[column]) == text, column


def test_row_diagnostics_match_hand_calculation():
    terms = evaluate_row_detail(
        *WORKED_EXAMPLES["edge, negative assay"][0]
    ).diagnostics.log_odds_terms
    assert (*terms, sum(terms)) == approx((1.386, -0.981, 0.405), abs=5e-4)
    mice = evaluate_row_detail(*WORKED_EXAMPLES["mice"][0]).diagnostics
    assert mice.posterior_parameters == approx({"alpha": 7.6, "beta": 19.7})
