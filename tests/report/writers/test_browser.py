"""The HTML documents, used as a reader would in Chromium and Firefox."""

import re
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from scipy.special import ndtri

import priorlens
from priorlens.report.context.report import ReportView
from priorlens.report.environment import get_environment
from priorlens.report.filters.text_filters import convert_to_text
from support.browsers import launch_chromium, launch_firefox, wait_until
from support.documents import WORKED_EXAMPLES, run_cli, write_spec

GENE_COUNT = 400
PAGE_SIZE = 12
NAMES = "tr.row th button"
STATUS = "#rows [role=status]"
SEARCH = "#rows [name=query]"
FILTER = "#rows [name=filter]"
DETAILS = ".row-details"


def simulate_genes(count):
    estimates, means = np.random.default_rng(0).normal(0, 0.7, (2, count))
    ids = [f"ENSG{number:011d}" for number in range(count)]
    symbols = [f"AFAP{number}" for number in range(count - 2)] + ["=1+1", "FAP"]
    genes = pl.DataFrame({"id": ids, "estimate": estimates, "symbol": symbols})
    priors = pl.DataFrame({"id": ids, "mean": means, "sd": 0.3})[1:]
    return {
        "name": "Genes",
        "model": "effect",
        "data": {"table": genes, "estimate": "estimate", "se": 0.3, "label": "symbol"},
        "prior": {"table": priors, "mean": "mean", "sd": "sd", "if_missing": {"mean": 0, "sd": 1}},
        "claim": {"above": 0},
    }


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    """Three tables: genes, edges, and ratios of which some are selected."""
    rng = np.random.default_rng(1)
    pairs = {"a": ["AKT1", "AKT1", "HLA-A", "AKT2"], "b": ["AKT2", "TP53", "B2M", "AKT10"]}
    edges = pl.DataFrame(pairs | {"ratio": [30.0, 0.2, 4.0, 1e-7]})
    ratios = pl.DataFrame({"id": list("abcdefghijkl"), "ratio": np.exp(rng.normal(0, 2, 12))})
    widths = np.geomspace(1.05, 40, 12)
    ratios = ratios.with_columns(lower=pl.col("ratio") / widths, upper=pl.col("ratio") * widths)
    analyses = [
        simulate_genes(GENE_COUNT),
        {
            "name": "Edges",
            "model": "edge",
            "data": {"table": edges, "id": ["a", "b"], "likelihood_ratio": "ratio"},
            "prior": {"probability": 0.3},
        },
        {
            "name": "Ratios",
            "model": "effect",
            "scale": "ratio",
            "data": {"table": ratios, "estimate": "ratio", "lower": "lower", "upper": "upper"},
            "prior": {"median": 1, "log_sd": 1},
            "claim": {"above": 1},
            "select": {"ratio": {"above": 1}},
        },
    ]
    result, directory = priorlens.evaluate({"analyses": analyses}), tmp_path_factory.mktemp("audit")
    result.report(directory, format="html")
    report = ReportView(result.findings, get_environment(None))
    url, genes = (directory / "audit.html").as_uri(), report.analyses[0].reported_rows
    return SimpleNamespace(url=url, directory=directory, report=report, genes=genes)


@pytest.fixture(scope="module")
def worked_examples(tmp_path_factory):
    directory = tmp_path_factory.mktemp("worked-examples")
    priorlens.evaluate(WORKED_EXAMPLES).report(directory, format="html")
    return directory


@pytest.fixture(scope="module")
def download_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(
    scope="module", params=[launch_chromium, launch_firefox], ids=["chromium", "firefox"]
)
def browser(request, download_directory):
    with request.param(download_directory) as browser:
        yield browser
        assert not browser.errors


def open_explorer(browser, url, width=1280):
    browser.open(url, width)
    browser.wait_for_text(STATUS, "Rows")


def search(browser, query):
    browser.click(SEARCH)
    browser.press("Control+a")
    browser.type(query)


