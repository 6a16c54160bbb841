"""The Bayes factor at your prior, in numbers and words."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from bfsurface.analysis import Analysis
from bfsurface.models.base import Evaluation
from bfsurface.sensitivity.criterion import Criterion
from bfsurface.text.display import EVEN
from bfsurface.text.numbers import format_number
from bfsurface.verdict.phrases import Phrases


@dataclass(frozen=True)
class Outcome:
    """The Bayes factor at your prior. If it is unreliable, `doubt` says why, and the numbers must not be shown."""

    analysis: Analysis
    log_bf: float
    error: float
    doubt: str | None
    rivals: Mapping[str, float]

    @classmethod
    def of(cls, analysis: Analysis) -> "Outcome":
        """The outcome at an analysis's prior."""
        value = analysis.own
        rivals = {name: float(rival) for name, rival in analysis.rivals().items()}
        return cls(analysis, float(value.masked), float(value.error), next(iter(value.doubts), None), rivals)

    @cached_property
    def relative(self) -> Evaluation | None:
        """The log of the Bayes factor over an unknown one, if the model gives only that and it is reliable here."""
        model = self.analysis.model
        found = model.evaluate_relative(self.analysis.prior) if model.relative_to else None
        return found if found and found.reliable else None

    @property
    def ratio(self) -> str:
        """`relative` as a clause, such as "BF₁₀ is 0.52 times the fitted prior's", or ""."""
        if not self.relative:
            return ""
        return f"BF₁₀ is {format_number(float(np.exp(self.relative.log_bf)))} times {self.analysis.model.relative_to}"

    @property
    def probability(self) -> float:
        """The posterior probability of H1, from even prior odds."""
        return float(special.expit(self.log_bf))

    @property
    def percentage(self) -> str:
        """The probability of H1 as text, never rounded to 0% or 100%."""
        if abs(self.log_bf) > math.log(999):
            return "above 99.9%" if self.log_bf > 0 else "below 0.1%"
        return f"{self.probability:.1%}"

    @property
    def words(self) -> str:
        """The evidence class and its direction, such as "Strong evidence for an effect over no effect"."""
        if abs(self.log_bf) <= EVEN:
            return "No evidence either way"
        about = self.analysis.model.describe()
        favoured, other = (about.h1, about.h0) if self.log_bf > 0 else (about.h0, about.h1)
        if Criterion.of(self.analysis).side(self.log_bf):
            return f"{self.analysis.display.strength(self.log_bf).capitalize()} evidence for {favoured} over {other}"
        threshold = Phrases(self.analysis).threshold
        return f"Inconclusive: the data lean towards {favoured}, short of the threshold of {threshold}"

    @property
    def factor(self) -> str:
        """The Bayes factor, with enough digits to tell it from the threshold."""
        return Phrases(self.analysis).factor(self.log_bf)

    def logged(self, digits: int = 3) -> str:
        """The log Bayes factor, with its standard error if it has one."""
        display = self.analysis.display.logarithmic
        error = f" ± {format_error(self.analysis, self.error)} (SE)" if self.analysis.model.noisy else ""
        return f"{display.label} = {display.text(self.log_bf, digits)}{error}"

    def lines(self) -> Iterator[str]:
        """The lines that the command line prints."""
        analysis, display = self.analysis, self.analysis.display
        yield f"Data: {analysis.model.describe().data}."
        values = (f"{name} = {format_number(analysis.prior[name], 6)}" for name in analysis.model.hyperparameters)
        yield f"Prior: {', '.join(values)}."
        if self.doubt:
            yield f"No reliable Bayes factor at this prior: {self.doubt}."
            if self.ratio:
                yield f"Here {self.ratio}, which is unknown. That ratio is not evidence."
            return
        digits = 3 if analysis.model.noisy else 6
        factor = max(display.factor(self.log_bf, digits), self.factor, key=len)
        yield f"{display.factor_name} = {factor}; {self.logged(digits)}"
        yield f"{self.words}. From even prior odds, the probability of H₁ is {self.percentage}."
        yield from (f"{name}: {display.label} = {display.text(value, 6)}" for name, value in self.rivals.items())
        yield from analysis.model.cautions


def format_values(analysis: Analysis, values: Mapping[str, float], equals: str = "\xa0=\xa0") -> str:
    """Parameter values as text, such as "m = 0, r = 0.7071", by default with spaces that do not break."""
    numbers = analysis.model.parameters
    return ", ".join(f"{numbers[name].sign}{equals}{format_number(value, 4)}" for name, value in values.items())


def named_priors(analysis: Analysis) -> dict[str, Evaluation]:
    """The Bayes factor at each prior that readers know by name. Marks that share a label are one prior."""
    numbers, priors = analysis.model.parameters, defaultdict[str, dict[str, float]](dict)
    for mark in analysis.model.marks():
        if numbers[mark.name].domain.contains(np.array(mark.value)):
            priors[mark.label][mark.name] = mark.value
    return {f"{label}: {format_values(analysis, prior)}": analysis.evaluate(prior) for label, prior in priors.items()}


def named_priors_context(analysis: Analysis) -> str:
    """Such as ", with m = 0.5": what no name settles stays as in your prior, which matters unless it is the default."""
    named = {mark.name for mark in analysis.model.marks()}
    others = (number for name, number in analysis.model.hyperparameters.items() if name not in named)
    moved = {number.name: value for number in others if (value := analysis.prior[number.name]) != number.default}
    return f", with {format_values(analysis, moved)}" if moved else ""


def format_error(analysis: Analysis, error: float) -> str:
    """The error of a natural log Bayes factor, to two digits in the displayed log base."""
    return format_number(error * analysis.display.logarithmic.unit, 2)
