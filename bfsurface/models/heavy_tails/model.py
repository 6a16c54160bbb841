"""Student-t against Gaussian errors in a regression. The third example of Franck and Gramacy (2020).

H1: errors ~ Student-t(ν) with ν ~ Gamma(nu_shape, nu_rate). H0: Gaussian errors. B(ν) = m(y | ν) / m(y | Gaussian)
does not depend on the prior, so a table is reduced to that curve once, and BF = ∫ B(ν) p(ν) dν.
"""

import json
from collections.abc import Mapping
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.charts import Chart
from bfsurface.errors import InputError
from bfsurface.models.base import Cost, Description, Domain, Evaluation, Example, Model, Number
from bfsurface.models.base.sources import EXAMPLES
from bfsurface.models.heavy_tails import charts
from bfsurface.models.heavy_tails.average import LARGEST_SHAPE, Averager, panels
from bfsurface.models.heavy_tails.curve import LARGEST_CUT, LOWEST, TailCurve
from bfsurface.models.heavy_tails.limits import check_jpr, refusing_exact_fits
from bfsurface.models.heavy_tails.problem import Problem, sweep_seconds
from bfsurface.models.heavy_tails.sources import CURVE, JPR_RATES, ROWS, TABLE
from bfsurface.text.grammar import counted

LARGEST_ERROR = 0.25
FITTED_EXAMPLE = EXAMPLES / "heavy_tails_fit.json"
SIMULATED = "Simulated by bfsurface: 200 rows, 7 predictors of which 3 have no effect, and Student-t₅ errors."