def wait_for_names(browser, expected):
    wait_until(lambda: browser.get_texts(NAMES), lambda names: names == list(expected))


def get_value(browser, selector):
    return browser.evaluate(f"document.querySelector({selector!r}).value")


def read_clipboard(browser):
    browser.evaluate("document.body.append(document.createElement('textarea'))")
    browser.click("textarea")
    browser.press("Control+v")
    return wait_until(lambda: get_value(browser, "textarea"))


def test_search_box_is_on_first_screen_and_opens_row(browser, audit):
    open_explorer(browser, audit.url)
    assert browser.evaluate_all(".search-box", "element.getBoundingClientRect().bottom")[0] < 400
    browser.click(".search-box input")
    browser.type("ensg00000000000")
    browser.press("Enter")
    text = browser.wait_for_text(DETAILS, "takes the fallback prior")
    # The estimate is 0.088 with SE 0.3. Under Normal(0, 1), the posterior is 0.081 with SD 0.287.
    assert "0.09 (−0.50 to 0.68) without the prior and 0.08 (−0.48 to 0.64) with it" in text
    assert "Not supported." in text
    assert f"adjusted p-value is {audit.genes['data_q'][0]:.2f}" in text
    assert len(browser.get_texts(f"{DETAILS}:has(svg .prior ~ .data ~ .posterior)")) == 1
    top = browser.evaluate_all(DETAILS, "element.getBoundingClientRect().top")[0]
    assert 0 < top < 800


def test_search_puts_exact_match_first(browser, audit):
    open_explorer(browser, audit.url)
    search(browser, "fap")
    browser.wait_for_text(STATUS, f"of {GENE_COUNT - 1}")
    assert browser.get_texts(NAMES)[0] == "FAP"
    search(browser, "afap399x, =1+1, AFAP77")
    wait_until(lambda: set(browser.get_texts(NAMES)) == {"=1+1", "AFAP77"})


def test_search_finds_edge_in_either_order(browser, audit):
    open_explorer(browser, f"{audit.url}#rows-2")
    for query, expected in (
        ("AKT2 - AKT1", ["AKT1 - AKT2", "AKT2 - AKT10"]),
        ("b2m hla-a", ["HLA-A - B2M"]),
        ("TP53–AKT1", ["AKT1 - TP53"]),
    ):
        search(browser, query)
        wait_for_names(browser, expected)


def test_search_hints_at_match_hidden_by_filter(browser, audit):
    assert audit.genes["outcome"][-1] != "both"
    open_explorer(browser, f"{audit.url}#rows-1?outcome=both")
    search(browser, "FAP")
    browser.wait_for_text(".hint", "FAP matches the search, but the filter hides it")
    browser.click("[name=clearFilter]")
    browser.wait_for_text(NAMES, "FAP")
    assert browser.get_texts(NAMES)[0] == "FAP"


def test_sort_uses_values_not_rounded_text(browser, audit):
    open_explorer(browser, audit.url)
    for descending in (False, True):
        browser.click("th[data-column=posteriorProbability] button")
        ordered = audit.genes.sort("posterior_probability", "posterior_mean", descending=descending)
        wait_for_names(browser, ordered["label"][:PAGE_SIZE])
        assert len(set(browser.get_texts("td[data-column=posteriorProbability]"))) == 1


def test_filtered_list_has_address_and_csv(browser, audit, download_directory):
    open_explorer(browser, f"{audit.url}#rows-1?row=ENSG00000000007")
    browser.select(FILTER, "both")
    browser.click("th[data-column=data] button")
    expected = audit.genes.filter(outcome="both").sort("data_estimate")
    wait_for_names(browser, expected["label"][:PAGE_SIZE])
    url = f"{audit.url}#rows-1?outcome=both&sort=data"
    wait_until(lambda: browser.evaluate("location.href"), url.__eq__)
    browser.click("[name=copyViewLink]")
    assert read_clipboard(browser) == url

    open_explorer(browser, url)
    wait_for_names(browser, expected["label"][:PAGE_SIZE])
    assert get_value(browser, FILTER) == "both"
    (path := download_directory / "rows.csv").unlink(missing_ok=True)
    browser.click("[name=save]")
    wait_until(lambda: browser.evaluate("true") and path.exists() and path.stat().st_size)
    actual = pl.read_csv(path)
    assert actual["item"].to_list() == expected["item"].to_list()
    assert not actual["label"].str.starts_with("=").any()
    for name in ("data_estimate", "posterior_lower", "data_q", "prior_probability"):
        assert actual[name].to_list() == pytest.approx(expected[name].to_list(), rel=2e-4)


