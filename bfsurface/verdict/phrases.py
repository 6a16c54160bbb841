"""The pieces that the verdict's texts share. They follow the display switches, and never round across a claim."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from bfsurface.analysis import Analysis
from bfsurface.analysis.axis import Axis
from bfsurface.models.base import Description
from bfsurface.sensitivity.criterion import Criterion, needed_probability
from bfsurface.sensitivity.crossings import Crossing
from bfsurface.sensitivity.extremes import Extreme
from bfsurface.sensitivity.findings import Findings
from bfsurface.text.display import Display
from bfsurface.text.grammar import join_words, plural
from bfsurface.text.numbers import format_number

SYMBOLS = {"h1": "H₁", "h0": "H₀"}
SCALES = {"kass-raftery": "Kass and Raftery", "jeffreys": "Jeffreys, as adapted by Lee and Wagenmakers"}


def percent(share: float) -> str:
    """A share that is known to exceed 0, as a percentage. It may have fallen between a grid's points."""
    if share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def partial_percent(share: float) -> str:
    """A share that is known to lie strictly between 0 and 1, as a percentage."""
    return percent(min(share, 0.999))


def conclusion_percents(verdict: Findings) -> dict[str, str]:
    """Each of `conclusion_shares` that is drawn, and that of the nearest change even if it fell between the cells."""
    met = verdict.nearest.conclusion if verdict.nearest and not verdict.analysis.model.noisy else None
    shares = {name: share for name, share in verdict.conclusion_shares.items() if share or name == met}
    return {name: (partial_percent if len(shares) > 1 else percent)(share) for name, share in shares.items()}


def probability(value: float) -> str:
    """A probability as text, rounded up, so that what is quoted as enough is enough."""
    if not 0.001 <= value <= 0.999:
        return "under 0.001" if value < 0.5 else "over 0.999"
    places = 3 if value < 0.1 or value > 0.9 else 2
    return f"{math.ceil(value * 10**places - 1e-9) / 10**places:.{places}f}"


