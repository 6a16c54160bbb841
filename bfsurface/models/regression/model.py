"""Is there a slope? The first example of Franck and Gramacy (2020).

y = α + βx + ε, ε ~ N(0, 1/γ). H0: β = 0. H1: β ~ N(mu, 1/phi). In both, α and any covariates have flat priors and
γ ~ Gamma(a, b). `sd` = 1/√phi may stand in place of `phi`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from bfsurface.arrays import Floats
from bfsurface.charts import Band, Chart, Layer, Line, Points, Scale
from bfsurface.errors import InputError
from bfsurface.models._shared.densities import prior_against_likelihood
from bfsurface.models._shared.linear import COVARIATES, G_PRIOR_REFERENCE, OUTCOME, fit_linear
from bfsurface.models._shared.sampling import METHOD_OPTIONS, Sampled
from bfsurface.models.base import (
    POSITIVE,
    Column,
    Description,
    Domain,
    Evaluation,
    Number,
    Reduction,
    Source,
    Text,
    exact,
    whole,
)
from bfsurface.models.regression import simulation
from bfsurface.models.regression.hypothesis import Slope
from bfsurface.numerics.estimators.methods import HypothesisPair
from bfsurface.numerics.linear.g_prior import log_zellner_siow
from bfsurface.numerics.linear.precision import log_precision_mean
from bfsurface.numerics.shortening import thinned
from bfsurface.numerics.special import EPSILON
from bfsurface.text.grammar import counted, join_words
from bfsurface.text.numbers import format_number

if TYPE_CHECKING:
    from bfsurface.tables import Table

DRAWN_ROWS = 1000
ZELLNER_SIOW, ZELLNER_SIOW_SCALE = "Zellner–Siow", 1
MOST_NAMED = 10  # More covariates than this are only counted.


def reduce(table: "Table", inputs: Mapping[str, Any]) -> Reduction:
    """The slope's least-squares statistics, adjusted for any covariates."""
    y, x, covariates = inputs["y"], inputs["x"], inputs["covariates"]
    rows = table.select(numbers=[y, x], either=covariates)
    fit = fit_linear(rows, y, [x], covariates)
    by_covariates, _, residual = squares = fit.squares
    residual_sd = np.sqrt(residual / (rows.count - 2 - fit.covariates))
    statistics = {
        "n": rows.count,
        "estimate": fit.factor[-2, -1] / fit.factor[-2, -2],
        "se": residual_sd / abs(fit.factor[-2, -2]),
        "residual_sd": residual_sd,
        "n_covariates": fit.covariates,
        "covariates_r2": min(by_covariates / sum(squares), 1 - EPSILON) if fit.covariates else None,
        "x_mean": fit.means[-2],
        "y_mean": fit.means[-1],
        "x_name": table.find(x)[:60],
        "y_name": table.find(y)[:60],
        "covariate_names": [table.find(name)[:60] for name in covariates] if len(covariates) <= MOST_NAMED else None,
    }
    drawn = thinned(rows.count, DRAWN_ROWS)
    return Reduction(statistics, fit.notes, {"x": fit.adjusted(-2, drawn).copy(), "y": fit.adjusted(-1, drawn).copy()})


