"""Named plugins: the built-in ones, then those that installed packages declare as entry points."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pkgutil import resolve_name

from priorlens.errors import SourceLocation


class Registry[T](Mapping[str, T]):
    """Maps a name to a plugin, which is imported on first use.

    `builtins` maps each name to a "module:attribute" reference. A built-in name takes precedence,
    so an installed package cannot change the result of a spec that does not use it.
    """

    def __init__(self, group: str, plugin_type: type[T], builtins: Mapping[str, str]) -> None:
        self.group = group
        self._plugin_type = plugin_type
        self._builtins = builtins

    @cached_property
    def _references(self) -> dict[str, str]:
        from importlib.metadata import entry_points  # scanning sys.path takes about 20 ms

        installed = {point.name: point.value for point in entry_points(group=self.group)}
        return {**self._builtins, **dict(sorted(installed.items())), **self._builtins}

    def __getitem__(self, name: str) -> T:
        is_builtin = name in self._builtins
        reference = self._builtins[name] if is_builtin else self._references[name]
        try:
            plugin = resolve_name(reference)
            if not isinstance(plugin, self._plugin_type):
                raise TypeError(f"expected {self._plugin_type.__name__}, got {type(plugin)}")
        except Exception as error:
            if is_builtin:
                raise
            raise SourceLocation(key=f"entry point {self.group}.{name}").make_error(
                f"cannot load {reference!r}: {error}",
                "Upgrade or uninstall the package that declares it.",
            ) from None
        return plugin

    def __contains__(self, name: object) -> bool:
        return name in self._builtins or name in self._references

    def __iter__(self) -> Iterator[str]:
        return iter(self._references)

    def __len__(self) -> int:
        return len(self._references)