def test_summary_counts_link_to_their_rows(browser, audit):
    open_explorer(browser, audit.url)
    selector = ".crosstab a[href^='#rows']"
    links = browser.evaluate_all(selector, "[element.hash, element.innerText]")
    assert {fragment[6] for fragment, _ in links} == {"1", "2", "3"}
    for fragment, text in links:
        browser.click(f".crosstab a[href='{fragment}']")
        count = re.search(r"\d+", text)[0]
        wait_until(lambda: browser.get_texts(STATUS)[0], lambda t, n=count: t.endswith(f"of {n}"))


def test_exponent_filter_counts_supported_rows(browser, audit):
    estimates, means, sds = audit.genes.select("data_estimate", "prior_mean", "prior_sd")
    open_explorer(browser, f"{audit.url}#rows-1?flag=weight")
    browser.evaluate("document.querySelector('#rows [name=weight]').focus()")
    for key, weight in (("Home", 0), ("ArrowRight", 0.05), ("End", 1)):
        browser.press(key)
        prior_precision = weight / sds**2
        z = (estimates / 0.09 + means * prior_precision) / (1 / 0.09 + prior_precision).sqrt()
        browser.wait_for_text(STATUS, f"of {(z > ndtri(0.975)).sum()}")


def test_controls_agree_with_rows_after_back(browser, audit):
    open_explorer(browser, audit.url)
    browser.select(FILTER, "prior_only")
    browser.evaluate("document.querySelector('#rows [name=weight]').focus()")
    browser.press("Home")
    browser.wait_for_text("#rows output", "At exponent 0,")
    names = browser.get_texts(NAMES)
    browser.navigate("about:blank")
    browser.go_back()
    wait_for_names(browser, names)
    browser.wait_for_text("#rows output", "At exponent 0,")
    assert get_value(browser, FILTER) == "prior_only"
    assert get_value(browser, "#rows [name=weight]") == "0"


def test_claim_slider_agrees_with_output_after_back(browser, worked_examples):
    slider, output = "#claim-2-0 [name=weight]", "#claim-2-0 output"
    browser.open((worked_examples / "audit.html").as_uri())
    browser.evaluate(f"document.querySelector({slider!r}).focus()")
    browser.press("Home")
    browser.wait_for_text(output, "0.10 (−0.88 to 1.08) and the claim is not supported")
    browser.navigate("about:blank")
    browser.go_back()
    browser.wait_for_text(".kind", "Audit")
    browser.wait_for_text(output, f"At exponent {int(get_value(browser, slider)) / 20:g},")


def test_row_opens_by_keyboard(browser, audit):
    open_explorer(browser, f"{audit.url}#rows-2")
    browser.click(SEARCH)
    for _ in range(15):
        browser.press("Tab")
        if browser.evaluate(f"document.activeElement.matches({NAMES!r})"):
            break
    for expected_count in (1, 0):
        browser.press("Enter")
        wait_until(lambda: len(browser.get_texts(DETAILS)), expected_count.__eq__)


