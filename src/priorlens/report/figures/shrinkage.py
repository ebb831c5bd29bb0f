"""MA plots of a DESeq2 table, before and after shrinkage."""

import numpy as np

from priorlens.report.figures.panel import Panel
from priorlens.report.figures.styles import DATA_COLOR, INK, LIGHT_GREY, MarkerStyle
from priorlens.report.figures.ticks import get_ratio_ticks, pad_range
from priorlens.results.shrinkage import Shrinkage

_OTHER_MARKER = MarkerStyle(LIGHT_GREY, size=2)


def draw_ma(panel: Panel, shrinkage: Shrinkage, is_shrunken: bool, hit_label: str) -> None:
    """Both panels have the same axes, which hold every hit and nearly all other genes."""
    assert shrinkage.mean_counts is not None
    has_count = shrinkage.mean_counts > 0
    x, is_hit = np.log(shrinkage.mean_counts[has_count]), shrinkage.is_hit[has_count]
    y = (shrinkage.shrunken if is_shrunken else shrinkage.unshrunken)[has_count]
    magnitudes = np.abs(shrinkage.unshrunken)
    limit = max(np.quantile(magnitudes, 0.995), magnitudes[shrinkage.is_hit].max(initial=0))
    hit_marker = MarkerStyle(INK if is_shrunken else DATA_COLOR, size=2)
    panel.add_margins(12)
    panel.draw_legend([(hit_label, hit_marker), ("Other genes", _OTHER_MARKER)])
    panel.x_range, panel.y_range = pad_range(x, 0.03), pad_range([-limit, limit], 0.03)
    panel.draw_markers(x[~is_hit], y[~is_hit], _OTHER_MARKER)
    panel.draw_markers(x[is_hit], y[is_hit], hit_marker)
    panel.draw_horizontal_line(0)
    panel.draw_x_axis("Mean normalised count", get_ratio_ticks(*panel.x_range))
    panel.draw_y_axis("log2 fold change")
