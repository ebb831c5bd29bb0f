"""Writes a record. The same inputs and date give the same bytes."""

import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import yaml
from rocrate.model import ContextEntity
from rocrate.rocrate import ROCrate

from priorlens import api, limits
from priorlens.archive import layout, revisions
from priorlens.archive.comparison import compare_tables
from priorlens.archive.extracts import InputUsage
from priorlens.archive.stored_inputs import (
    InputStorage,
    assign_record_names,
    rewrite_spec_paths,
    store_input,
)
from priorlens.archive.stored_tables import collect_tables
from priorlens.errors import InputError, SourceLocation
from priorlens.evaluation.schema import dump_spec_with_defaults
from priorlens.report.builder import FileEntry, ReportBuilder, list_files
from priorlens.report.environment import get_environment
from priorlens.report.options import ReportOptions
from priorlens.report.page import get_build_time, get_software_versions
from priorlens.report.writers import output, spreadsheet
from priorlens.results.analyses import Findings
from priorlens.version import __version__


def _build_crate(findings: Findings, files: list[FileEntry]) -> bytes:
    crate = ROCrate()
    crate.name, crate.datePublished = findings.title, get_build_time().date().isoformat()
    crate.description = "A priorlens record: a spec, its inputs, results and documents."
    crate.license = "Not stated. Ask the authors."
    authors = [
        crate.add(ContextEntity(crate, f"#author-{number}", {"@type": "Thing", "name": name}))
        for number, name in enumerate(findings.authors, 1)
    ]
    if authors:
        crate.root_dataset["author"] = authors
    for file in files:
        properties = {"contentSize": str(file.size), "sha256": file.sha256}
        crate.add_file(None, file.name, properties=properties)
    return json.dumps(crate.metadata.generate(), indent=1, sort_keys=True).encode()


def _write_zip(directory: Path, target: Path) -> None:
    date = max(get_build_time().timetuple()[:6], (1980, 1, 1, 0, 0, 0))
    with zipfile.ZipFile(target, "w") as archive:
        for path in sorted(path for path in directory.rglob("*") if path.is_file()):
            entry = zipfile.ZipInfo(path.relative_to(directory).as_posix(), date)
            entry.compress_type, entry.compress_level = zipfile.ZIP_DEFLATED, 1
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            entry.file_size = path.stat().st_size
            with path.open("rb") as source, archive.open(entry, "w") as sink:
                shutil.copyfileobj(source, sink, 1 << 20)


def _check_replaceable(target: Path) -> None:
    if not target.is_file() or not target.stat().st_size:
        return
    try:
        with zipfile.ZipFile(target) as existing:
            existing.getinfo(layout.DESCRIPTION)
    except zipfile.BadZipFile, KeyError:
        raise SourceLocation(str(target)).make_error(
            "this file exists and is not a record", "Remove it, or choose another name with -o."
        ) from None


def _write_spec_and_inputs(
    spec: Path, target: Path, directory: Path, storage: InputStorage
) -> dict[str, tuple[Path, InputStorage]]:
    """Returns each input's original path and its storage, by its name in the record."""
    usage, inputs = InputUsage(), api.create_input_files(spec)
    if storage == InputStorage.EXTRACT:
        inputs.on_read = usage.add
    result = api.evaluate_with_inputs(spec, inputs)
    output.check_not_inputs([target], result.inputs)
    _check_replaceable(target)
    paths = [path.resolve() for _, path in inputs.read]
    names = assign_record_names({path: usage.choose_file_name(path) for path in paths})
    (directory / layout.SPEC).write_bytes(rewrite_spec_paths(result.evaluation, names).encode())
    return {
        name: (path, store_input(path, directory / name, storage, usage))
        for path, name in names.items()
    }


def _evaluate_record(directory: Path, input_paths: dict[str, Path]) -> api.Result:
    inputs = layout.create_confined_inputs(input_paths)
    return api.evaluate_with_inputs(directory / layout.SPEC, inputs)


def _can_recompute_from_extracts(directory: Path, names: list[str], expected: api.Result) -> bool:
    try:
        actual = collect_tables(_evaluate_record(directory, {n: directory / n for n in names}))
    except InputError:
        return False
    tables = collect_tables(expected)
    return tables.keys() == actual.keys() and not any(
        compare_tables([table], actual[name]).unexplained for name, table in tables.items()
    )


def _write_documents(
    directory: Path,
    result: api.Result,
    inputs: dict[str, tuple[Path, InputStorage]],
    options: ReportOptions,
) -> list[FileEntry]:
    """Writes everything but the spec and the inputs. Returns the manifest's entries."""
    originals = [FileEntry.from_path(name, path) for name, (path, _) in inputs.items()]
    description = {
        "format": layout.FORMAT,
        "method_revision": revisions.CURRENT_REVISION,
        "priorlens": __version__,
        "date": get_build_time().date().isoformat(),
        "software": get_software_versions(),
        "tables": sorted(result.tables),
        "has_inputs": all(storage != InputStorage.HASH for _, storage in inputs.values()),
        "inputs": [
            {**entry._asdict(), "original_name": path.name, "stored": storage}
            for entry, (path, storage) in zip(originals, inputs.values(), strict=True)
        ],
    }
    readme = get_environment(options.templates).get_template("documents/README.txt.j2")
    texts = {
        layout.DESCRIPTION: json.dumps(description, indent=1),
        layout.FULL_SPEC: yaml.safe_dump(
            dump_spec_with_defaults(result.evaluation), sort_keys=False, allow_unicode=True
        ),
        "columns.csv": spreadsheet.build_column_dictionary().write_csv(),
        "README.txt": readme.render(findings=result.findings, record=description),
    }
    builder = ReportBuilder(result.findings, replace(options, journal_figures=False), directory)
    for name, text in texts.items():
        builder.save(name, text.encode())
    builder.write_all(lambda: originals, archived=description)
    builder.save(layout.CRATE, _build_crate(result.findings, files := list_files(directory)))
    files.append(FileEntry.from_path(layout.CRATE, directory / layout.CRATE))
    builder.save(
        layout.MANIFEST, layout.format_manifest({file.name: file.sha256 for file in files})
    )
    return files


def write_record(
    spec: Path, target: Path, options: ReportOptions, storage: InputStorage = InputStorage.EXTRACT
) -> None:
    location = SourceLocation(str(spec))
    with output.create_staging_directory(target.parent) as staging_directory:
        (directory := staging_directory / "record").mkdir()
        inputs = _write_spec_and_inputs(spec, target, directory, storage)
        # The record's spec names no path of this machine, and the original files give the
        # documents the true counts of rows.
        result = _evaluate_record(directory, {name: path for name, (path, _) in inputs.items()})
        has_extracts = any(stored == InputStorage.EXTRACT for _, stored in inputs.values())
        if has_extracts and not _can_recompute_from_extracts(directory, list(inputs), result):
            raise location.make_error(
                "the results depend on parts of an input that the spec does not name",
                "Name the id and value columns in the spec. Or use --hashes-only; "
                "or --whole-inputs, if everything in the files may be published.",
            )
        files = _write_documents(directory, result, inputs, options)
        if (
            sum(file.size for file in files) > limits.MAX_UNPACKED_BYTES
            or len(files) >= limits.MAX_RECORD_FILES
        ):
            raise location.make_error(
                f"the record would exceed {layout.format_size_limit()}",
                "Use --hashes-only, or split the spec.",
            )
        _write_zip(directory, staging_directory / "record.zip")
        (staging_directory / "record.zip").replace(target)
