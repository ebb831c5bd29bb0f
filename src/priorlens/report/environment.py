"""The Jinja environment: the user's template directory, then the packaged templates."""

import base64
import mimetypes
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, override

import jinja2
from markupsafe import Markup

from priorlens.errors import SourceLocation
from priorlens.report.context.outcome import Outcome
from priorlens.report.figures.spec import PanelSpec
from priorlens.report.filters import numbers, text_filters
from priorlens.report.overrides import PACKAGED_DIRECTORY
from priorlens.report.template_cache import create_bytecode_cache
from priorlens.report.wording import PACKAGED_PREFIX, USER_PREFIX, Wording, list_model_files
from priorlens.results.alternative import STATED_PRIOR
from priorlens.results.columns import COLUMNS
from priorlens.results.rules import SENSITIVITY_WEIGHTS
from priorlens.version import __version__

_EMPTY_TEMPLATE = "empty"
_MONTHS = "January February March April May June July August September October November December"


def _finalize_output(value: Any) -> Any:
    if value is None:
        raise jinja2.TemplateRuntimeError("a value that does not apply here was printed")
    return value.strip(" \n") if isinstance(value, Markup) else value  # macro indentation


class _Environment(jinja2.Environment):
    @override
    def join_path(self, template: str, parent: str) -> str:
        """A template that names itself gets the packaged file, so an override can extend it."""
        if template != parent.removeprefix(f"{USER_PREFIX}/"):
            return template
        # Wording layers narrative files itself; with `extends`, packaged macros take precedence.
        return (
            _EMPTY_TEMPLATE
            if template.startswith("narrative/")
            else f"{PACKAGED_PREFIX}/{template}"
        )


def get_environment(template_directory: Path | None) -> jinja2.Environment:
    """Cached until a file in `template_directory` changes."""
    paths = sorted(template_directory.rglob("*")) if template_directory else []
    stats = [(path, path.stat()) for path in paths if path.is_file()]
    fingerprint = tuple((path, stat.st_mtime_ns, stat.st_size) for path, stat in stats)
    return _create_environment(template_directory, fingerprint)


@lru_cache(4)
def _create_environment(template_directory: Path | None, fingerprint: object) -> jinja2.Environment:
    def embed_asset(name: str) -> str:
        """A file of the template directory, as a data URL."""
        content = ((template_directory or PACKAGED_DIRECTORY) / name).read_bytes()
        media_type = mimetypes.guess_file_type(name)[0]
        return f"data:{media_type};base64,{base64.b64encode(content).decode()}"

    def get_wording(model: str) -> Wording:
        return Wording(environment, list_model_files(environment, model))

    user = jinja2.FileSystemLoader([template_directory] if template_directory else [], "utf-8-sig")
    packaged = jinja2.FileSystemLoader(PACKAGED_DIRECTORY)
    prefixed = jinja2.PrefixLoader({USER_PREFIX: user, PACKAGED_PREFIX: packaged})
    empty = jinja2.DictLoader({_EMPTY_TEMPLATE: ""})
    environment = _Environment(
        loader=jinja2.ChoiceLoader([user, packaged, prefixed, empty]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_finalize_output,
        optimized=False,  # constant folding slows compilation and saves no render time
        auto_reload=False,
        bytecode_cache=create_bytecode_cache(),
        extensions=["jinja2.ext.do"],
    )
    environment.filters |= numbers.FILTERS | text_filters.FILTERS | {"wording": get_wording}
    environment.globals |= {
        "wording": get_wording,
        "panel": lambda kind, *subjects, **options: PanelSpec(kind, subjects, **options),
        "MONTHS": _MONTHS.split(),
        "asset": embed_asset,
        "Outcome": Outcome,
        "STATED_PRIOR": STATED_PRIOR,
        "version": __version__,
        "SENSITIVITY_WEIGHTS": SENSITIVITY_WEIGHTS,
        "COLUMNS": COLUMNS,
    }
    return environment


def read_sources(environment: jinja2.Environment, *names: str) -> str:
    """Concatenates stylesheets or scripts without rendering them."""
    assert environment.loader is not None
    return "\n".join(environment.loader.get_source(environment, name)[0] for name in names)


@contextmanager
def translate_template_errors(template_directory: Path | None) -> Iterator[None]:
    """Raises an error in a user's template as an InputError with its file and line."""
    try:
        yield
    except Exception as error:
        if template_directory is None:
            raise
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if Path(frame.filename).is_relative_to(template_directory)
        ]
        location = (
            SourceLocation(frames[-1].filename, frames[-1].lineno)
            if frames
            else SourceLocation(str(template_directory))
        )
        message = str(getattr(error, "message", None) or error)
        raise location.make_error(
            f"the template cannot be rendered: {message}",
            "Correct it, or remove it from the template directory.",
        ) from None
