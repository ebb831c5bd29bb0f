"""Priors learned from other studies: the predictive of a hierarchical model, as a mixture."""

from priorlens.core.hierarchy.effect import fit_effect_hierarchy
from priorlens.core.hierarchy.proportion import fit_proportion_hierarchy

__all__ = ["fit_effect_hierarchy", "fit_proportion_hierarchy"]