@dataclass(frozen=True, eq=False)
class Phrases:
    """Phrases about one analysis. With `brief`, the hypotheses go by their symbols."""

    analysis: Analysis
    brief: bool = False

    @cached_property
    def description(self) -> Description:
        """The model's hypotheses, data and prior in words."""
        return self.analysis.model.describe()

    @property
    def display(self) -> Display:
        """The analysis's display switches."""
        return self.analysis.display

    @property
    def noun(self) -> str:
        """What is judged. Over a range of an input such as the sample size, it is more than a prior."""
        model, judged = self.analysis.model, self.analysis.plausible.items()
        inputs = (axis for name, axis in judged if name in model.variables or axis.parameter.kind == "input")
        return "prior" if all(axis.fixed for axis in inputs) else "setting"

    @property
    def threshold(self) -> str:
        """The threshold as text."""
        return format_number(self.analysis.threshold, 12 if self.analysis.threshold < 1e6 else 5)

    @property
    def prior(self) -> str:
        """The prior's form and the values of its hyperparameters."""
        return self.prior_to(4)

    @property
    def prior_from_data(self) -> bool:
        """Whether some hyperparameter stands at a default that was taken from the data."""
        numbers, prior = self.analysis.model.hyperparameters.values(), self.analysis.prior
        return any(each.empirical and each.kind != "unknown" and prior[each.name] == each.default for each in numbers)

    def prior_to(self, digits: int) -> str:
        """`prior`, with so many digits. A saved surface's form already ends in the values that are not axes."""
        model = self.analysis.model
        joint = "and" if model.recorded and model.recorded.absent else "with"
        values = {name: self.analysis.prior[name] for name in model.hyperparameters}
        return f"{self.description.prior}, {joint} {self.place(values, digits)}"

    def hypothesis(self, conclusion: str | None) -> str:
        """The hypothesis that a conclusion favours."""
        return SYMBOLS[str(conclusion)] if self.brief else getattr(self.description, str(conclusion))

    def outcome(self, conclusion: str | None) -> str:
        """A conclusion as a noun phrase, such as "evidence for an effect"."""
        if conclusion == "inconclusive":
            return "an inconclusive result"
        return f"evidence for {self.hypothesis(conclusion)}"

    def level(self, log_bf: float) -> str:
        """The threshold or its reciprocal, as a value of the displayed factor."""
        return f"1/{self.threshold}" if self.display.sign * log_bf < 0 else self.threshold

    def rule(self, conclusion: str) -> str:
        """The condition for evidence, such as "BF₁₀ ≥ 3"."""
        side = 1 if conclusion == "h1" else -1
        relation = "≥" if side == self.display.sign else "≤"
        return f"{self.display.factor_name} {relation} {self.level(side * Criterion.of(self.analysis).cut)}"

    def bound(self, log_bf: float) -> str:
        """The condition of being at least this extreme, such as "ln BF₁₀ ≥ 5"."""
        relation = "≥" if self.display.sign * log_bf > 0 else "≤"
        return f"{self.display.label} {relation} {self.display.boundary_text(log_bf)}"

    def number(self, log_bf: float) -> str:
        """The value that goes with the display's label."""
        return self.display.text(log_bf, self._digits(log_bf, raw=self.display.log_base == "none"))

    def factor(self, log_bf: float) -> str:
        """The Bayes factor itself, in the displayed direction."""
        return self.display.factor(log_bf, self._digits(log_bf, raw=True))

    def estimate(self, log_bf: float, error: float) -> str:
        """Such as "ln BF₁₀ = 2.3, BF₁₀ = 9.97". The plain factor can be compared with the threshold."""
        return f"{self.display.label} = {self.number(log_bf)}" + "".join(f", {x}" for x in self.details(log_bf, error))

    def details(self, log_bf: float, error: float) -> list[str]:
        """What goes with a `number`: its interval if noise shows in its digits, and the plain factor of a log."""
        factor = [f"{self.display.factor_name} = {self.factor(log_bf)}"] if self.display.log_base != "none" else []
        return self.interval(log_bf, error) + factor

    def interval(self, log_bf: float, error: float) -> list[str]:
        """The interval of a noisy `number`, if the noise shows in its digits."""
        margin = self.display.sign * Criterion.of(self.analysis).margin(error)
        low, high = self.number(log_bf - margin), self.number(log_bf + margin)
        return [f"numerical 95% interval {low} to {high}"] if self.analysis.model.noisy and low != high else []

    def reading(self, log_bf: float) -> str:
        """Such as "strong for H₁". What falls short of the threshold is inconclusive, whatever its class."""
        return self.display.evidence_class(log_bf) if Criterion.of(self.analysis).side(log_bf) else "inconclusive"

    def strength(self, log_bf: float, error: float) -> str:
        """The evidence class that the whole interval reaches."""
        least = self.display.strength(max(abs(log_bf) - Criterion.of(self.analysis).margin(error), 0))
        return least if least == self.display.strength(log_bf) else f"at least {least}"

    def needed(self, log_bf: float, error: float, where: str = "") -> str:
        """The prior probability of H1 that gives it a posterior probability of 0.95."""
        margin = Criterion.of(self.analysis).margin(error)
        plain, safe = (probability(needed_probability(value)) for value in (log_bf, log_bf - margin))
        return plain + where + (f" ({safe} allowing for numerical error)" if safe != plain else "")

    def distance(self, distance: float) -> str:
        """A distance in the unit cube, with its unit explained."""
        axes = "each axis" if len(self.analysis.vary) > 1 else "the axis"
        return f"a distance of {format_number(distance, 2)}, where {axes} has length 1"

    def ordered(self, smallest: Extreme, largest: Extreme) -> tuple[Extreme, Extreme]:
        """The smallest and the largest as they are displayed."""
        return (smallest, largest) if self.display.sign > 0 else (largest, smallest)

    def axis(self, name: str) -> Axis:
        """A parameter's range as drawn or, for one that a saved surface lacks, as it was judged."""
        if name in self.analysis.ranges or not self.analysis.model.recorded:
            return self.analysis.ranges[name]
        return next(Axis(n, *n.view) for n in self.analysis.model.recorded.absent if n.name == name and n.view)

    def sign(self, name: str) -> str:
        """A parameter's symbol."""
        return self.axis(name).parameter.sign

    def coordinate(self, name: str, value: float, digits: int = 3) -> str:
        """A parameter's value as text, with more digits if the range is narrow for its size."""
        axis = self.axis(name)
        if axis.parameter.domain.integer:
            return f"{value:,.0f}".replace("-", "−")
        narrowness = (
            0
            if axis.fixed or (axis.parameter.log and axis.high > 2 * axis.low)
            else abs(value) / (axis.high - axis.low)
        )
        return format_number(value, digits + int(math.log10(min(max(narrowness, 1), 1e9))))

    def place(self, at: Mapping[str, float], digits: int = 3) -> str:
        """Parameter values, such as "μ = 0 and φ = 1"."""

        def tidy(name: str, value: float) -> float:
            """A search that ends within a hair of 0 means 0."""
            axis = self.axis(name)
            exact = (
                axis.parameter.log
                or axis.parameter.domain.integer
                or value in (self.analysis.prior.get(name), axis.low)
            )
            return value if exact or abs(value) > 1e-9 * (axis.high - axis.low) else 0

        return join_words(f"{self.sign(name)} = {self.coordinate(name, tidy(name, at[name]), digits)}" for name in at)

    def edge(self, extreme: Extreme) -> str:
        """A clause on the edges of ranges or masks that an extreme lies on, or "" if none."""
        count, edges = len(extreme.edges), []
        if count == len(extreme.at):
            edges.append({1: "the range", 2: "both ranges"}.get(count, "every range"))
        elif count:
            edges.append(f"the {plural('range', count)} of {join_words(map(self.sign, extreme.edges))}")
        edges += ["the masked area"] if extreme.by_mask else []
        return f", on the edge of {' and of '.join(edges)}" if edges else ""

    def span(self, axis: Axis) -> str:
        """An axis and its range, such as "μ from −3 to 5"."""
        low, high = (self.coordinate(axis.name, end) for end in (axis.low, axis.high))
        return f"{axis.parameter.sign} from {low} to {high}"

    def scales(self, axes: Iterable[Axis]) -> str:
        """On which scale areas and distances are measured."""
        axes = tuple(axes)
        logs = [axis.parameter.sign for axis in axes if axis.parameter.log]
        lines = [axis.parameter.sign for axis in axes if not axis.parameter.log]
        if logs and lines:
            return f"a log scale for {join_words(logs)} and a linear scale for {join_words(lines)}"
        kind = "log" if logs else "linear"
        return f"{kind} scales" if len(axes) > 1 else f"a {kind} scale"

    def tipping(self, name: str, points: tuple[Crossing, ...], digits: int, most: int) -> str:
        """Such as "3 at μ = −1.2 and 2.5, and 1/3 at μ = −2"."""
        values = {point.value for point in points}
        while digits < 15 and len({self.coordinate(name, value, digits) for value in values}) < len(values):
            digits += 1

        def one(point: Crossing) -> str:
            ends = [self.coordinate(name, end) for end in point.interval or ()]
            interval = f" (numerical 95% interval {' to '.join(ends)})" if len(set(ends)) > 1 else ""
            return self.coordinate(name, point.value, min(digits, 3) if ends else digits) + interval

        clauses = []
        for level in sorted({point.log_bf for point in points}, key=lambda level: -self.display.sign * level):
            at_level = [point for point in points if point.log_bf == level]
            if len(at_level) > most:
                where = f"between {self.sign(name)} = {one(at_level[0])} and {one(at_level[-1])}"
                clauses.append(f"{self.level(level)} at least {len(at_level)} times {where}")
            else:
                clauses.append(f"{self.level(level)} at {self.sign(name)} = {join_words(map(one, at_level))}")
        return ", and ".join(clauses)

    def _digits(self, log_bf: float, raw: bool) -> int:
        """Enough that the number shown is on the same side of each threshold and class boundary as the true one."""
        cut = Criterion.of(self.analysis).cut
        marks = [mark for mark in (cut, -cut, *self.display.boundaries) if 1e-11 < abs(log_bf - mark) < 1.5]
        marks = [mark for mark in marks if mark or not cut]

        def shown(value: float) -> float:
            return math.exp(self.display.sign * value) if raw else float(self.display.position(value))

        def fair(digits: int, mark: float) -> bool:
            rounded = float(f"{shown(log_bf):.{digits - 1}e}")
            return (rounded - shown(mark)) * math.copysign(1, shown(log_bf) - shown(mark)) > 1e-14 * abs(rounded)

        return next((digits for digits in range(3, 15) if all(fair(digits, mark) for mark in marks)), 15)
