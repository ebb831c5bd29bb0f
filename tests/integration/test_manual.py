"""The manual's examples run, and its links resolve."""

import re
import shlex
import shutil

import pytest
import yaml

import priorlens
from priorlens.cli import main
from priorlens.cli.arguments import build_parser
from support.documents import ROOT, SPECS, WORKED_EXAMPLES, extract_pdf_words

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:as `(\S+)`:\s+)?```(\w+)\n(.*?)```", re.DOTALL)


def test_tutorial_runs(tmp_path, monkeypatch):
    shutil.copytree(SPECS / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    for name, language, code in BLOCK.findall((ROOT / "docs/tutorial.md").read_text()):
        if language == "yaml":
            (tmp_path / name).write_text(code)
        elif language == "python":
            exec(code, {})
        else:
            for line in code.splitlines():
                assert main(shlex.split(line)[1:]) == 0, line
    audit = extract_pdf_words(tmp_path / "output/mice/audit.pdf")
    assert all(text in audit for text in ("99.9%", "only with the prior", "95.9%", "Sceptical"))
    assert "S7 Fig" in extract_pdf_words(tmp_path / "output/genes/methods.pdf")
    assert (tmp_path / "output/sites/audit.html").is_file()


def test_readme_spec_and_commands_are_valid():
    blocks = BLOCK.findall(PAGES[0].read_text())
    assert priorlens.evaluate(yaml.safe_load(blocks[0][2])).table["verdict"][0] == "prior-dominated"
    lines = [line for *_, code in blocks for line in code.splitlines() if line.startswith("priorl")]
    commands = [build_parser().parse_args(shlex.split(line, comments=True)[1:]) for line in lines]
    assert {command.command for command in commands} == {"init", "report", "archive"}


def test_style_example_marks_pages(tmp_path):
    (tmp_path / "styles").mkdir()
    blocks = BLOCK.findall((ROOT / "docs/templates.md").read_text())
    css = next(code for _, language, code in blocks if language == "css")
    (tmp_path / "styles/custom.css").write_text(css)
    options = ["--document=record", "--format=pdf", f"--templates={tmp_path}", f"-o{tmp_path}/out"]
    assert main(["report", str(WORKED_EXAMPLES), *options]) == 0
    assert "Draft" in extract_pdf_words(tmp_path / "out/record.pdf")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
