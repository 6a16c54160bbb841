"""Does a rate differ from a given value? H1: rate ~ Beta(a, b). H0: a point, or a beta distribution too."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from bfsurface.arrays import Floats
from bfsurface.charts import Chart
from bfsurface.errors import InputError
from bfsurface.models._shared import reported_results
from bfsurface.models._shared.counts import OUTCOME, SUCCESS, TOTALS, tally
from bfsurface.models._shared.densities import beta_span, prior_against_likelihood
from bfsurface.models._shared.effect import SIDE
from bfsurface.models._shared.groups import compared
from bfsurface.models._shared.sampling import METHOD_OPTIONS, Sampled
from bfsurface.models.base import (
    Cost,
    Description,
    Domain,
    Evaluation,
    Example,
    Mark,
    Number,
    Reading,
    Reduction,
    Source,
    Text,
    exact,
    whole,
)
from bfsurface.models.binomial.beta_binomial import log_bayes_factor
from bfsurface.models.binomial.hypothesis import Rate
from bfsurface.numerics.estimators.methods import HypothesisPair
from bfsurface.numerics.special import log_beta_density
from bfsurface.text.numbers import format_number

if TYPE_CHECKING:
    from bfsurface.tables import Table

SHAPE = Domain(1e-100, 1e12)


def reduce(table: "Table", inputs: Mapping[str, Any]) -> Reduction:
    """The successes and trials in all rows together."""
    found = tally(table, inputs)
    statistics = {"successes": found.successes.sum(), "trials": found.trials.sum(), "y_name": found.counted}
    return Reduction(statistics, found.rows.notes)


TABLE = Source("table", "Your file", (OUTCOME, SUCCESS, *TOTALS), reduce)
COUNTS = Source(
    "counts",
    "Counts",
    (
        Number("successes", "Successes", domain=whole(0)),
        Number("trials", "Trials", domain=whole(1)),
        Text("y_name", "Name of a success", optional=True, hidden=True),
    ),
    contains="the numbers of successes and trials, and from a file the name of a success, but no rows of data",
)


class Binomial(Sampled):
    """The test of a binomial rate with a beta prior, against a point or another beta prior."""

    name = "binomial"
    title = "One proportion"
    question = "Do rates differ?"
    sources = (COUNTS, TABLE)
    options = (
        Number("null", "Rate under H₀", "", Domain(0, 1, open=True), default=0.5),
        replace(SIDE, label="H₁ says the rate", options={"two": "differs", "greater": "is higher", "less": "is lower"}),
        Number("null_a", "Beta null: a", "Give both to make H₀ a beta distribution.", SHAPE, optional=True),
        Number("null_b", "Beta null: b", "", SHAPE, optional=True),
        *METHOD_OPTIONS,
    )
    mark_origins = {"uniform": "JASP's default"}  # noqa: RUF012
    references = (
        "Wagenmakers, Lodewyckx, Kuriyal and Grasman (2010). Bayesian hypothesis testing for psychologists: a tutorial "
        "on the Savage–Dickey method. Cognitive Psychology 60, 158–189.",
    )
    examples = (
        Example("nine", "Nine successes in ten trials", "A textbook case.", {"successes": 9, "trials": 10}),
        Example(
            "coins",
            "Do coins land on the side they started?",
            "350,757 coin flips (Bartoš et al. 2023, arXiv 2310.04153).",
            {"successes": 178079, "trials": 350757, "side": "greater"},
        ),
    )

    @classmethod
    def readings(cls, text: str) -> tuple[Reading, ...]:
        """The reading of a lone 9/10 or 9 of 10."""
        if len(found := reported_results.fractions(text)) != 1:
            return ()
        successes, trials = found[0]
        return (Reading(f"{successes:,} successes in {trials:,} trials", {"successes": successes, "trials": trials}),)

    def check(self) -> None:
        successes, trials = self.inputs["successes"], self.inputs["trials"]
        if successes > trials:
            raise InputError(f"successes must be at most trials = {trials}, not {successes}.", "successes")
        if (self.inputs["null_a"] is None) != (self.inputs["null_b"] is None):
            missing = "null_a" if self.inputs["null_a"] is None else "null_b"
            raise InputError(f"{missing} is needed too: a beta null takes both null_a and null_b.", missing)
        super().check()

    @property
    def point_null(self) -> bool:
        return self.inputs["null_a"] is None

    @property
    def directional(self) -> bool:
        """A null that is not symmetric about ½ gives a two-sided test a direction too."""
        return super().directional or self.inputs["null"] != 0.5 or self.inputs["null_a"] != self.inputs["null_b"]

    def sides(self) -> Mapping[str, str]:
        y = self.inputs["y_name"]
        return compared(f"rate of {y}" if y else "rate", format_number(self.inputs["null"], 6))

    @property
    def exact_cost(self) -> Cost:
        return Cost(3e-7 if self.inputs["side"] == "two" else 5e-6)

    def declare(self) -> tuple[Number, ...]:
        return tuple(
            Number(name, f"Prior {what}", help, SHAPE, symbol=name, default=1, view=(0.1, 100), log=True)
            for name, what, help in (
                ("a", "successes", "Larger values make H₁ expect a higher rate."),
                ("b", "failures", "Larger values make H₁ expect a lower rate."),
            )
        )

    def compute_exact(self, values: Mapping[str, Floats]) -> Evaluation:
        inputs = self.inputs
        counts = inputs["successes"], inputs["trials"] - inputs["successes"]
        h0 = None if self.point_null else (inputs["null_a"], inputs["null_b"])
        return exact(*log_bayes_factor(*counts, values["a"], values["b"], inputs["null"], inputs["side"], h0))

    def comparisons(self, values: Mapping[str, Floats]) -> Any:
        inputs = self.inputs
        data = inputs["successes"], inputs["trials"] - inputs["successes"], inputs["null"]
        h0 = None if self.point_null else Rate(inputs["null_a"], inputs["null_b"], *data)
        cell = np.frompyfunc(lambda a, b: HypothesisPair(Rate(a, b, *data, inputs["side"]), h0), 2, 1)
        return cell(values["a"], values["b"])

    def ceiling(self, prior: Mapping[str, float]) -> float | None:
        """The likelihood peaks at the observed rate, or at the null if that rate is on the other side."""
        successes, trials, null = (self.inputs[name] for name in ("successes", "trials", "null"))
        if not self.point_null:
            return None
        if {"two": 1, "greater": successes - trials * null, "less": trials * null - successes}[self.inputs["side"]] < 0:
            return 0.0
        return float(special.rel_entr([successes, trials - successes], [trials * null, trials * (1 - null)]).sum())

    def marks(self) -> tuple[Mark, ...]:
        return tuple(Mark(label, name, value) for name in "ab" for label, value in (("Jeffreys", 0.5), ("uniform", 1)))

    def describe(self) -> Description:
        inputs, null = self.inputs, format_number(self.inputs["null"], 6)
        relation = {"two": "other than", "greater": "above", "less": "below"}[inputs["side"]]
        h1, h0 = f"a rate {relation} {null}", f"a rate of {null}"
        if inputs["null_a"] is not None:
            h1 = "a rate from your prior" if inputs["side"] == "two" else h1
            h0 = f"a rate from Beta({format_number(inputs['null_a'], 6)}; {format_number(inputs['null_b'], 6)})"
        prior = "rate ~ Beta(a, b)" + (f", cut to rates {relation} {null}" if inputs["side"] != "two" else "")
        data = f"{inputs['successes']:,} successes in {inputs['trials']:,} trials"
        return Description(h1, h0, data + (f", counting {inputs['y_name']}" if inputs["y_name"] else ""), prior)

    def charts(self, prior: Mapping[str, float]) -> tuple[Chart, ...]:
        null, side, a, b = self.inputs["null"], self.inputs["side"], prior["a"], prior["b"]
        data = self.inputs["successes"] + 1, self.inputs["trials"] - self.inputs["successes"] + 1

        def log_prior(rate: Floats) -> Floats:
            allowed = (side == "two") | (rate >= null if side == "greater" else rate <= null)
            return np.where(allowed, log_beta_density(rate, a, b), -np.inf)

        def log_likelihood(rate: Floats) -> Floats:
            return log_beta_density(rate, *data)

        return (prior_against_likelihood("Rate", null, log_prior, beta_span(a, b), log_likelihood, beta_span(*data)),)