def test_numbers_match_python_formatting(browser, audit):
    for analysis in audit.report.analyses:
        open_explorer(browser, f"{audit.url}#rows-{analysis.number}?all=1&sort=name&page=3")
        items = analysis.findings.table["item"].to_list()
        rows = browser.evaluate_all(
            "tr.row",
            "[element.dataset.item, Object.fromEntries([...element.querySelectorAll('td')]"
            ".map((cell) => [cell.dataset.column, cell.textContent]))]",
        )
        for item, cells in rows:
            claim = analysis.get_claim(items.index(item))
            for view in ("data", "posterior"):
                expected = convert_to_text(claim.probability(view, short=True))
                assert cells[f"{view}Probability"] == expected
                if analysis.is_continuous:
                    assert cells[view] == convert_to_text(claim.estimate(view).__html__())
            assert cells.get("share", "") == convert_to_text(
                claim.format_prior_share(short=True) or ""
            )


def test_copy_button_copies_manuscript_sentence(browser, worked_examples):
    browser.open((worked_examples / "audit.html").as_uri())
    [sentence] = browser.get_texts("#claim-2-0 blockquote p")
    browser.click("#claim-2-0 button.copy")
    assert " ".join(read_clipboard(browser).split()) == sentence


@pytest.mark.parametrize("width", [390, 1280])
def test_nothing_is_cut_off(browser, audit, worked_examples, width):
    is_cut_off = (
        "element.scrollWidth > element.clientWidth + 1 && element.clientWidth > 0"
        f" || element.getBoundingClientRect().right > {width} ? element.outerHTML.slice(0, 99) : ''"
    )
    selector = ".scroll, table, tbody td, img, .equation, form"
    for url in (
        f"{audit.url}#rows-1?exponent=0.5&row=ENSG00000000007",
        (audit.directory / "methods.html").as_uri(),
        (worked_examples / "methods.html").as_uri(),
    ):
        browser.open(url, width)
        if "#" in url:
            browser.wait_for_text(DETAILS, "estimate")
            assert len(browser.get_texts("#rows thead th")) == 9
        assert not any(browser.evaluate_all(selector, is_cut_off))
        assert browser.evaluate("document.documentElement.scrollWidth") <= width
        # A figure is shown at about its drawn size or larger, so its labels are legible.
        scales = browser.evaluate_all(
            "figure img", "element.getBoundingClientRect().width / element.naturalWidth"
        )
        assert 0.95 < min(scales) <= max(scales) < 2
    overlaps = browser.evaluate_all(
        ".equation",
        "(([a, b]) => a.right > b.left && a.bottom > b.top + 1)"
        "([...element.children].map((child) => child.getBoundingClientRect()))",
    )
    assert overlaps == [False] * len(overlaps) != []


def test_dark_preference_gives_light_on_dark(browser, worked_examples):
    browser.open((worked_examples / "methods.html").as_uri())

    def get_brightness(selector, name):
        color = browser.evaluate_all(selector, f"getComputedStyle(element).{name}")[0]
        return np.mean([int(channel) for channel in re.findall(r"\d+", color)[:3]])

    assert get_brightness("html", "backgroundColor") < 40
    assert min(get_brightness(selector, "color") for selector in ("p", "td", ".kind")) > 150
    filters = browser.evaluate_all("img", "getComputedStyle(element).filter")
    assert filters and all("invert" in value for value in filters)


@pytest.fixture(scope="module")
def batch_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("batch")
    specs = [write_spec(directory, name=name) for name in ("a.yaml", "b.yaml")]
    options = ["--format=html", "--document=audit", "--jobs=1", "-o", directory / "out"]
    assert run_cli("report", *specs, *options).returncode == 0
    return directory / "out"


def test_batch_index_links_both_ways(browser, batch_directory):
    browser.open((batch_directory / "index.html").as_uri())
    browser.click("a[href='b/audit.html']")
    browser.wait_for_text(".kind", "Audit")
    browser.click("a.back")
    browser.wait_for_text("h1", "Reports")


def test_audit_of_60000_rows_is_small(tmp_path):
    priorlens.evaluate({"analyses": [simulate_genes(60_000)]}).report(tmp_path, "audit", "html")
    assert (tmp_path / "audit.html").stat().st_size < 5_000_000
