"""Any model, from one fit: BF(new prior) = BF(fitted prior) × the posterior mean of p_new / p_fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bfsurface.arrays import Floats, mesh
from bfsurface.charts import STANDARD_ERROR, Band, Chart, Line, Rule, Scale, over_axes
from bfsurface.errors import InputError, quoted
from bfsurface.models._shared.effect import DF, EFFECT, FAMILIES, NULL_WIDTH, SIDE, SPREAD, Effect, EffectModel
from bfsurface.models.base import (
    Choice,
    Column,
    Cost,
    Description,
    Domain,
    Evaluation,
    Example,
    Mark,
    Number,
    Numbers,
    Reduction,
    Source,
    Text,
    whole,
)
from bfsurface.models.posterior.anchor import Anchor, savage_dickey
from bfsurface.models.posterior.histogram import Histogram, summarise
from bfsurface.models.posterior.likelihood import ImpliedLikelihood
from bfsurface.numerics.effect.priors import effect_prior
from bfsurface.numerics.shortening import rounded
from bfsurface.text.numbers import format_number

if TYPE_CHECKING:
    from bfsurface.tables import Table

FEWEST_DRAWS, FEWEST_EFFECTIVE, FEWEST_BINS = 100, 40, 20
LARGEST_ERROR, LARGEST_UNSEEN, LARGEST_PARETO = 0.25, 0.2, 0.7
PRIORS_AT_ONCE = 256  # Their bins then stay in the processor's cache.


def reduce(table: "Table", inputs: Mapping[str, Any]) -> Reduction:
    from bfsurface.tables.draws import read_draws

    name, draws, chain, notes = read_draws(table, inputs["parameter"])
    unit = inputs["fitted_scale"]
    if not (EFFECT.contains(draws).all() and EFFECT.contains(draws / unit).all()):
        raise InputError(f"The draws of {quoted(name)} are too large. Rescale them.", "parameter")
    # In the prior's own scale, and rid of the division's last digits, the bins are the same in any units.
    draws = np.round(draws / unit, 12 - int(np.log10(max(np.quantile(np.abs(draws), 0.75) / unit, SPREAD.low))))
    if (distinct := np.unique(draws).size) < FEWEST_DRAWS:
        message = f"{quoted(name)} has {distinct} different values; at least {FEWEST_DRAWS} draws are needed."
        raise InputError(message, "parameter")
    if np.ptp(draws) * min(unit, 1) <= SPREAD.low:
        raise InputError(f"The draws of {quoted(name)} are too small. Rescale them.", "parameter")
    histogram = summarise(draws, chain)
    statistics = {"edges": histogram.edges, "counts": histogram.counts, "effective": histogram.effective}
    return Reduction({**inputs, **statistics, "edge_unit": unit, "parameter": name[:60]}, notes)


FIT = (
    Choice("fitted_prior", "Fitted prior", "The prior that this parameter had in your model.", FAMILIES),
    Number("fitted_location", "Its location", "", EFFECT, default=0),
    Number("fitted_scale", "Its scale", "For a normal prior the SD, not the precision.", SPREAD),
    Number("fitted_df", "Its degrees of freedom", "", DF, optional=True, when=("fitted_prior", ("student",))),
    Number(
        "anchor_log_bf",
        "Known ln BF₁₀",
        "Under the fitted prior, against a value of 0. Needed if the draws do not reach 0.",
        Domain(-1e12, 1e12),
        optional=True,
    ),
)
TABLE = Source("table", "Your draws", (Column("parameter", "Parameter", "It is tested against 0."), *FIT), reduce)
HISTOGRAM = Source(
    "histogram",
    "Histogram of the draws",
    (
        Text("parameter", "Parameter", default="the parameter", hidden=True),
        *FIT,
        Numbers("edges", "Edges of the bins", domain=EFFECT, limit=200, hidden=True),
        Number("edge_unit", "The unit of the edges", domain=SPREAD, default=1, hidden=True),
        Numbers("counts", "Draws in each bin", domain=whole(1, 10**9), limit=200, hidden=True),
        Number("effective", "Effective draws", domain=whole(1), hidden=True),
    ),
    hidden=True,
    contains="the tested parameter's name, its fitted prior and a fine histogram of its draws, and no other parameter",
)


@dataclass(frozen=True, eq=False)
class Posterior(EffectModel):
    name = "posterior"
    title = "Posterior draws"
    question = "I fitted my own model"
    sources = (TABLE, HISTOGRAM)
    options = (
        Choice("prior", "Prior on the effect", "", {"fitted": "As fitted", **FAMILIES}, default="fitted"),
        SIDE,
        NULL_WIDTH,
    )
    examples = (
        Example(
            "sleep",
            "Two sleeping drugs, fitted in JAGS",
            "JAGS draws for the ten patients of Cushny and Peebles (1905), as given by Student (1908).",
            {"parameter": "delta", "fitted_prior": "cauchy", "fitted_scale": 1},
            "sleep_draws.csv",
        ),
    )
    references = (
        "Vehtari, Simpson, Gelman, Yao and Gabry (2024). Pareto smoothed importance sampling. "
        "Journal of Machine Learning Research 25(72), 1–58.",
        "Dickey and Lientz (1970). The weighted likelihood ratio, sharp hypotheses about chances, the order of a "
        "Markov chain. Annals of Mathematical Statistics 41, 214–226.",
    )

    def __post_init__(self) -> None:
        if self.inputs["prior"] == "fitted":
            object.__setattr__(self, "inputs", {**self.inputs, "prior": self.inputs["fitted_prior"]})

    @classmethod
    def tabulate(cls, data: Any) -> Any:
        from bfsurface.tables.draws import posterior_frame

        return posterior_frame(data)

    @cached_property
    def draws(self) -> Histogram:
        return Histogram(
            self.inputs["edges"] * self.inputs["edge_unit"], self.inputs["counts"], self.inputs["effective"]
        )

    @cached_property
    def likelihood(self) -> ImpliedLikelihood:
        fitted = (np.full((1, 1), self.inputs[f"fitted_{name}"] or 0.0) for name in ("location", "scale", "df"))
        return ImpliedLikelihood(self.draws, effect_prior(self.inputs["fitted_prior"], *fitted))

    @cached_property
    def anchor(self) -> Anchor | None:
        if (given := self.inputs["anchor_log_bf"]) is not None:
            return Anchor(-given, self.draws.counts / self.draws.total)
        return savage_dickey(self.likelihood)

    def check(self) -> None:
        draws, name = self.draws, quoted(self.inputs["parameter"])
        if self.inputs["fitted_prior"] == "student" and self.inputs["fitted_df"] is None:
            raise InputError(f"fitted_df is needed for a Student prior: give {DF}.", "fitted_df")
        if draws.edges.size != draws.counts.size + 1 or (np.diff(draws.edges) <= 0).any():
            raise InputError("edges must rise, and be one more than counts.", "edges")
        if not EFFECT.contains(draws.edges).all():
            raise InputError(f"Each of edges, times edge_unit, must be {EFFECT}.", "edges")
        super().check()  # It reads the histogram's quantiles.
        if draws.effective > draws.total:
            raise InputError(
                f"effective must be at most the {draws.total:,.0f} draws, not {draws.effective}.", "effective"
            )
        if draws.counts.size < FEWEST_BINS or draws.counts.max() > draws.total / 4:
            raise InputError(f"The draws of {name} repeat too much to be of a continuous parameter.", "parameter")
        if _stop_at_zero(draws):
            raise InputError(f"The draws of {name} stop dead at 0. Refit under a prior that is not cut.", "parameter")
        if not np.ptp(self.likelihood.log_levels) < 600:
            raise InputError(f"The draws of {name} cannot have come from this fitted prior.", "fitted_scale")
        if not (self.regions[1] or self.anchor or draws.effective < FEWEST_EFFECTIVE):
            raise InputError(
                f"Savage–Dickey cannot anchor the surface: too few draws of {name} lie around 0. Give anchor_log_bf, "
                "the natural log of the Bayes factor under the fitted prior, from bridge sampling for instance.",
                "anchor_log_bf",
            )

    @property
    def noisy(self) -> bool:
        return True

    @property
    def cost(self) -> Cost:
        return Cost((1.2e-5 if self.inputs["prior"] == "student" else 6e-6) * (1.5 if self.regions[1] else 1))

    @cached_property
    def effect(self) -> Effect:
        scale, spread = self.inputs["fitted_scale"], self.draws.spread
        ends = (0, self.inputs["fitted_location"], self.draws.quantile(0.01), self.draws.quantile(0.99))
        reach = rounded(1.1 * max(map(abs, ends)), 2)
        scales = rounded(min(spread, scale) / 10, 2), rounded(max(3 * reach, 3 * scale), 2)
        name = self.inputs["parameter"]
        return Effect(symbol=name, label=name, scale=scale, locations=(-reach, reach), scales=scales)

    def declare(self) -> tuple[Number, ...]:
        numbers = super().declare()
        return tuple(replace(each, default=self.inputs[f"fitted_{each.name}"] or each.default) for each in numbers)

    def marks(self) -> tuple[Mark, ...]:
        same = self.inputs["prior"] == self.inputs["fitted_prior"]
        return tuple(Mark("fitted", name, self.inputs[f"fitted_{name}"]) for name in self.hyperparameters if same)

    def compute(self, values: Mapping[str, Floats]) -> Evaluation:
        log_bf, error, unseen, pareto, sparse = self._reweight(values)
        if self.draws.effective < FEWEST_EFFECTIVE:
            reason = f"the chains are worth fewer than {FEWEST_EFFECTIVE} independent draws"
            return Evaluation(log_bf, error, {reason: np.ones(log_bf.shape, dtype=bool)})
        beyond = ~((unseen < LARGEST_UNSEEN) & (pareto < LARGEST_PARETO))
        doubts = {
            "the prior reaches beyond the draws": beyond,
            "too few draws lie where the prior does": ~beyond & ~(sparse < LARGEST_ERROR),
        }
        return Evaluation(log_bf, error, doubts)

    def _reweight(self, values: Mapping[str, Floats]) -> Floats:
        """Log BF, its error, the unseen share, Pareto k and the error of the reweighting alone, along a first axis."""
        cells = np.broadcast_arrays(*values.values())
        columns = np.reshape(cells, (len(cells), -1, 1))
        blocks = np.split(columns, range(PRIORS_AT_ONCE, cells[0].size, PRIORS_AT_ONCE), axis=1)
        results = [self._reweight_block(dict(zip(values, block, strict=True))) for block in blocks]
        return np.concatenate(results, axis=1).reshape(5, *cells[0].shape)

    def _reweight_block(self, values: Mapping[str, Floats]) -> Floats:
        likelihood, prior = self.likelihood, self.prior_at(values)
        means = [likelihood.mean(prior, region) for region in self.regions if region]
        null = means[1] if len(means) > 1 else self.anchor or Anchor(np.nan, np.zeros(1))
        unseen, pareto = sum(mean.unseen for mean in means), np.max([mean.pareto for mean in means], axis=0)
        # A bin that both hypotheses share does not cancel, since each has its own part of it.
        extra = null.bias if isinstance(null, Anchor) else likelihood.error(np.sqrt(means[0].shares * null.shares))
        error = np.sqrt(likelihood.error(means[0].shares - null.shares) ** 2 + (unseen / 2) ** 2 + extra**2)
        sparse = np.max([likelihood.error(mean.shares) for mean in means], axis=0)
        return np.array([means[0].log_value - null.log_value, error, unseen, pareto, sparse])

    def _advice(self) -> str:
        """A wider prior helps only if the fitted one, rather than the data, is what ends the draws."""
        if self.draws.effective < FEWEST_EFFECTIVE:
            return "Every cell is masked. Run the chains for longer, and check that they agree."
        top = self.likelihood.log_levels[self.draws.counts >= np.median(self.draws.counts)].max()
        if all(level < top - 2 for _, level, _ in self.likelihood.trends):
            return "To fill a masked cell, refit under its prior."
        location = self.inputs["fitted_location"]
        scale = max(3 * self.inputs["fitted_scale"], 2 * abs(self.draws.quantile(0.5) - location))
        return f"To fill masked cells, refit under a wider prior, such as Cauchy({format_number(location)}, {format_number(scale, 2)})."

    def describe(self) -> Description:
        inputs, draws = self.inputs, self.draws
        names = ("location", "scale", "df")[: 2 + (inputs["fitted_prior"] == "student")]
        fitted = ", ".join(format_number(inputs[f"fitted_{name}"], 4) for name in names)
        data = (
            f"{draws.total:,.0f} posterior draws of {inputs['parameter']} (worth {draws.effective:,} independent ones)"
            f", fitted under {FAMILIES[inputs['fitted_prior']]}({fitted})"
        )
        notes = ["The parameter's prior must be independent of the model's other priors, which stay as they were."]
        if not self.regions[1] and inputs["anchor_log_bf"] is not None:
            notes.append("The surface rests on the Bayes factor that you gave. Its own error is not counted.")
        elif not self.regions[1] and self.anchor:
            noise = float(self.likelihood.error(self.anchor.shares - draws.counts / draws.total))
            error = format_number(np.hypot(noise, self.anchor.bias), 2)
            notes.append(f"Savage–Dickey anchors the surface, with a standard error of {error} at the fitted prior.")
        return self.description(data, notes=(*notes, self._advice()))

    def charts(self, prior: Mapping[str, float]) -> tuple[Chart, ...]:
        draws, label = self.draws, self.inputs["parameter"]
        x, density, log_levels = self.likelihood.outline
        span = x[0], x[-1]
        against = self.prior_chart(prior, lambda at: np.interp(at, x, log_levels, -np.inf, -np.inf), span)
        caption = "The likelihood is the draws' density over their fitted prior. " + against.caption
        fitted = np.exp(self.likelihood.fitted.log_density(x)[0])
        layers = (
            Band(x, np.zeros_like(x), density, "Posterior draws", "data"),
            Line(x, fitted, "Fitted prior", "second"),
            Rule(x=0, label="H₀"),
        )
        inside = f"Median {format_number(draws.quantile(0.5))}; 95% lie from {format_number(draws.quantile(0.025))} to "
        drawn = Chart(
            "The draws", Scale(label), Scale("Density"), layers, f"{inside}{format_number(draws.quantile(0.975))}."
        )
        return replace(against, caption=caption), drawn

    def diagnostics(
        self, prior: Mapping[str, float], grid: Mapping[str, Floats], threshold: float
    ) -> tuple[Chart, ...]:
        with np.errstate(all="ignore"):
            values = self.complete({**prior, **mesh(grid)})
            pareto = self._reweight(values)[3]
        found = self.evaluate(values)
        errors, shapes = np.where(found.reliable, found.error, np.nan), np.maximum(pareto, 0)
        caption = f"Above {LARGEST_PARETO} a cell is masked. It is 0 where no ratio near an end of the draws is large."
        return (
            over_axes(
                self.chart_axes(grid), errors, LARGEST_ERROR, "Monte Carlo error", STANDARD_ERROR, "Gaps are masked."
            ),
            over_axes(self.chart_axes(grid), shapes, 1, "Tail of the importance ratios", "Pareto k", caption),
        )


def _stop_at_zero(draws: Histogram) -> bool:
    """Whether the draws run up to 0 at full density and end there, as under a half-normal prior."""
    for shares in ((0, 0.01, 0.05), (1, 0.99, 0.95)):
        end, near, far = map(draws.quantile, shares)
        if abs(end) < abs(near - end) < abs(far - near) / 2:
            return True
    return False
