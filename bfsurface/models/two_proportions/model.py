"""Do two rates differ? Their logits are b − ψ/2 and b + ψ/2, and ψ is tested (Kass and Vaidyanathan 1992)."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.charts import Chart
from bfsurface.errors import InputError
from bfsurface.models._shared import reported_results
from bfsurface.models._shared.counts import exact_interval
from bfsurface.models._shared.effect import Effect, difference, effect_options
from bfsurface.models._shared.groups import estimates_chart
from bfsurface.models._shared.integrated import IntegratedEffect
from bfsurface.models.base import Cost, Description, Domain, Example, Number, Reading
from bfsurface.models.two_proportions.sources import COLUMNS, COUNTS, TABLE
from bfsurface.models.two_proportions.two_logits import Count, logits_likelihood
from bfsurface.numerics.effect.likelihood_table import Likelihood

LOGIT = Domain(-100, 100)


class TwoProportions(IntegratedEffect):
    """The test of the log odds ratio ψ between two binomial groups (Kass and Vaidyanathan 1992)."""

    name = "two-proportions"
    title = "Two proportions"
    question = "Do rates differ?"
    sources = (COUNTS, TABLE, COLUMNS)
    shared = ("base_location", "base_scale")
    options = effect_options("normal", "log odds ratios")
    examples = (
        Example(
            "progesterone",
            "Does progesterone prevent miscarriage?",
            "Live births with placebo (group 1) and progesterone (group 2) in the PROMISE trial "
            "(Coomarasamy et al. 2015, New England Journal of Medicine 373, 2141–2148).",
            {"successes1": 271, "trials1": 428, "successes2": 262, "trials2": 398},
        ),
        Example(
            "aspirin",
            "Does aspirin prevent heart attacks?",
            "Heart attacks with placebo (group 1) and aspirin (group 2) in the Physicians' Health Study "
            "(New England Journal of Medicine 318, 262–264, 1988).",
            {"successes1": 189, "trials1": 11034, "successes2": 104, "trials2": 11037, "side": "less"},
        ),
    )
    references = (
        "Kass and Vaidyanathan (1992). Approximate Bayes factors and orthogonal parameters, with application to "
        "testing equality of two binomial proportions. Journal of the Royal Statistical Society B 54, 129–144.",
        "Gronau, Raj and Wagenmakers (2021). Informed Bayesian inference for the A/B test. "
        "Journal of Statistical Software 100(17).",
    )

    @classmethod
    def readings(cls, text: str) -> tuple[Reading, ...]:
        if len(found := reported_results.fractions(text)) != 2:
            return ()
        return reported_results.distinct(
            Reading(
                "{:,}/{:,} against a baseline of {:,}/{:,}".format(*second, *first),
                dict(zip(("successes1", "trials1", "successes2", "trials2"), (*first, *second), strict=True)),
            )
            for first, second in (found, found[::-1])
        )

    @property
    def counts(self) -> list[Count]:
        """Each group's successes and trials."""
        return [Count(self.inputs[f"successes{number}"], self.inputs[f"trials{number}"]) for number in "12"]

    @property
    def names(self) -> tuple[str, str]:
        """The two groups' names."""
        return self.inputs["name1"] or "group 1", self.inputs["name2"] or "group 2"

    def check(self) -> None:
        super().check()
        for number, count in enumerate(self.counts, 1):
            if count.successes > count.trials:
                name = f"successes{number}"
                raise InputError(
                    f"{name} must be at most trials{number} = {count.trials}, not {count.successes}.", name
                )

    @property
    def effect(self) -> Effect:
        help = "How far from its location the log odds ratio may be."
        effect = Effect("log odds ratio", "ψ", "Log odds ratio (ψ)", 1.0, (-1.5, 1.5), scale_help=help, domain=LOGIT)
        return replace(effect, unit="log odds ratios", direction=difference(*self.names[::-1]))

    def declare(self) -> tuple[Number, ...]:
        expected = "The log odds that both hypotheses expect of the two groups together; 0 is a rate of ½."
        spread = "How far from their location those log odds may be."
        return (
            *super().declare(),
            Number("base_location", "Base rate location", expected, LOGIT, symbol="m₀", default=0, view=(-3, 3)),
            Number(
                "base_scale",
                "Base rate scale",
                spread,
                Domain(1e-6, 100),
                symbol="s₀",
                default=1,
                view=(0.3, 10),
                log=True,
            ),
        )

    def likelihood(self, *shared: Floats) -> Likelihood:
        first, second = self.counts
        return logits_likelihood(first, second, *shared)

    @property
    def cost(self) -> Cost:
        """This allows for priors on b too narrow to share a lattice. A group of one outcome makes a long likelihood."""
        return replace(
            super().cost, point=1.5e-4 * 2 ** sum(count.successes in (0, count.trials) for count in self.counts)
        )

    def describe(self) -> Description:
        (first, second), (name1, name2), y = self.counts, self.names, self.inputs["y_name"]
        data = f"{first.successes:,} successes in {first.trials:,} trials in {name1} and "
        data += f"{second.successes:,} in {second.trials:,} in {name2}"
        note = f"A positive log odds ratio means that the rate is higher in {name2} than in {name1}."
        data += f", counting {y}" if y else ""
        description = self.description(data, "mean log odds ~ Normal(mean m₀, SD s₀)", (note,))
        h1 = "different rates", f"a higher rate in {name2}", f"a lower rate in {name2}"
        return self.reworded(description, h1, "equal rates")

    def data_charts(self, prior: Mapping[str, float]) -> tuple[Chart, ...]:
        successes, trials = np.array([(count.successes, count.trials) for count in self.counts], dtype=float).T
        low, high = exact_interval(successes, trials)
        label = f"Rate of {self.inputs['y_name']}" if self.inputs["y_name"] else "Rate"
        caption = "Rates and exact 95% confidence intervals."
        return (estimates_chart(label, self.names, successes / trials, low, high, caption),)