SIMULATION = Source(
    "simulation",
    "Simulation",
    (
        Number(
            "n",
            "Sample size",
            "More points join the same sample.",
            whole(3, 10**7),
            symbol="n",
            default=30,
            view=(5, 500),
            log=True,
        ),
        Number("true_slope", "True slope", "The slope behind the data.", symbol="β", default=2.5, view=(-5, 5)),
        Number(
            "noise_sd",
            "Noise",
            "The spread of the points about the line.",
            POSITIVE,
            symbol="σ",
            default=1,
            view=(0.1, 10),
            log=True,
        ),
        Number("sample_seed", "Sample", "Each number is another random sample.", whole(0, 2**32), default=1, seed=True),
    ),
    contains="the simulation's settings, from which the sample is drawn again",
)
SUMMARY = Source(
    "summary",
    "Summary",
    (
        Number("n", "Sample size", "The number of observations.", whole(3)),
        Number("estimate", "Slope", "The least-squares estimate."),
        Number("se", "Standard error", "Of the slope.", POSITIVE),
        Number("residual_sd", "Residual SD", "R prints it as the residual standard error.", POSITIVE),
        Number("n_covariates", "Covariates", "Other terms, not counting the intercept.", whole(0, 10**4), default=0),
        Number(
            "covariates_r2",
            "R² of the covariates alone",
            "Only Zellner–Siow needs it.",
            Domain(0, 1 - EPSILON),
            optional=True,
        ),
        Number("x_mean", "Mean of the predictor", optional=True, hidden=True),
        Number("y_mean", "Mean of the outcome", optional=True, hidden=True),
        Text("x_name", "Name of the predictor", optional=True, hidden=True),
        Text("y_name", "Name of the outcome", optional=True, hidden=True),
        Text("covariate_names", "Names of the covariates", many=True, optional=True, hidden=True),
    ),
    contains="the regression's summary (sample size, slope, standard error, residual SD, and from a file the "
    "columns' names, two means and the covariates' R²), and no rows of data",
)
TABLE = Source("table", "Your file", (OUTCOME, Column("x", "Predictor", "Its slope is tested."), COVARIATES), reduce)


@dataclass(frozen=True)
class SlopeFit:
    """Least squares after removing the intercept and k covariates. `spread` is the sum of squares of x."""

    n: Any
    k: int
    estimate: Any
    spread: Any
    residual: Any
    x_mean: Any
    y_mean: Any

    @property
    def explained(self) -> Any:
        """The sum of squares that the slope explains."""
        return self.spread * self.estimate**2

    @property
    def residual_df(self) -> Any:
        """The residual degrees of freedom, n − 2 − k."""
        return self.n - 2 - self.k

    @property
    def se(self) -> Any:
        """The slope's standard error."""
        return np.sqrt(self.residual / self.residual_df / self.spread)


