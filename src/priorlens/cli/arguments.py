"""The commands and their options. Each command is run by the module of the same name."""

from argparse import ArgumentParser
from pathlib import Path

from priorlens.version import __version__

_EXIT_STATUS_HELP = "Exit status: 0 done; 1 a check failed; 2 bad input or a missing program."
_FAIL_ON_HELP = "exit with 1 if any row has these verdicts, or on: conflict, contradicted, reported"


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "priorlens",
        description="Did a conclusion come from the experiment, from the prior, or from both?",
        epilog=_EXIT_STATUS_HELP,
        suggest_on_error=True,
    )
    parser.add_argument("--version", action="version", version=f"priorlens {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=summary, epilog=_EXIT_STATUS_HELP
        )

    report = add_command("report", "write the documents")
    report.add_argument("specs", metavar="SPEC", nargs="+", type=Path)
    report.add_argument(
        "-o",
        "--output",
        metavar="DIR",
        type=Path,
        help="by default output/<spec name>; with several specs, each gets a subdirectory",
    )
    report.add_argument(
        "--document", default="audit,methods", help="audit, methods, record (default: %(default)s)"
    )
    report.add_argument(
        "--format",
        default="html,pdf",
        help="html, pdf, docx, latex, md, xlsx (default: %(default)s)",
    )
    report.add_argument("--fail-on", metavar="LIST", help=_FAIL_ON_HELP)
    report.add_argument("--watch", action="store_true", help="rebuild whenever an input is saved")
    report.add_argument(
        "-j", "--jobs", type=int, help="specs at a time (default: one for each core)"
    )

    evaluate = add_command("evaluate", "print the results")
    evaluate.add_argument("spec", metavar="SPEC", type=Path)
    evaluate.add_argument(
        "--format", default="table", choices=("table", "csv", "json"), type=str.lower
    )
    evaluate.add_argument(
        "--table",
        metavar="NAME",
        default="results",
        help="results (the default), or a further table such as sensitivity",
    )
    evaluate.add_argument("--fail-on", metavar="LIST", help=_FAIL_ON_HELP)

    archive = add_command("archive", "write the archived record")
    archive.add_argument("spec", metavar="SPEC", type=Path)
    archive.add_argument("-o", "--output", metavar="RECORD.zip", type=Path, required=True)
    storage = archive.add_mutually_exclusive_group()
    storage.add_argument(
        "--whole-inputs",
        action="store_true",
        help="store the inputs byte for byte, not only the columns, rows and samples read",
    )
    storage.add_argument(
        "--hashes-only", action="store_true", help="store the inputs' hashes, not the inputs"
    )
    for writer in (report, archive):
        writer.add_argument(
            "--templates", metavar="DIR", type=Path, help="your own templates and styles"
        )

    verify = add_command("verify", "check a record's hashes, and recompute its numbers")
    verify.add_argument("record", metavar="RECORD.zip", type=Path)
    verify.add_argument("--inputs", metavar="DIR", type=Path, help="for a record of hashes only")

    diff = add_command("diff", "say what changed between two records or specs")
    diff.add_argument("old", metavar="OLD", type=Path)
    diff.add_argument("new", metavar="NEW", type=Path)

    init = add_command("init", "write a starter spec")
    init.add_argument(
        "--from", dest="table", metavar="TABLE", type=Path, help="fill it in for this table"
    )
    init.add_argument(
        "-o", "--output", metavar="SPEC", type=Path, help="by default, standard output"
    )

    add_command("schema", "print the spec's JSON Schema")
    return parser
