"""Page one as plain text, for the terminal and the batch index."""

import textwrap
from dataclasses import dataclass

from priorlens.report.context.report import ReportView
from priorlens.report.context.topics import Topic
from priorlens.report.environment import get_environment, translate_template_errors
from priorlens.report.filters.text_filters import convert_to_text
from priorlens.report.options import ReportOptions
from priorlens.results.analyses import Findings

_LINE_WIDTH = 100


@dataclass(frozen=True)
class ReportSummary:
    title: str
    results: tuple[str, ...]
    caveats: tuple[str, ...]
    author_tasks: tuple[str, ...]  # what the methods lack; empty if none were written


def _list_results(report: ReportView) -> list[str]:
    wording = report.wording
    results = [
        wording.prefix([entry.name]) + " " + wording.table_result(entry) for entry in report.tables
    ]
    if len(report.singles) > 1:
        results.append(wording.singles_result())
    elif report.singles:
        claim = report.singles[0]
        results.append(wording.prefix([claim.name]) + " " + claim.analysis.wording.result())
    return results


def _list_caveats(report: ReportView) -> list[str]:
    return [f"{topic.title}. " + report.wording.entries(topic) for topic in report.caveats]


def _list_tasks(report: ReportView, topics: list[Topic]) -> list[str]:
    entries = (entry for topic in topics for entry in topic.entries)
    return [report.wording.prefix(entry.names) + " " + entry.text for entry in entries]


def summarize_report(findings: Findings, options: ReportOptions) -> ReportSummary:
    has_methods = any(options.get_document(name).is_supplement for name in options.documents)
    with translate_template_errors(options.templates):
        report = ReportView(findings, get_environment(options.templates))
        tasks = _list_tasks(report, report.collect_topics("author_tasks") if has_methods else [])
        texts = (_list_results(report), _list_caveats(report), tasks)
    return ReportSummary(findings.title, *(tuple(map(convert_to_text, group)) for group in texts))


def _wrap(text: str, bullet: str = "") -> str:
    printable = "".join(character if character.isprintable() else "\ufffd" for character in text)
    indent = " " * len(bullet)
    return textwrap.fill(printable, _LINE_WIDTH, initial_indent=bullet, subsequent_indent=indent)


def format_terminal_summary(summary: ReportSummary) -> str:
    lines = [_wrap(result) for result in summary.results]
    lines += [_wrap(caveat, "  ! ") for caveat in summary.caveats]
    if summary.author_tasks:
        lines.append("To complete the methods:")
        lines += [_wrap(task, "  - ") for task in summary.author_tasks]
    return "\n".join(lines)
