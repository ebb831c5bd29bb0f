"""The likelihoods of an estimate with a standard error."""

from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.likelihoods.student_t import StudentT

type EstimateLikelihood = Gaussian | StudentT
