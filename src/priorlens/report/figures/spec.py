"""What a template requests: a figure as a sequence of panels. Lengths are in millimetres."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

FULL_WIDTH = 170.0  # the text block
SINGLE_WIDTH = 110.0  # one panel
COLUMN_WIDTH = 89.0  # one column of a journal, or a phone's screen
JOURNAL_WIDTHS = (COLUMN_WIDTH, 183.0)
_FULL_WIDTH_KINDS = ("forest.intervals", "table.groups", "network.graph", "studies.forest")


@dataclass(frozen=True)
class PanelSpec:
    """One panel.

    `kind` is "MODULE.NAME". The panel is painted by `draw_NAME(panel, *subjects)` in
    report/figures/MODULE.py. If that module also defines `get_NAME_height(width, *subjects)`,
    its result replaces `height`.
    """

    kind: str
    subjects: tuple[object, ...]
    height: float = 46.0
    title: str | None = None


@dataclass(frozen=True)
class FigureSpec:
    panels: tuple[PanelSpec, ...]
    width: float = FULL_WIDTH

    @classmethod
    def from_panels(cls, panels: Iterable[PanelSpec]) -> Self:
        """As wide as the text block, unless it has one panel that does not need the width."""
        panels = tuple(panels)
        is_single = len(panels) == 1 and panels[0].kind not in _FULL_WIDTH_KINDS
        return cls(panels, SINGLE_WIDTH if is_single else FULL_WIDTH)
