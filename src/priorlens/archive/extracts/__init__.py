"""Extracts: copies of inputs, in their own formats, with only what the analyses read."""

from collections import defaultdict
from pathlib import Path

from priorlens.archive.extracts import draws, tables, vcf
from priorlens.io.formats.draws.cmdstan import CmdStanFile
from priorlens.io.formats.draws.netcdf import NetcdfFile
from priorlens.io.table import Table


class InputUsage:
    """Collects what the readers report through `InputFiles.on_read`."""

    def __init__(self) -> None:
        self._contents: dict[Path, dict[int, object]] = defaultdict(dict)

    def add(self, path: Path, content: object) -> None:
        """A filtered copy of a table replaces the table, whose `used_columns` it shares."""
        identity = id(content.used_columns if isinstance(content, Table) else content)
        self._contents[path.resolve()][identity] = content

    def _list_contents[T](self, path: Path, kind: type[T]) -> list[T]:
        return [content for content in self._contents[path].values() if isinstance(content, kind)]

    def can_extract(self, path: Path) -> bool:
        """False for a file that is read whole, such as a GMT file."""
        return bool(self._contents[path])

    def choose_file_name(self, path: Path) -> str:
        """Every workbook is extracted as .xlsx."""
        is_workbook = any("sheet" in table.metadata for table in self._list_contents(path, Table))
        return f"{path.name}.xlsx" if is_workbook and path.suffix.lower() != ".xlsx" else path.name

    def write_extract(self, path: Path, target: Path) -> None:
        used_tables = self._list_contents(path, Table)
        if netcdf_files := self._list_contents(path, NetcdfFile):
            draws.write_netcdf(netcdf_files, target)
        elif cmdstan_files := self._list_contents(path, CmdStanFile):
            draws.write_cmdstan(cmdstan_files, target)
        elif "samples" in used_tables[0].metadata:
            vcf.write_vcf(path, used_tables, target)
        elif "sheet" in used_tables[0].metadata:
            tables.write_workbook(path, used_tables, target)
        elif used_tables[0].separator:
            tables.write_delimited(used_tables, target)
        else:
            tables.write_parquet(used_tables, target)
