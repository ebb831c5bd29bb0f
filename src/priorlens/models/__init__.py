"""The registry of models. A model's module holds its spec schema and the function that binds it."""

from collections.abc import Callable
from dataclasses import dataclass

from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.binding.input_files import InputFiles
from priorlens.registry import Registry
from priorlens.results.rules import Rules
from priorlens.spec.analysis import Analysis


@dataclass(frozen=True)
class Model[A: Analysis = Analysis]:
    spec: type[A]
    bind: Callable[[A, InputFiles, Rules], BoundAnalysis]


MODELS = Registry(
    "priorlens.models",
    Model,
    {
        "effect": "priorlens.models.effect.model:MODEL",
        "proportion": "priorlens.models.proportion:MODEL",
        "rate": "priorlens.models.rate:MODEL",
        "edge": "priorlens.models.edge:MODEL",
        "screening": "priorlens.models.screening:MODEL",
        "variant": "priorlens.models.variant:MODEL",
        "draws": "priorlens.models.draws:MODEL",
    },
)
