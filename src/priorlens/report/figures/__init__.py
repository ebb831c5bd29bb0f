"""Figures: a FigureSpec is painted into a Drawing, which is rendered as SVG, PDF or PNG."""
