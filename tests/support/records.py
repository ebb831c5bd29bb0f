"""Reads and rewrites the zip of a record."""

import hashlib
import zipfile


def read_entries(record):
    with zipfile.ZipFile(record) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_zip(files, path, rehash=False):
    if rehash:
        names = sorted(files.keys() - {"SHA256SUMS"})
        lines = (f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in names)
        files = files | {"SHA256SUMS": "".join(lines).encode()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path
