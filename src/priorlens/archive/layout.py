"""The record's format. docs/record.md describes it; every released format stays readable."""

from collections.abc import Mapping
from pathlib import Path

from priorlens import limits
from priorlens.binding.input_files import InputFiles
from priorlens.spec.tree import Scalar

FORMAT = 2
DESCRIPTION = "record.json"
MANIFEST = "SHA256SUMS"
CRATE = "ro-crate-metadata.json"
SPEC = "spec.yaml"
FULL_SPEC = "spec-with-defaults.yaml"
RESULTS = "results.csv"


def format_size_limit() -> str:
    return f"{limits.MAX_UNPACKED_BYTES:,} bytes or {limits.MAX_RECORD_FILES:,} files"


def format_manifest(hashes: Mapping[str, str]) -> bytes:
    """In the format that `sha256sum --check` reads."""
    return "".join(f"{hashes[name]}  {name}\n" for name in sorted(hashes)).encode()


def create_confined_inputs(paths: Mapping[str, Path]) -> InputFiles:
    """Resolves only the keys of `paths`. Any other path in the record's spec raises InputError."""

    def locate_input(spec_path: Scalar) -> Path:
        if spec_path not in paths:
            raise spec_path.location.make_error(
                "the record's spec names a file that is not one of its inputs",
                "Ask its author to archive it again.",
                spec_path,
            )
        return paths[spec_path]

    return InputFiles(Path(), locate_input)
