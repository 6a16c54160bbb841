"""Does a term of a factorial design matter? The default Bayes factor of Rouder, Morey, Speckman and Province (2012).

The mean is flat and p(σ²) ∝ 1/σ². Each term has effects ~ N(0, g σ² I) with its own g ~ InverseGamma(½, r²/2). H0 holds
every term that does not contain the tested one, and H1 adds that one. Both hold the subjects' effects.
"""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.charts import Chart
from bfsurface.errors import InputError, quoted
from bfsurface.models._shared import reported_results
from bfsurface.models._shared.densities import g_prior_chart
from bfsurface.models.anova import from_summary, from_table, imbalance, sources
from bfsurface.models.anova.charts import means_chart
from bfsurface.models.anova.design import AnovaTable, Term
from bfsurface.models.anova.lattices import USUAL, ScaleGrid, ScaleInterpolator
from bfsurface.models.anova.patterns import PatternLikelihood, Patterns
from bfsurface.models.anova.strata import TOLERANCE, Quadrature, Stratum
from bfsurface.models.base import (
    DATA,
    Cost,
    Description,
    Domain,
    Evaluation,
    Example,
    Flag,
    Mark,
    Model,
    Number,
    Reading,
    Text,
)
from bfsurface.numerics.special import EPSILON
from bfsurface.text.grammar import counted, join_words
from bfsurface.text.numbers import format_number

FIXED, RANDOM, NO_RANDOM = ScaleGrid(1e-9, 1e3), ScaleGrid(1e-3, 1e2), ScaleGrid(1, 1)
CONVENTIONS = {"medium": 0.5, "wide": 2**0.5 / 2, "ultrawide": 1.0}
LARGEST_ERROR = 0.03
SMALLEST_RESIDUAL = 1e-12  # As a share of the total sum of squares.
MAX_SUBJECTS = 10**6


