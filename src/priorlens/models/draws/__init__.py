"""`draws`: a model fitted elsewhere, audited through its MCMC draws."""

from priorlens.models import Model
from priorlens.models.draws.binding import bind_draws
from priorlens.models.draws.schema import Fitted

MODEL = Model(Fitted, bind_draws)
