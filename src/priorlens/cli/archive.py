"""`archive`: writes a record."""

from argparse import Namespace

from priorlens.cli.process import ExitStatus, print_stderr
from priorlens.report.document import BUILTIN_DOCUMENT_NAMES
from priorlens.report.options import ReportOptions


def run_command(options: Namespace) -> ExitStatus:
    report_options = ReportOptions.from_arguments(
        BUILTIN_DOCUMENT_NAMES, "html,pdf", options.templates
    )
    report_options.prepare()
    # Imported after the PDF workers have started, so that both load in parallel.
    from priorlens.archive.stored_inputs import InputStorage
    from priorlens.archive.writer import write_record

    storage = InputStorage.WHOLE if options.whole_inputs else InputStorage.EXTRACT
    storage = InputStorage.HASH if options.hashes_only else storage
    write_record(options.spec, options.output, report_options, storage)
    print_stderr(f"Wrote {options.output}")
    return ExitStatus.SUCCESS