class Regression(Sampled):
    """The test of one slope against 0, with a normal prior on it and a gamma prior on the noise precision."""

    name = "regression"
    title = "Regression slope"
    question = "Are variables related?"
    sources = (SIMULATION, SUMMARY, TABLE)
    options = METHOD_OPTIONS
    references = (
        G_PRIOR_REFERENCE,
        "O'Hagan (1995). Fractional Bayes factors for model comparison. "
        "Journal of the Royal Statistical Society B 57, 99–138.",
    )

    @property
    def simulated(self) -> bool:
        """Whether the data are simulated."""
        return self.source == SIMULATION

    def check(self) -> None:
        if self.fit.residual_df < 1:
            raise InputError(
                f"n must be at least {self.fit.k + 3} with {self.fit.k} covariates, not {self.fit.n}.", "n"
            )

    def fit_at(self, values: Mapping[str, Any]) -> SlopeFit:
        """The fit at these values of the simulation's inputs, which broadcast."""
        given = {**self.inputs, **values}
        if self.simulated:
            slope, sd = given["true_slope"], given["noise_sd"]
            x, e, xx, xe, ee = simulation.moments(given["sample_seed"], np.asarray(given["n"], dtype=np.intp))
            return SlopeFit(given["n"], 0, slope + sd * xe / xx, xx, sd**2 * (ee - xe**2 / xx), x, slope * x + sd * e)
        n, k, sd = given["n"], given["n_covariates"], np.float64(given["residual_sd"])
        spread, residual = (sd / given["se"]) ** 2, sd**2 * (n - 2 - k)
        return SlopeFit(n, k, given["estimate"], spread, residual, given["x_mean"] or 0, given["y_mean"] or 0)

    @cached_property
    def fit(self) -> SlopeFit:
        """The least-squares fit at the model's own inputs."""
        return self.fit_at({})

    def declare(self) -> tuple[Number, ...]:
        return tuple(self._numbers[name] for name in ("mu", self._widths[0], "a", "b"))

    def alternatives(self) -> Mapping[str, Number]:
        declared, other = self._widths
        return {declared: self._numbers[other]}

    @property
    def _widths(self) -> tuple[str, str]:
        """The simulation has the paper's precision; real data have an SD, which is in their units."""
        return ("phi", "sd")

    def precision(self, values: Mapping[str, Any]) -> Any:
        """The prior's precision, from whichever form of it the values have."""
        return values["phi"] if "phi" in values else values["sd"] ** -2.0

    @property
    def unit(self) -> str:
        """What the slope is measured in."""
        return f"{self.inputs.get('y_name') or 'y'} per unit of {self.inputs.get('x_name') or 'x'}"

    @cached_property
    def _numbers(self) -> dict[str, Number]:
        if self.simulated:
            reach, phi, a, b = 3.0, 1.0, 1.0, 1.0
        else:
            total = self.fit.residual + self.fit.explained
            phi = self.fit.spread / total
            reach, a, b = 1.5 / np.sqrt(phi), 0.01, 0.01 * total / (self.fit.residual_df + 1)

        def positive(name: str, symbol: str, label: str, help: str, default: float, high: float = 1e100) -> Number:
            view = (default / 1e3, default * 1e3)
            domain, scaled = Domain(1e-100, high), name != "a" and not self.simulated
            return Number(
                name, label, help, domain, symbol=symbol, default=default, view=view, log=True, empirical=scaled
            )

        sd, expected = phi**-0.5, f"The slope that H₁ expects, in {self.unit}."
        numbers = (
            Number("mu", "Prior mean", expected, symbol="μ", default=0, view=(-reach, reach)),
            Number(
                "sd",
                "Prior SD",
                f"How far from that mean the slope may be, in {self.unit}.",
                Domain(1e-50, 1e50),
                default=sd,
                view=(sd / 1e3**0.5, sd * 1e3**0.5),
                log=True,
                empirical=not self.simulated,
            ),
            positive("phi", "φ", "Prior precision", "How sure H₁ is of that slope: 1 / variance.", phi),
            positive("a", "a", "Noise prior shape", "Of the gamma prior on the noise precision.", a, 1e12),
            positive("b", "b", "Noise prior rate", "It expects a noise variance near b / a.", b),
        )
        return {number.name: number for number in numbers}

    def compute_exact(self, values: Mapping[str, Floats]) -> Evaluation:
        """With u = γ (b + SSE/2), BF = (1 + Sβ̂² / (2b + SSE))^s × E[one normal factor] under u ~ Gamma(s, 1)."""
        fit, mu, phi = self.fit_at(values), values["mu"], self.precision(values)
        shape, rate = values["a"] + (fit.residual_df + 1) / 2, values["b"] + fit.residual / 2
        gain = shape * np.log1p(fit.explained / (2 * rate))
        cost, error = log_precision_mean(shape, [(fit.spread / (phi * rate), phi / 2 * (fit.estimate - mu) ** 2)])
        return exact(gain + cost, error + 8 * EPSILON * gain)

    def comparisons(self, values: Mapping[str, Floats]) -> Any:
        fit = self.fit_at(values)
        unit = np.sqrt((2 * values["b"] + fit.residual) / fit.spread)
        centre, shape = (values["mu"] - fit.estimate) / unit, values["a"] + (fit.residual_df + 1) / 2
        cell = np.frompyfunc(lambda *numbers: HypothesisPair(Slope(*map(np.float64, numbers))), 4, 1)
        return cell(centre, self.precision(values) * unit**2, shape, -fit.estimate / unit)

    def rivals(self, values: Mapping[str, Floats]) -> Mapping[str, Floats]:
        fit, rivals = self.fit_at(values), {}
        total = fit.explained + fit.residual
        base = self.inputs.get("covariates_r2") if fit.k else 0
        if base is not None:
            gained, left = ((1 - base) * part / total for part in (fit.explained, fit.residual))
            rivals[ZELLNER_SIOW] = log_zellner_siow(fit.n, fit.k + 1, base + gained, left, ZELLNER_SIOW_SCALE)[0]
            if fit.k:
                rivals[ZELLNER_SIOW] -= log_zellner_siow(fit.n, fit.k, base, 1 - base, ZELLNER_SIOW_SCALE)[0]
        gain, n = np.log1p(fit.explained / fit.residual), fit.n - fit.k
        rivals["BIC"] = (fit.n * gain - np.log(fit.n)) / 2
        # With a training size of 3, the fractional factor's four gamma functions come to B((n − 2)/2, ½) / π.
        rivals["Fractional"] = special.betaln((n - 2) / 2, 0.5) - np.log(np.pi) + (n - 3) / 2 * gain
        return rivals

    def rival_label(self, name: str) -> str:
        return f"{name} (scale {ZELLNER_SIOW_SCALE})" if name == ZELLNER_SIOW else name

    def describe(self) -> Description:
        fit, x, y = self.fit, self.inputs.get("x_name"), self.inputs.get("y_name")
        data = f"{fit.n:,} {'simulated ' if self.simulated else ''}observations"
        data += f" of {y} against {x}" if x and y else ""
        data += f" with a fitted slope of {format_number(fit.estimate)} (SE {format_number(fit.se)})"
        covariates = join_words(self.inputs.get("covariate_names") or [counted(fit.k, "covariate term")])
        data += f", adjusted for {covariates}" if fit.k else ""
        notes = () if self.simulated else ("The default prior and ranges scale with the data's units.",)
        slope = "Normal(mean μ, precision φ)" if "phi" in self.hyperparameters else f"Normal(μ, sd), in {self.unit}"
        prior = f"slope ~ {slope}, and noise precision ~ Gamma(a, b) under both hypotheses"
        return Description("a slope", "no slope", data, prior, notes)

    def charts(self, prior: Mapping[str, float]) -> tuple[Chart, ...]:
        fit, mu, sd = self.fit, prior["mu"], self.precision(prior) ** -0.5
        densities = prior_against_likelihood(
            f"Slope ({self.unit})",
            0,
            lambda slope: -(((slope - mu) / sd) ** 2) / 2,
            (mu - 3.5 * sd, mu + 3.5 * sd),
            lambda slope: (
                -(fit.residual_df + 1) / 2 * np.log1p(fit.spread * (slope - fit.estimate) ** 2 / fit.residual)
            ),
            (fit.estimate - 4.5 * fit.se, fit.estimate + 4.5 * fit.se),
        )
        return densities, self._data_chart()

    def _data_chart(self) -> Chart:
        fit, rows = self.fit, self.rows
        if self.simulated:
            x, noise = simulation.sample(self.inputs["sample_seed"], 0, min(fit.n, DRAWN_ROWS))
            rows = {"x": x, "y": self.inputs["true_slope"] * x + self.inputs["noise_sd"] * noise}
        reach = 2 * np.sqrt(fit.spread / (fit.n - 1))
        x = np.linspace(*((min(rows["x"]), max(rows["x"])) if rows else (fit.x_mean - reach, fit.x_mean + reach)), 31)
        line = fit.y_mean + fit.estimate * (x - fit.x_mean)
        margin = special.stdtrit(fit.residual_df, 0.975) * fit.se * np.sqrt(fit.spread / fit.n + (x - fit.x_mean) ** 2)
        layers: list[Layer] = [Band(x, line - margin, line + margin), Line(x, line)]
        caption = "Least-squares line and its 95% confidence band"
        caption += ", adjusted for the covariates" if fit.k else ""
        if rows:
            layers.insert(0, Points(rows["x"], rows["y"]))
            caption += f". {len(rows['x']):,} of {fit.n:,} points are drawn" if len(rows["x"]) < fit.n else ""
        else:
            caption += ", from the summary alone"
        centred = ", from its mean" if not self.simulated and self.inputs["x_mean"] is None else ""
        x_scale, y_scale = (Scale((self.inputs.get(f"{axis}_name") or axis) + centred) for axis in "xy")
        return Chart("The data and their fit" if rows else "The fit", x_scale, y_scale, tuple(layers), caption + ".")
