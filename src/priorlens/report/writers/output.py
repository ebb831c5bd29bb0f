"""Publishes files to an output directory. A run that fails leaves the earlier output intact."""

import errno
import hashlib
import json
import logging
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from priorlens.errors import InputError, SourceLocation

MANIFEST_NAME = ".priorlens.json"  # the files that priorlens wrote, so that it removes no others
_STAGING_PREFIX = ".priorlens-staging-"
_NO_SPACE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_PERMISSION_ERRORS = (errno.EACCES, errno.EPERM, errno.EROFS)
_logger = logging.getLogger("priorlens")


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def list_relative_paths(directory: Path) -> list[str]:
    """Of every file under `directory`, sorted, with forward slashes."""
    paths = sorted(path for path in directory.rglob("*") if path.is_file())
    return [path.relative_to(directory).as_posix() for path in paths]


def _is_input(path: Path, inputs: Iterable[Path]) -> bool:
    return path.exists() and any(source.exists() and path.samefile(source) for source in inputs)


def check_not_inputs(targets: Iterable[Path], inputs: Collection[Path]) -> None:
    for target in targets:
        location, fix = SourceLocation(str(target)), "Choose another output path with -o."
        if target.is_dir():
            raise location.make_error("the output path is a directory", fix)
        if _is_input(target, inputs):
            raise location.make_error("writing this file would overwrite an input", fix)


def _make_write_error(error: OSError, directory: Path) -> InputError:
    if error.errno in _PERMISSION_ERRORS:
        fix = "Make the directory writable, or choose another output path with -o."
    elif error.errno in _NO_SPACE_ERRORS or error.errno is None:
        fix = "Free some disk space, or choose another output path with -o."
    else:
        fix = "Choose another output path with -o."
    message = f"the output cannot be written: {error.strerror or error}"
    return SourceLocation(str(directory)).make_error(message, fix)


@contextmanager
def _lock_and_clean(directory: Path) -> Iterator[None]:
    """Removes the staging directories of killed runs.

    Every run holds a shared lock on `directory`, so an exclusive lock proves that none is active.
    """
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # not every file system has locks
                stack.callback(os.close, descriptor := os.open(directory, os.O_RDONLY))
                with suppress(BlockingIOError):
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    for abandoned in directory.glob(f"{_STAGING_PREFIX}*"):
                        shutil.rmtree(abandoned, ignore_errors=True)
                    fcntl.flock(descriptor, fcntl.LOCK_UN)
                fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield


@contextmanager
def create_staging_directory(output_directory: Path) -> Iterator[Path]:
    """A temporary directory inside `output_directory`, so that publishing a file is a rename."""
    ancestors = (output_directory, *output_directory.parents)
    created = [path for path in ancestors if not os.path.lexists(path)]
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
        with (
            _lock_and_clean(output_directory),
            tempfile.TemporaryDirectory(prefix=_STAGING_PREFIX, dir=output_directory) as staging,
        ):
            yield Path(staging)
    except OSError as error:
        raise _make_write_error(error, output_directory) from None
    finally:
        for path in created:
            with suppress(OSError):
                path.rmdir()  # succeeds only if nothing was published


@contextmanager
def _block_signals() -> Iterator[None]:
    with ExitStack() as stack:
        if sys.platform != "win32":
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


def _rename_atomically(renames: Iterable[tuple[Path, Path]], staging_directory: Path) -> None:
    """Makes every rename, or reverts those that were made. No target may exist beforehand."""
    with _block_signals(), ExitStack() as rollback:
        for source, target in renames:
            try:
                if not target.parent.is_dir():
                    target.parent.mkdir()
                    rollback.callback(target.parent.rmdir)
                source.rename(target)
            except OSError as error:
                output_path = source if target.parent == staging_directory else target
                raise _make_write_error(error, output_path.parent) from None
            rollback.callback(target.rename, source)
        rollback.pop_all()


def _read_manifest(output_directory: Path) -> tuple[str | None, dict[str, str]]:
    """The previous run's fingerprint, and the hashes of its files that are still unmodified."""
    try:
        manifest = json.loads((output_directory / MANIFEST_NAME).read_bytes())
        fingerprint, hashes = manifest["fingerprint"], dict(manifest["files"])
    except OSError, ValueError, KeyError, TypeError:
        return None, {}
    paths = (*output_directory.iterdir(), *output_directory.glob("figures/*"))
    files = {p.relative_to(output_directory).as_posix(): p for p in paths if p.is_file()}
    return fingerprint, {
        name: hashes[name]
        for name, path in files.items()
        if name in hashes and hashes[name] == hash_file(path)
    }


def _find_backup_path(path: Path) -> Path:
    candidates = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
    return next(candidate for candidate in candidates if not os.path.lexists(candidate))


def _is_figure_of(name: str, document_names: Iterable[str]) -> bool:
    prefixes = tuple(f"figures/{document}-figure-" for document in document_names)
    return name.startswith(prefixes) and name.endswith(".svg")


def publish_files(
    staging_directory: Path, output_directory: Path, spec_text: str | None, inputs: Collection[Path]
) -> list[Path]:
    """Moves the staged files to `output_directory`, and returns their new paths.

    The previous run's files are removed if it had another `spec_text` or other results, or if they
    are figures of a document that was written again. A file that priorlens did not write, or that
    was edited since, is renamed instead of overwritten.
    """
    staged = {
        name: hash_file(staging_directory / name) for name in list_relative_paths(staging_directory)
    }
    check_not_inputs((output_directory / name for name in staged), inputs)
    previous_fingerprint, previous = _read_manifest(output_directory)
    fingerprint = previous_fingerprint
    if spec_text is not None:
        fingerprint = hashlib.sha256((spec_text + staged["results.csv"]).encode()).hexdigest()
    stems = {name.split(".")[0] for name in staged if "/" not in name}
    retained = {
        name: digest
        for name, digest in previous.items()
        if fingerprint == previous_fingerprint and not _is_figure_of(name, stems)
    }
    manifest = {"fingerprint": fingerprint, "files": retained | staged}
    (staging_directory / MANIFEST_NAME).write_text(json.dumps(manifest))

    backups = {
        path: _find_backup_path(path)
        for name, digest in staged.items()
        if name not in previous
        and (path := output_directory / name).exists()
        and hash_file(path) != digest
    }
    stale = [output_directory / name for name in sorted(previous.keys() - (retained | staged))]
    published = [*staged, MANIFEST_NAME]
    superseded = [
        *(path for path in stale if not _is_input(path, inputs)),
        *(
            path
            for name in published
            if (path := output_directory / name).is_file() and path not in backups
        ),
    ]
    _rename_atomically(
        [
            *backups.items(),
            *((path, staging_directory / f".old-{n}") for n, path in enumerate(superseded)),
            *((staging_directory / name, output_directory / name) for name in published),
        ],
        staging_directory,
    )
    for path, backup in backups.items():
        _logger.warning(
            f"{path} was edited, or not made by priorlens. It is kept as {backup.name}."
        )
    return [output_directory / name for name in staged]
