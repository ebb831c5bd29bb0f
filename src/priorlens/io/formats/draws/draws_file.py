"""The interface of a file of draws, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from priorlens import limits
from priorlens.core.numerics.rows import Array
from priorlens.errors import InputError, SourceLocation, suggest_names

LOG_WEIGHT = ".log_weight"  # reserved by the R package posterior
DIVERGENT = "divergent__"


class Group(StrEnum):
    """ArviZ's groups. In the other formats, every variable is in POSTERIOR."""

    POSTERIOR = "posterior"
    PRIOR = "prior"
    LOG_PRIOR = "log_prior"
    LOG_LIKELIHOOD = "log_likelihood"
    SAMPLE_STATS = "sample_stats"
    POSTERIOR_PREDICTIVE = "posterior_predictive"
    OBSERVED_DATA = "observed_data"


@dataclass(frozen=True)
class Variable:
    """A scalar, a whole array or one element, found but not yet read."""

    name: str
    element_count: int
    group: Group = Group.POSTERIOR
    is_grouped_by_text: bool = False  # in a long table, its elements are a text column's values


class Elements(NamedTuple):
    names: list[str]  # as theta[1,2]
    values: Array  # (elements, chains, draws)


class DrawsFile(ABC):
    format: str
    warmup_count: int = 0  # the warm-up draws discarded; known after `read_variables`
    # Its rows are not one for each draw, in order, with any warm-up declared.
    is_irregular: bool = False

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def list_variables(self, group: Group = Group.POSTERIOR) -> list[str]:
        """The names, without indices."""

    @abstractmethod
    def find_variable(self, name: str, group: Group = Group.POSTERIOR) -> Variable | None: ...

    @abstractmethod
    def read_variables(self, variables: Sequence[Variable]) -> list[Elements]:
        """Reads these and no others, in one pass over the file."""

    def get_used_content(self) -> object:
        """What a record needs, to store only the part of the file that was read."""
        return self

    def make_missing_variable_error(self, name: str, location: SourceLocation) -> InputError:
        names = [name for name in self.list_variables() if not name.endswith("__")]
        return location.make_error(
            f"{self.name} has no such variable", suggest_names(name, names, "variables"), name
        )

    def check_value_count(self, value_count: int) -> None:
        if value_count > limits.MAX_TABLE_CELLS:
            raise SourceLocation(self.name).make_error(
                f"the variables named have more than {limits.MAX_TABLE_CELLS:,} values",
                "Thin the draws, or name fewer variables.",
            )


def flag_invalid_draws(elements: Elements) -> Array:
    """True where a value is not finite. A log weight of −inf is a weight of 0, and is valid."""
    is_invalid = ~np.isfinite(elements.values)
    return (
        is_invalid & (elements.values != -np.inf) if elements.names == [LOG_WEIGHT] else is_invalid
    )


def make_invalid_draw_error(location: SourceLocation) -> InputError:
    return location.make_error(
        "a draw is missing or not finite",
        "Check that the run finished, or leave this variable out.",
    )
