"""A test of one effect whose likelihood is known, so that its prior can be integrated over."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.charts import Chart
from bfsurface.models._shared.densities import Span
from bfsurface.models._shared.effect import EffectModel
from bfsurface.models.base import Cost, Evaluation, exact
from bfsurface.numerics.effect.integral import log_bayes_factor
from bfsurface.numerics.effect.likelihood_table import Likelihood
from bfsurface.numerics.effect.peak import peak_log_ratio


class IntegratedEffect(EffectModel):
    """An effect model whose Bayes factor is a quadrature of its `likelihood` against the prior."""

    prior_options = ("prior",)

    def likelihood(self, *shared: Floats) -> Likelihood:
        """The effect's likelihood at flat arrays of the `shared` hyperparameters, whose prior it has integrated out."""
        raise NotImplementedError

    def span(self, *shared: Floats) -> Span:
        """Where the likelihood is worth drawing, at one setting."""
        likelihood = self.likelihood(*shared)
        return likelihood.centre[0] - 4.5 * likelihood.width[0], likelihood.centre[0] + 4.5 * likelihood.width[0]

    def data_charts(self, prior: Mapping[str, float]) -> tuple[Chart, ...]:
        """Charts of the data, shown beside that of the prior."""
        return ()

    @property
    def cost(self) -> Cost:
        """Each setting of the shared hyperparameters needs a likelihood of its own."""
        integrals = 2 if self.null_width else 1
        cell = 1.5e-6 if self.inputs["prior"] == "cauchy" else 5e-6
        return Cost(cell * integrals, point=1e-5 * integrals, nuisance=self.shared)

    def compute(self, values: Mapping[str, Floats]) -> Evaluation:
        shared = [values[name] for name in self.shared]
        return exact(*log_bayes_factor(self.prior_at(values), self.regions, self.likelihood, shared))

    def ceiling(self, prior: Mapping[str, float]) -> float | None:
        h1, h0 = self.regions
        with np.errstate(all="ignore"):
            return None if h0 else peak_log_ratio(self.likelihood(*self.setting(prior)), h1)

    def setting(self, prior: Mapping[str, Any]) -> list[Floats]:
        """The `shared` hyperparameters at this prior, as arrays of length one."""
        return [np.array([prior[name]], dtype=float) for name in self.shared]

    def charts(self, prior: Mapping[str, float]) -> tuple[Chart, ...]:
        with np.errstate(all="ignore"):
            setting = self.setting(prior)
            chart = self.prior_chart(prior, self.likelihood(*setting).curve, self.span(*setting))
            return chart, *self.data_charts(prior)
