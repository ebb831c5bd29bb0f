import io
import json
import os
import re
import subprocess
import time

import polars as pl
import pytest

import priorlens
from priorlens.cli import main
from support.documents import (
    ONE_EFFECT,
    PROGRAM,
    SPECS,
    WORKED_EXAMPLES,
    extract_pdf_words,
    run_cli,
    write_spec,
)

COLUMNS = """analysis item model claim verdict weight conflict data_contradict reason
prior_mean prior_sd prior_lower prior_upper prior_probability
data_estimate data_se data_lower data_upper data_probability data_q
posterior_mean posterior_sd posterior_lower posterior_upper posterior_probability
likelihood_ratio log_likelihood_ratio data_share variance_ratio shift contraction prior_ess
conflict_p conflict_q tipping_weight tipping_mean tipping_probability tipping_mixture_weight
false_claim_rate robust_to_alternatives prior_sensitivity likelihood_sensitivity""".split()  # noqa: SIM905


def test_report_defaults_to_directory_named_after_spec(tmp_path):
    completed = run_cli("report", WORKED_EXAMPLES, cwd=tmp_path)
    assert (completed.returncode, completed.stdout) == (0, "")
    file_names = {path.name for path in (tmp_path / "output/worked-examples").iterdir()}
    assert {
        "audit.html",
        "audit.pdf",
        "methods.html",
        "methods.pdf",
        "results.csv",
        "figures",
    } <= file_names
    printed = run_cli("evaluate", WORKED_EXAMPLES, "--format", "csv")
    assert printed.stdout == (tmp_path / "output/worked-examples/results.csv").read_text()
    assert printed.stderr == ""
    table = priorlens.evaluate(WORKED_EXAMPLES).table
    assert pl.read_csv(io.StringIO(printed.stdout), schema=table.schema).equals(table)
    # Conjugate updates by hand: two normals, Bayes' rule twice, and a beta.
    assert table["posterior_mean"].to_list() == pytest.approx(
        [0.3 * 0.16 / 0.25, (0.6 * 25 + 0.1 * 4) / 29, None, None, 7.6 / 27.3]
    )
    assert table["posterior_probability"][2:4].to_list() == pytest.approx(
        [0.24 / 0.4, 0.000495 / (0.000495 + 0.009995)]
    )
    for name in ("audit", "methods"):
        text = extract_pdf_words(tmp_path / f"output/worked-examples/{name}.pdf")
        assert [item for item in table["item"] if item not in text] == []


def test_results_keep_released_column_order():
    assert priorlens.evaluate(WORKED_EXAMPLES).table.columns[: len(COLUMNS)] == COLUMNS


@pytest.mark.parametrize(
    ("item", "inapplicable"),
    [
        ("Pathway B", "tipping_probability|prior_ess"),
        (
            "Network edge",
            r"\w+_(mean|sd|se|lower|upper|estimate|ess)|conflict\w*|data_q|variance_ratio|shift"
            "|contraction",
        ),
        (
            "Mouse tumour rate",
            r"claim|data_(contradict|q)|\w+_probability|\w*likelihood_ratio|tipping_\w+"
            "|false_claim_rate|robust_to_alternatives",
        ),
    ],
)
def test_results_fill_exactly_the_applicable_columns(item, inapplicable):
    row = priorlens.evaluate(WORKED_EXAMPLES).table.row(by_predicate=pl.col("item") == item)
    values = dict(zip(COLUMNS, row, strict=False))
    del values["data_share"]  # its applicability is tested with each prior
    pattern = rf"{inapplicable}|reason|tipping_mixture_weight|\w+_sensitivity"
    assert [name for name in values if values[name] is None] == [
        name for name in values if re.fullmatch(pattern, name)
    ]


def test_evaluate_prints_table_or_json(tmp_path, run_command):
    assert (
        "Pathway B          above 0  prior-dominated" in run_command("evaluate", WORKED_EXAMPLES)[1]
    )
    assert "260 more rows" in run_command("evaluate", SPECS / "deseq2.yaml")[1]
    blocks = "prior: {probability: 0.2}, data: {likelihood_ratio: inf}"
    spec = write_spec(tmp_path, f"analyses: [{{name: A, model: edge, {blocks}}}]")
    [row] = json.loads(run_command("evaluate", spec, "--format", "json")[1])
    assert row["verdict"] == "data-driven"
    assert (row["prior_mean"], row["data_contradict"]) == (None, False)
    assert row["likelihood_ratio"] > 1e308


def test_evaluate_prints_a_further_table(tmp_path, capfd):
    arguments = ["evaluate", str(write_spec(tmp_path)), "--table"]
    assert main([*arguments, "sensitivity", "--format", "csv"]) == 0
    means = dict(
        pl.read_csv(capfd.readouterr().out.encode()).select("prior", "posterior_mean").rows()
    )
    assert (means["stated"], means["reference"]) == pytest.approx((15.4 / 29, 0.1))
    assert main([*arguments, "sensitivity"]) == 0
    assert re.search(r"reference .* 58% +no", capfd.readouterr().out)
    assert main([*arguments, "power_scaling"]) == 2
    assert "results, sensitivity" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("names", "reported", "status"),
    [
        ("prior-dominated", "0.53", 1),
        ("conflict,joint,contradicted", "0.53", 0),
        ("reported", "0.53", 0),
        ("reported", "0.55", 1),
        ("prior-dominted", "0.53", 2),
    ],
)
def test_fail_on_sets_exit_status(tmp_path, capfd, names, reported, status):
    spec = write_spec(tmp_path, ONE_EFFECT + f"    reported: {{posterior_mean: {reported}}}\n")
    assert main(["evaluate", str(spec), "--fail-on", names]) == status
    assert ("it is 0.53" in capfd.readouterr().err) == (reported == "0.55")
    options = ["-o", str(tmp_path / "out"), "--format", "html", "--document", "audit"]
    assert main(["report", str(spec), *options, "--fail-on", names]) == status