class HeavyTails(Model):
    """The test of Student-t against Gaussian errors, under a gamma prior on the degrees of freedom."""

    name = "heavy-tails"
    title = "Heavy-tailed errors"
    question = "Are there outliers?"
    sources = (TABLE, CURVE, ROWS)
    noisy = True  # Both methods rest on Markov chains.
    examples = (
        Example("fitted", "Simulated t₅ errors, already fitted", SIMULATED, json.loads(FITTED_EXAMPLE.read_bytes())),
        Example("simulated", "The same data, to fit afresh", SIMULATED, {"y": "y"}, "heavy_tails.csv"),
    )
    references = (
        "Jacquier, Polson and Rossi (2004). Bayesian analysis of stochastic volatility models with fat-tails and "
        "correlated errors. Journal of Econometrics 122, 185–212.",
        "Gramacy and Pantaleo (2010). Shrinkage regression for multivariate inference with missing data, and an "
        "application to portfolio balancing. Bayesian Analysis 5, 237–262.",
        "Meng and Schilling (2002). Warp bridge sampling. Journal of Computational and Graphical Statistics "
        "11, 552–586.",
    )

    @property
    def fitted(self) -> bool:
        """Whether the inputs are a fitted curve, rather than rows for the paper's estimator."""
        return self.source is CURVE

    @cached_property
    def curve(self) -> TailCurve:
        """The fitted B(ν), with the Gaussian rung put first."""
        given = self.inputs
        slack = given["log_b_slack"] if given["log_b_slack"].size else np.zeros_like(given["nu"])
        return TailCurve(
            np.r_[np.inf, given["nu"]], np.r_[0, given["log_b"]], np.r_[0, given["log_b_se"]], np.r_[0, slack]
        )

    @cached_property
    def average(self) -> Averager:
        """The function from a prior's shape and rate to ∫ B(ν) p(ν) dν."""
        return Averager(self.curve)

    @cached_property
    def columns(self) -> Floats:
        """The data for the paper's estimator: each predictor's values, and then the outcome's."""
        return np.r_[self.inputs["design"], self.inputs["outcomes"]].reshape(-1, self.inputs["outcomes"].size)

    def check(self) -> None:
        """Refuse lists that no table or fit could have given."""
        given = self.inputs
        if not self.fitted:
            if not given["outcomes"].size or given["design"].size % given["outcomes"].size:
                raise InputError("design must hold as many values for each predictor as there are outcomes.", "design")
            if not np.ptp(self.columns[:-1], axis=1).all():
                raise InputError("Each predictor in design must vary.", "design")
            return check_jpr(self.columns, given["draws"])
        nu = given["nu"]
        if nu.size < 4 or nu[-1] != LOWEST or np.any(nu[1:] > nu[:-1] * (1 - 1e-8)):
            raise InputError(f"nu must be at least 4 values that fall to {LOWEST}.", "nu")
        sizes = dict.fromkeys(["log_b", "log_b_se"], nu.size)
        if given["log_b_slack"].size:
            sizes["log_b_slack"] = nu.size
        sizes |= {"r_hat": nu.size + 1, "effective_draws": nu.size + 1, "jpr_runs": len(JPR_RATES)}
        for name, size in sizes.items():
            if given[name].size != size:
                raise InputError(f"{name} must have {size} values here, not {given[name].size}.", name)
        if np.any(np.diff(given["log_b_se"]) < 0):
            raise InputError("log_b_se must not fall from one rung to the next.", "log_b_se")
        if len(panels(self.curve, 1)) > 5000:
            raise InputError("log_b bends too sharply to be a fitted curve.", "log_b")

    def declare(self) -> tuple[Number, ...]:
        """The shape and rate of the prior on ν."""
        shape = "Of the gamma prior on the degrees of freedom ν. 1 makes it exponential."
        rate = "The prior mean of ν is a / b. Smaller ν means heavier tails."
        shapes, rates = Domain(1e-10, LARGEST_SHAPE), Domain(1e-10, 1e10)
        return (
            Number("nu_shape", "Prior shape", shape, shapes, symbol="a", default=1, view=(0.01, 100), log=True),
            Number("nu_rate", "Prior rate", rate, rates, symbol="b", default=0.1, view=(0.001, 10), log=True),
        )

    @cached_property
    def cost(self) -> Cost:
        """A quadrature for each prior or, once the compiled sampler has loaded, a whole chain."""
        if self.fitted:
            return Cost(5e-7 + 5e-8 * len(panels(self.curve, 100)), setup=0.002)
        run = 0.003 + 1.2 * self.inputs["draws"] * sweep_seconds(self.columns.shape[1], len(self.columns) - 1)
        return Cost(run, setup=1.0)

    def compute(self, values: Mapping[str, Floats]) -> Evaluation:
        """The log Bayes factor, masked where the curve or the chain cannot support the prior."""
        if not self.fitted:
            return self._run_jpr(*np.broadcast_arrays(values["nu_shape"], values["nu_rate"]))
        found = self.average(values["nu_shape"], values["nu_rate"])
        allowed = LARGEST_ERROR + 0.002 * np.abs(found.log_bf)
        doubts = {
            f"the prior puts too much weight on ν below {LOWEST}": found.log_cut > np.log(LARGEST_CUT),
            "the chains disagree at values of ν that matter to this prior": found.slack > allowed,
            "the curve is too uncertain here and needs more draws": found.error > 2 * allowed,
        }
        return Evaluation(found.log_bf, np.hypot(found.error, found.slack), doubts)

    def _run_jpr(self, shapes: Floats, rates: Floats) -> Evaluation:
        from bfsurface.models.heavy_tails import jpr

        problem = Problem.standardised(self.columns, self.inputs["shrinkage"])
        jobs = zip(shapes.flat, rates.flat, repeat(self.inputs["seed"]))
        with refusing_exact_fits():
            runs = list(jpr.runs(problem, self.inputs["draws"], jobs))
        log_bf, error, reliable = (np.reshape(part, shapes.shape) for part in zip(*runs, strict=True))
        return Evaluation(log_bf, error, {"the chain made too few draws that suit Gaussian errors": ~reliable})

    def describe(self) -> Description:
        """The hypotheses, data and prior in words, with how the result was sampled."""
        given = self.inputs
        if self.fitted:
            n, p, shrinkage = given["n"], given["p"], given["fitted_shrinkage"]
            note = (
                f"The curve B(ν) was fitted by bfsurface {given['fitted_version']} with seed {given['fitted_seed']}, "
                f"from at least {given['fitted_draws']:,} draws at each of {given['r_hat'].size} values of ν."
            )
        else:
            n, p, shrinkage = self.columns.shape[1], len(self.columns) - 1, given["shrinkage"]
            note = (
                f"Each value is one run of the Jacquier–Polson–Rossi estimator, of {given['draws']:,} draws with seed "
                f"{given['seed']}. It is noisy, and biased towards heavy tails."
            )
        data = f"{n:,} observations" + (f" of {given['y_name']}" if given["y_name"] else "")
        data += f" with {counted(p, 'candidate predictor')}" if p else ""
        prior = f"{shrinkage} shrinkage with variable selection under both hypotheses, and " if p else ""
        prior += "degrees of freedom ν ~ Gamma(shape a, rate b)"
        return Description("heavy-tailed errors", "Gaussian errors", data, prior, (note,))

    @cached_property
    def _nu_range(self) -> tuple[float, float]:
        return LOWEST, max(1000, 2 * self.curve.nu[1]) if self.fitted else 1000

    @cached_property
    def _curve_chart(self) -> Chart:
        return charts.evidence(self.curve, self._nu_range)

    def charts(self, prior: Mapping[str, float]) -> tuple[Chart, ...]:
        """The curve, if there is one, and the prior on ν."""
        curve = self.curve if self.fitted else None
        chart = charts.prior(prior["nu_shape"], prior["nu_rate"], curve, self._nu_range)
        return (self._curve_chart, chart) if self.fitted else (chart,)

    def diagnostics(
        self, prior: Mapping[str, float], grid: Mapping[str, Floats], threshold: float
    ) -> tuple[Chart, ...]:
        """The curve beside the paper's estimator, and the chains' convergence."""
        if not self.fitted:
            return ()
        return (charts.against_jpr(self, JPR_RATES), *charts.convergence(self.inputs))

    def downloads(self, prior: Mapping[str, float], threshold: float) -> Mapping[str, Mapping[str, Any]]:
        """The curve as a table."""
        if not self.fitted:
            return {}
        return {"The curve B(ν)": {name: getattr(self.curve, name)[1:] for name in ("nu", "log_b", "se", "slack")}}
