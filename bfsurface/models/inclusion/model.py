"""Does one predictor matter, whichever of the others are in the model? Its model-averaged Bayes factor."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.charts import Chart
from bfsurface.errors import InputError
from bfsurface.models._shared.every_term import given_design
from bfsurface.models._shared.g_prior import G_PRIOR, G_PRIOR_REFERENCE, SCALE_MARKS, fit_chart, scale_hyperparameter
from bfsurface.models.base import Budget, Cost, Description, Domain, Evaluation, Example, Mark, Model, Number, exact
from bfsurface.models.base.roles import Suits
from bfsurface.models.base.term_hooks import TermTest
from bfsurface.models.inclusion.averaging import HIGHEST_SCALE, LOWEST_SCALE, SubsetSums
from bfsurface.models.inclusion.charts import ModelProbabilities, size_chart
from bfsurface.models.inclusion.histogram import INTERPOLATION_ERROR, MOST_BEST
from bfsurface.models.inclusion.sources import SOURCES, read_candidates
from bfsurface.models.inclusion.subsets import DEPENDENT, Candidates, sweep_work
from bfsurface.numerics.special import EPSILON
from bfsurface.storage.cache import remember, remembers
from bfsurface.terms import TermParser
from bfsurface.text.grammar import counted, join_words

if TYPE_CHECKING:
    from bfsurface.tables import Table

SUBSET_SECONDS, ENTRY_SECONDS, CLASS_SECONDS = 1e-7, 4e-9, 2e-3  # for each subset, entry swept, and size and rank
LONGEST_WAIT = 0.5  # seconds
PRIOR = ("scale", "model_a", "model_b")
CRIME = (
    "young_men,southern,schooling,police_1960,police_1959,labour_force,sex_ratio,population,non_white,jobless_young,"
    "jobless_older,wealth,inequality,prison_chance,prison_time"
)


class Inclusion(Model):
    """All subsets of the candidates, with Zellner–Siow priors on their slopes and a beta-binomial one on their size."""

    name = "inclusion"
    title = "Variable selection"
    question = "Are variables related?"
    suits = Suits(several=True, selects=True, invitation="Which predictors matter?")
    findings_title = "Which predictors matter"
    sources = SOURCES
    extras = ("inclusion_probabilities", "best_models")
    examples = (
        Example(
            "crime",
            "Does the chance of prison predict crime, whatever else is in the model?",
            "47 US states in 1960 (Ehrlich 1973; Vandaele 1978; UScrime in the R package MASS).",
            {"y": "crime", "predictors": CRIME, "test": "prison_chance"},
            "us_crime.csv",
        ),
    )
    references = (
        G_PRIOR_REFERENCE,
        "Scott and Berger (2010). Bayes and empirical-Bayes multiplicity adjustment in the variable-selection problem. "
        "Annals of Statistics 38, 2587–2619.",
    )

    @classmethod
    def term_tests(cls, table: "Table", given: Mapping[str, Any]) -> tuple[TermTest, ...]:
        """The covariates are in every model, so only the candidates are tested."""
        parser, terms = TermParser(table.columns, table.find), given_design(table, given).formula.terms
        return tuple(TermTest(str(term), {**given, "test": [parser.write(term)]}) for term in terms)

    @cached_property
    def candidates(self) -> Candidates:
        """The candidates' covariance matrix, widths and parts."""
        return read_candidates(self.inputs)

    @property
    def names(self) -> tuple[str, ...]:
        """The candidates' names."""
        return self.inputs["candidates"]

    @property
    def tested(self) -> int:
        """The index of the tested candidate."""
        return self.inputs["tested"] - 1

    def check(self) -> None:
        if not self.candidates.count:
            raise InputError("There must be at least one candidate.", "candidates")

    @property
    def _cache_key(self) -> list[object]:
        return [
            self.name,
            *(self.inputs[name] for name in ("n", "n_covariates", "widths", "parts", "tested", "covariance")),
        ]

    @cached_property
    def sums(self) -> SubsetSums:
        """The enumeration, which is done once."""
        job = (self.candidates, self.tested, self.inputs["n"], self.inputs["n_covariates"])
        if self.cost.setup < Budget.UNCACHED:
            return SubsetSums.of(*job)
        return SubsetSums.from_arrays(remember(self._cache_key, lambda: SubsetSums.of(*job).arrays()))

    @property
    def prepared(self) -> bool:
        return self.cost.setup < LONGEST_WAIT or "sums" in vars(self) or remembers(self._cache_key)

    @property
    def cost(self) -> Cost:
        count, widths = self.candidates.count, sorted(self.candidates.widths)
        ranks = sum(1 + sum(widths[count - size :]) - sum(widths[:size]) for size in range(count + 1))
        setup = SUBSET_SECONDS * 2**count + ENTRY_SECONDS * sweep_work(widths) + CLASS_SECONDS * ranks
        return Cost(4e-8 * (count + 5), point=4e-6, setup=setup)

    def declare(self) -> tuple[Number, ...]:
        def shape(name: str, label: str, help: str, symbol: str) -> Number:
            return Number(name, label, help, Domain(1e-6, 1e9), symbol=symbol, default=1, view=(0.1, 100), log=True)

        share = "The share of candidates in the model is Beta(a, b)."
        return (
            scale_hyperparameter(Domain(LOWEST_SCALE, HIGHEST_SCALE)),
            shape("model_b", "Prior for small models", f"{share} A larger b expects fewer.", "b"),
            shape(
                "model_a",
                "Prior for large models",
                "A larger a expects more. With both large, all subsets are alike.",
                "a",
            ),
        )

    @cached_property
    def _error(self) -> float:
        """A sweep loses about ε (1 + |β|²) of 1 − R², and each subset's log Bayes factor n/2 times that share."""
        covariance = self.candidates.covariance
        slopes = np.linalg.pinv(covariance[:-1, :-1], DEPENDENT / len(covariance), hermitian=True) @ covariance[-1, :-1]
        rounding = EPSILON * (1 + slopes @ slopes) / self.sums.best.unexplained.min()
        return 2 * INTERPOLATION_ERROR + 2 * self.inputs["n"] * rounding

    def compute(self, values: Mapping[str, Floats]) -> Evaluation:
        log_bf = self.sums.log_bf(*(values[name] for name in PRIOR))
        return exact(log_bf, np.full(log_bf.shape, self._error))

    def marks(self) -> tuple[Mark, ...]:
        return SCALE_MARKS

    def inclusion_probabilities(self, values: Mapping[str, Any]) -> dict[str, float]:
        """Each candidate's posterior probability of being in the model, at one prior."""
        return dict(zip(self.names, self.sums.inclusion(*self._one_prior(values)).tolist(), strict=True))

    def best_models(self, values: Mapping[str, Any]) -> dict[tuple[str, ...], float]:
        """The most probable subsets of the candidates, with their posterior probabilities, at one prior."""
        return {tuple(self.names[term] for term in terms): chance for terms, chance in self._best(values).items()}

    def _one_prior(self, values: Mapping[str, Any]) -> tuple[float, float, float]:
        scale, model_a, model_b = (self.hyperparameters[name].read(values[name]) for name in PRIOR)
        return scale, model_a, model_b

    def _best(self, values: Mapping[str, Any]) -> dict[tuple[int, ...], float]:
        subsets, chances = self.sums.most_probable(*self._one_prior(values), MOST_BEST)
        members = (tuple(term for term in range(len(self.names)) if bits >> term & 1) for bits in subsets)
        return dict(zip(members, chances.tolist(), strict=True))

    def describe(self) -> Description:
        name, y, held = self.names[self.tested], self.inputs["y_name"], self.inputs["n_covariates"]
        data = f"{self.inputs['n']:,} observations{f' of {y}' if y else ''}, averaged over the subsets of "
        data += counted(len(self.names), "candidate predictor")
        covariates = join_words(self.inputs["covariate_names"] or [counted(held, "covariate term")])
        data += f", with {covariates} in every model" if held else ""
        prior = f"{G_PRIOR}, and a beta-binomial(a, b) prior on the number of candidates in the model"
        notes = ("A subset holds an interaction only with its parts.",) if any(self.candidates.parts) else ()
        return Description(f"including {name}", "leaving it out", data, prior, notes)

    def _probabilities(self, prior: Mapping[str, float]) -> ModelProbabilities:
        scale, *shapes = self._one_prior(prior)
        before, after = self.sums.prior_inclusion(*shapes), self.sums.inclusion(scale, *shapes)
        return ModelProbabilities(self.names, before, after, self._best(prior))

    def charts(self, prior: Mapping[str, float]) -> tuple[Chart, ...]:
        if self.rows:
            fit = fit_chart(self.rows, self.inputs["y_name"], self.inputs["n"], "the model with every candidate")
        else:
            fit = size_chart(self.sums.best, self.tested, self.names[self.tested])
        return self._probabilities(prior).summary_chart(self.tested), fit

    def diagnostics(
        self, prior: Mapping[str, float], grid: Mapping[str, Floats], threshold: float
    ) -> tuple[Chart, ...]:
        return tuple(self._probabilities(prior).full_charts())

    def downloads(self, prior: Mapping[str, float], threshold: float) -> Mapping[str, Mapping[str, Any]]:
        found, best = self._probabilities(prior), self.best_models(prior)
        return {
            "Inclusion probabilities": {"term": self.names, "prior": found.before, "posterior": found.after},
            "Best models": {"terms": [" + ".join(terms) or "none" for terms in best], "posterior": [*best.values()]},
        }