class Anova(Model):
    """The test of one term of a factorial design, with or without repeated measures."""

    name = "anova"
    title = "ANOVA"
    question = "Do means differ?"
    sources = (from_table.TABLE, from_table.WIDE, sources.CELLS, sources.F_VALUE, sources.SUMS, sources.PATTERNS)
    options = (
        Text(
            "test",
            "Term to test",
            "Such as A or A:B. By default the highest interaction.",
            optional=True,
            limit=999,
            describes=(DATA, "factors", "measures", "repeated_name", "levels"),
        ),
        Flag(
            "random_slopes", "Random slopes", "Subjects differ in their effects. R's anovaBF omits this.", default=True
        ),
    )
    accepted = ("scale_random",)
    examples = (
        Example(
            "teeth",
            "Does the dose of vitamin C act differently in orange juice?",
            "Tooth growth in 60 guinea pigs (Crampton 1947; ToothGrowth in R).",
            {"y": "length", "factors": "dose,supplement", "test": "dose:supplement"},
            "tooth_growth.csv",
        ),
        Example(
            "jaws",
            "Do boys' and girls' jaws grow at different rates?",
            "27 children measured at four ages (Potthoff and Roy 1964; Orthodont in the R package nlme).",
            {"y": "distance", "factors": "age,sex", "subject": "child", "test": "age:sex"},
            "jaw_growth.csv",
        ),
    )
    mark_origins = {"medium": "the default of JASP and R BayesFactor"}  # noqa: RUF012
    references = (
        "Rouder, Morey, Speckman and Province (2012). Default Bayes factors for ANOVA designs. "
        "Journal of Mathematical Psychology 56, 356–374.",
        "van den Bergh, Wagenmakers and Aust (2023). Bayesian repeated-measures analysis of variance: an updated "
        "methodology implemented in JASP. Advances in Methods and Practices in Psychological Science. "
        "doi:10.1177/25152459231168024.",
    )

    @classmethod
    def readings(cls, text: str) -> tuple[Reading, ...]:
        """The one-way designs that could have given the F tests reported in a text."""
        return reported_results.distinct(
            found for test in reported_results.results(text, "F", 2) for found in _one_way(test)
        )

    @cached_property
    def data(self) -> AnovaTable | Patterns:
        """The sufficient statistics: an ANOVA table if the data are balanced."""
        return from_summary.read_data(self.source, self.inputs)

    @cached_property
    def factors(self) -> tuple[str, ...]:
        """The factors' names."""
        return from_summary.read_names(self.inputs)

    def term_name(self, term: Term, between: str = ":") -> str:
        """A term's factors, joined as in A:B."""
        return between.join(self.factors[factor] for factor in term)

    @cached_property
    def tested(self) -> Term:
        """The term that `test` names, in any order or case. By default the highest interaction."""
        terms, test = self.data.design.terms, self.inputs["test"]
        if not test:
            return terms[-1]
        for fold in (str, lambda text: re.sub(r" ?[:*×] ?", ":", " ".join(text.casefold().split()))):
            for term, times in itertools.product(terms, (":", " x ", " by ")):
                if any(fold(self.term_name(order, times)) == fold(test) for order in itertools.permutations(term)):
                    return term
        known = ", ".join(quoted(self.term_name(term)) for term in terms)
        raise InputError(f"test must be one of {known}, not {quoted(test)}.", "test")

    def choices(self) -> Mapping[str, Mapping[str, str]]:
        """The terms that can be tested."""
        return {"test": {self.term_name(term): self.term_name(term, " × ") for term in self.data.design.terms}}

    @cached_property
    def random(self) -> list[Term]:
        """The subjects' random effects, which both hypotheses hold."""
        return self.data.design.random_effects(self.data.replicated, self.inputs["random_slopes"])

    @cached_property
    def hypotheses(self) -> tuple[list[Term], list[Term]]:
        """The fixed terms of H1 and of H0."""
        null = [term for term in self.data.design.terms if not set(self.tested) <= set(term)]
        return [term for term in self.data.design.terms if term in null or term == self.tested], null

    @cached_property
    def strata(self) -> tuple[Stratum, ...]:
        """The strata of H1. For unbalanced data, those of the nearest orthogonal design."""
        if isinstance(self.data, AnovaTable):
            return self.data.strata(self.hypotheses[0], self.random)
        return self.likelihoods[0].orthogonal

    @cached_property
    def likelihoods(self) -> list[PatternLikelihood]:
        """The likelihoods of unbalanced data under H1 and H0."""
        assert isinstance(self.data, Patterns)
        return [PatternLikelihood(self.data, terms, self.random) for terms in self.hypotheses]

    @cached_property
    def residual_share(self) -> float:
        """The share of the total sum of squares that H1 cannot explain."""
        if isinstance(self.data, AnovaTable):
            return self.strata[-1].error.squares / self.data.total
        return self.likelihoods[0].unexplained() / self.data.total

    def words(self) -> dict[str, str]:
        """The inputs as text, with the tested term written in full."""
        return super().words() | {"test": self.term_name(self.tested)}

    def check(self) -> None:
        """Refuse data that are too large, or that leave no residual variance."""
        data = self.data
        if data.count > sources.MAX_ROWS or (self.random and data.subjects > MAX_SUBJECTS):
            raise InputError(
                f"There can be at most {sources.MAX_ROWS:,} observations, and {MAX_SUBJECTS:,} subjects with "
                f"repeated measures, not {data.count:,} and {data.subjects:,}."
            )
        if self.random and data.subjects <= data.filled_groups:
            raise InputError("Repeated measures need more than one subject in some group.", "subject")
        if isinstance(data, Patterns) and not imbalance.affordable(self.likelihoods[0]):
            raise InputError(sources.IRREGULAR, "subject")
        if isinstance(data, Patterns):
            self._check_estimable(data)
        if 0 < data.total < 1e-100:
            raise InputError("The outcome's values are too small to work with. Rescale them.")
        if not self.residual_share > SMALLEST_RESIDUAL:
            raise InputError(
                "The model fits the outcome exactly, or all but exactly, so there is no noise to judge an effect by. "
                "It needs more rows than cells, and an outcome that varies within them."
                + (" Or leave out the subjects' slopes, with random_slopes=false." if len(self.random) > 1 else "")
            )
        if isinstance(data, Patterns) and not all(likelihood.resolved for likelihood in self.likelihoods):
            raise InputError(
                "The effects are so large beside the noise that rounding hides it in an unbalanced design."
            )

    def _check_estimable(self, data: Patterns) -> None:
        """Refuse a term of which empty cells leave some part unseen, or confounded with the terms of H0."""
        (full, null), design = self.likelihoods, data.design
        if full.rank - null.rank == design.df(self.tested):
            return
        cell = zip(self.factors, self._levels, np.argwhere(design.by_factor(data.cell_counts) == 0)[0], strict=True)
        where = " and ".join(f"{quoted(name)} is {quoted(levels[index])}" for name, levels, index in cell)
        advice = "Test a main effect instead" if len(self.tested) > 1 else "Leave out a factor"
        raise InputError(
            f"The design has an empty cell: there is no row where {where}. So {quoted(self.term_name(self.tested))} "
            f"cannot be told from the other terms. {advice}, or merge levels.",
            "test",
        )

    @property
    def _levels(self) -> list[Sequence[object]]:
        """Each factor's labels, or else numbers from 1."""
        return [self.rows.get(f"levels_{f}", range(1, count + 1)) for f, count in enumerate(self.data.design.levels)]

    @property
    def noisy(self) -> bool:
        """Whether the result is sampled, as it is for unbalanced data."""
        return isinstance(self.data, Patterns)

    @cached_property
    def cost(self) -> Cost:
        """Values are interpolated, so nearly all the time is set-up: the quadrature, and any importance sample."""
        sampling = imbalance.sampling_seconds(self.likelihoods[0]) if self.noisy else 0
        return Cost(setup=0.002 + 0.015 * len(self.random) + sampling)

    def declare(self) -> tuple[Number, ...]:
        """The scale of the fixed effects and, with repeated measures, that of the random ones."""

        def scale(
            name: str, symbol: str, label: str, help: str, nodes: ScaleGrid, default: float, reach: float
        ) -> Number:
            domain, view = Domain(nodes.low, nodes.high), (default / reach, default * reach)
            return Number(name, label, help, domain, symbol=symbol, default=default, view=view, log=True)

        fixed = scale(
            "scale_fixed", "r", "Scale of the effects", "Their expected size, in residual SDs.", FIXED, 0.5, 10
        )
        random = scale(
            "scale_random", "s", "Scale of the subjects", "How much they differ, in residual SDs.", RANDOM, 1, 4
        )
        return (fixed, random) if self.random else (fixed,)

    def marks(self) -> tuple[Mark, ...]:
        """The conventional scales of R's BayesFactor."""
        marks = tuple(Mark(label, "scale_fixed", value) for label, value in CONVENTIONS.items())
        return (*marks, Mark("nuisance", "scale_random", 1.0)) if self.random else marks

    @property
    def nodes(self) -> tuple[ScaleGrid, ScaleGrid]:
        """The grids of all allowed fixed and random scales."""
        return FIXED, RANDOM if self.random else NO_RANDOM

    @cached_property
    def comparison(self) -> imbalance.UnbalancedComparison:
        """The importance sample for unbalanced data."""
        full, null = self.likelihoods
        return imbalance.UnbalancedComparison(full, null, *self.nodes)

    @cached_property
    def usual_interpolator(self) -> ScaleInterpolator:
        """The log Bayes factor over the scales in common use, which is quicker to set up."""
        return self._interpolator(*(nodes.usual for nodes in self.nodes))

    @cached_property
    def full_interpolator(self) -> ScaleInterpolator:
        """The log Bayes factor over all allowed scales."""
        return self._interpolator(*self.nodes)

    def _interpolator(self, fixed: ScaleGrid, random: ScaleGrid) -> ScaleInterpolator:
        data = self.data
        error: Floats | float
        if isinstance(data, AnovaTable):
            rules = (Quadrature(data.strata(terms, self.random), random) for terms in self.hypotheses)
            log_bf, error = np.subtract(*(rule.log_marginal(fixed) for rule in rules)), 0.0
        else:
            log_bf, error = self.comparison.log_bf(fixed, random)
            error = error + EPSILON * data.count / self.residual_share
        rounding = TOLERANCE + 32 * EPSILON * (np.abs(log_bf) + data.count * np.log(data.count))
        return ScaleInterpolator(fixed, random, log_bf, error + rounding)

    def compute(self, values: Mapping[str, Floats]) -> Evaluation:
        """The log Bayes factor, interpolated between the grids' nodes."""
        scales = values["scale_fixed"], values.get("scale_random", np.ones(()))
        usual = all(np.all((own >= USUAL[0]) & (own <= USUAL[1])) for own in scales)
        log_bf, error = (self.usual_interpolator if usual else self.full_interpolator).at(*scales)
        reason = (
            "the sample does not cover this prior well enough" if self.noisy else "the numerical error is too large"
        )
        return Evaluation(log_bf, error, {reason: ~(error <= LARGEST_ERROR)})

    def describe(self) -> Description:
        """The hypotheses, design and prior in words."""
        data, design, term = self.data, self.data.design, self.term_name(self.tested, " × ")
        h1 = f"an effect of {term}" if len(self.tested) == 1 else f"an interaction of {term}"
        h1 += f" on {self.inputs['y_name']}" if self.inputs.get("y_name") else ""
        h0 = "no effect" if len(self.tested) == 1 else "no interaction"
        outcome = f" of {self.inputs['y_name']}" if self.inputs.get("y_name") else ""
        text = f"{data.count:,} observations{outcome}" + (f" on {data.subjects:,} subjects" if self.random else "")
        shape = " × ".join(map(str, design.levels)) if len(design.levels) > 1 else f"{design.levels[0]}-level"
        text += f" in {'an unbalanced' if self.noisy else 'a balanced'} {shape} design"
        text += f" ({' × '.join(self.factors)})" if outcome else ""
        text += f", with {self.term_name(design.within, ' and ')} within subjects" if design.within else ""
        shared = [self.term_name(term, " × ") for term in self.hypotheses[1]]
        shared += [f"the subjects' {'means and slopes' if len(self.random) > 1 else 'means'}"] if self.random else []
        text += f", allowing in both hypotheses for {join_words(shared)}" if shared else ""
        prior = "Normal(0, g σ²) for each term's effects, where g ~ InverseGamma(1/2, r²/2)"
        prior += " for the factors and InverseGamma(1/2, s²/2) for the subjects" if self.random else ""
        return Description(h1, h0, text, prior, self._notes())

    def _notes(self) -> tuple[str, ...]:
        data, notes = self.data, []
        if len(self.random) > 1:
            notes.append("R's anovaBF leaves out the subjects' slopes, as random_slopes=false does.")
        if isinstance(data, Patterns) and (lacking := int(data.sizes[~data.counts.all(axis=1)].sum())):
            notes.append(
                f"{lacking:,} of {data.subjects:,} subjects lack some within-subject cell. Their other rows count."
            )
        if isinstance(data, Patterns) and (empty := np.count_nonzero(data.cell_counts == 0)):
            notes.append(f"The design has {counted(empty, 'empty cell')}, so the effect is judged from the others.")
        return tuple(notes)

    def charts(self, prior: Mapping[str, float]) -> tuple[Chart, ...]:
        """The cell means, if they are known, and the prior on the tested term."""
        means = self.rows.get("means", self.inputs["means"] if self.source == sources.CELLS else None)
        prior_chart = self._prior_chart(prior["scale_fixed"])
        if means is None:
            return (prior_chart,)
        return means_chart(means, self.factors, self._levels, self.tested, self.inputs.get("y_name")), prior_chart

    def _prior_chart(self, scale: float) -> Chart:
        """The density of log √g, with the root mean square of the tested term's estimated effects."""
        design, residual = self.data.design, self.strata[-1].error
        order = sorted(self.hypotheses[0], key=lambda term: design.place(term, self.random))
        term = [term for stratum in self.strata for term in stratum.terms][order.index(self.tested)]
        observed = np.sqrt(term.squares / (term.weight * term.df) / (residual.squares / residual.df))
        shown = max(observed, scale / 1000)
        return g_prior_chart(
            "Typical effect in residual SDs, √g", scale, shown, f"observed: {format_number(observed, 2)}"
        )


def _one_way(test: reported_results.ReportedResult) -> Iterator[Reading]:
    """F(k − 1, k (n − 1)) can come from k independent groups of n."""
    if len(test.df) == 2 and test.value >= 0:
        groups, spare = test.df[0] + 1, test.df[1] / (test.df[0] + 1)
        if 2 <= groups <= sources.MAX_CELLS and spare >= 1 and groups % 1 == spare % 1 == 0:
            inputs = {"f": test.value, "sizes": ",".join([f"{spare + 1:.0f}"] * int(groups))}
            yield Reading(f"One-way ANOVA of {groups:.0f} independent groups of {spare + 1:,.0f} each", inputs)