def test_report_lists_every_input_error_without_traceback(tmp_path):
    text = ONE_EFFECT.replace("sd:", "stdev:") + ONE_EFFECT[10:].replace("0.50", "-1")
    completed = run_cli("report", write_spec(tmp_path, text), "-o", tmp_path / "out")
    assert (completed.returncode, completed.stdout) == (2, "")
    assert "line 4" in completed.stderr
    assert "line 10" in completed.stderr
    assert "Traceback" not in completed.stderr
    assert not (tmp_path / "out").exists()


def test_report_checks_for_pandoc_before_writing(tmp_path):
    completed = run_cli(
        "report", WORKED_EXAMPLES, "--format", "docx", cwd=tmp_path, env=os.environ | {"PATH": ""}
    )
    assert completed.returncode == 2
    assert "install pandoc" in completed.stderr
    assert not list(tmp_path.iterdir())


def test_report_needs_pango_only_for_pdf(tmp_path):
    write_spec(tmp_path / "stub", "print('advice')\nraise OSError('no pango')", "weasyprint.py")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "stub")}}
    completed = run_cli("report", write_spec(tmp_path), **options)
    assert (completed.returncode, completed.stdout) == (2, "")
    assert "pango" in completed.stderr
    assert not (tmp_path / "output").exists()
    assert run_cli("report", write_spec(tmp_path), "--format", "html", **options).returncode == 0


def test_init_and_schema_write_valid_output(tmp_path, run_command):
    assert run_command("evaluate", write_spec(tmp_path, run_command("init")[1]))[0] == 0
    table, target = SPECS / "data/simulated-deseq2.csv", tmp_path / "genes.yaml"
    assert run_command("init", "--from", table, "-o", target)[0] == 0
    status, text = run_command("evaluate", target)
    assert (status, "prior" in text) == (2, True)
    assert run_command("init", "-o", target)[0] == 2
    assert "simulated-deseq2.csv" in target.read_text()
    assert "analyses" in json.loads(run_command("schema")[1])["properties"]
    assert priorlens.__version__ in run_cli("--version").stdout


@pytest.mark.parametrize("jobs", [1, 2])
def test_batch_handles_invalid_spec_and_colliding_names(tmp_path, jobs):
    write_spec(tmp_path / "liver", "id,y\nfirst,1\n", "rows.csv")
    with_table = ONE_EFFECT.replace("estimate: 0.10", "table: rows.csv, estimate: y")
    specs = [
        write_spec(tmp_path / "liver", "title: Liver\n" + with_table),
        write_spec(tmp_path, "analyses: []", "bad.yaml"),
        write_spec(tmp_path / "x/liver", "title: Other liver\n" + ONE_EFFECT, "Spec.yaml"),
    ]
    completed = run_cli(
        "report", *specs, "-o", tmp_path / "out", "--document", "audit", "--jobs", jobs
    )
    assert completed.returncode == 2
    assert extract_pdf_words(tmp_path / "out/liver-spec/audit.pdf").startswith("Liver")
    assert extract_pdf_words(tmp_path / "out/liver-Spec-2/audit.pdf").startswith("Other liver")
    index = (tmp_path / "out/index.html").read_text()
    assert 'href="liver-Spec-2/audit.html"' in index
    assert "bad.yaml, line 1" in index
    assert 'href="../index.html"' in (tmp_path / "out/liver-spec/audit.html").read_text()


def test_watch_rebuilds_on_save_and_recovers_from_errors(tmp_path):
    table = write_spec(tmp_path / "data", "id,y\nfirst,1\n", "rows.csv")
    text = ONE_EFFECT.replace("estimate: 0.10", "table: data/rows.csv, estimate: y")
    spec = write_spec(tmp_path, text)
    command = [*PROGRAM, "report", spec, "--watch", "--document", "audit", "-o", tmp_path / "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:

        def read_until_idle():
            time.sleep(0.05)  # so that the next save has a later time on any file system
            lines = []
            while "Watching" not in (line := process.stderr.readline()):
                assert line, lines
                lines.append(line)
            return "".join(lines)

        def save_atomically(path, text):
            write_spec(tmp_path / "editor", text).replace(path)

        try:
            assert "Wrote" in read_until_idle()
            save_atomically(table, "id,y\nsecond,oops\n")
            assert "oops" in read_until_idle()
            save_atomically(table, "id,y\nsecond,2\n")
            assert "Wrote" in read_until_idle()
            save_atomically(spec, "title: Retitled\n" + text)
            assert "Wrote" in read_until_idle()
        finally:
            process.terminate()
    text = extract_pdf_words(tmp_path / "out/audit.pdf")
    assert text.startswith("Retitled")
    assert "second" in text
