"""Alternative priors and assumptions, and the long-format results that they give."""

from dataclasses import dataclass

from priorlens.results.prior_part import PriorPart

SPECIFIED_KIND = "stated"


@dataclass(frozen=True)
class Alternative:
    """Hashable, so it keys the posteriors, segments and results that belong to it.

    `kind` is SPECIFIED_KIND for a prior under the spec's `alternatives`, and `value` is then its
    name. Any other `kind` names a generated alternative (weight, sceptical, robust, odds) or a
    varied assumption (such as correlation), and `value` is its parameter, if it has one.
    """

    kind: str
    value: str | float | None = None

    @property
    def is_specified(self) -> bool:
        return self.kind == SPECIFIED_KIND and self.value is not None


STATED_PRIOR = Alternative(SPECIFIED_KIND)  # the analysis's own `prior`
REFERENCE_PRIOR = Alternative("reference")  # the prior of the data view


@dataclass(frozen=True)
class AlternativeResult:
    """One item's posterior under one prior, at one threshold: a row of the results by prior."""

    alternative: Alternative
    probability: float | None = None
    holds: bool | None = None
    mean: float | None = None
    lower: float | None = None
    upper: float | None = None
    threshold: float | None = None  # as in the spec
    boundary: float | None = None  # the threshold on the judged side
    definition: str | None = None  # of the prior, in plain text
    parts: tuple[PriorPart, ...] = ()  # of a continuous prior, where they are known
    prior_probability: float | None = None  # of presence, for a present-or-absent prior


@dataclass(frozen=True)
class AlternativeCounts:
    """The results by prior of a whole analysis, aggregated for one alternative."""

    alternative: Alternative
    supported: int
    lost: int  # supported under the specified prior only
    gained: int  # supported under this alternative only
