"""The marker and the legend text of each outcome. They match `Outcome.mark` and base.css."""

from typing import TYPE_CHECKING

from priorlens.report.context.outcome import Outcome
from priorlens.report.figures.styles import DATA_COLOR, INK, PRIOR_COLOR, MarkerStyle
from priorlens.report.filters.text_filters import capitalize_first_word, convert_to_text

if TYPE_CHECKING:
    from priorlens.report.context.analysis import AnalysisView

_PARTIAL_SUPPORT = MarkerStyle("#5b9bd0", "circle", 3.6, "half")
_NO_SUPPORT = MarkerStyle("#8a8a8a", "circle", 3.6, "hollow")

# In the order of legends. Outcomes that are not listed have no marker.
OUTCOME_MARKERS = {
    Outcome.BOTH: MarkerStyle(DATA_COLOR, "circle", 4.2),
    Outcome.UNADJUSTED: _PARTIAL_SUPPORT,
    Outcome.WEAK: _PARTIAL_SUPPORT,
    Outcome.PRIOR_ONLY: MarkerStyle(PRIOR_COLOR, "triangle", 3.9),
    Outcome.CONTRADICTED: MarkerStyle("#b3362c", "triangle", 3.9),
    Outcome.DATA_ONLY: MarkerStyle(INK, "inverted_triangle", 3.4, "hollow"),
    Outcome.NEITHER_UNADJUSTED: _NO_SUPPORT,
    Outcome.NEITHER: _NO_SUPPORT,
}
# Every outcome in which the prior, the data or both support the claim.
NOTABLE_OUTCOMES = tuple(key for key, style in OUTCOME_MARKERS.items() if style is not _NO_SUPPORT)


def get_outcome_label(analysis: AnalysisView, outcome: Outcome) -> str:
    return convert_to_text(capitalize_first_word(analysis.wording.label(outcome)))
