"""Which predictors and which models the data favour."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.charts import Chart, Line, Points, Scale, Tone
from bfsurface.models.inclusion.subsets import Subsets
from bfsurface.text.grammar import short_name

LONGEST_NAME = 18
MOST_BESIDE, MOST_ROWS = 5, 13  # The names that fit in a small chart, and in a large one.


@dataclass(frozen=True)
class ModelProbabilities:
    """At one prior: each candidate's probability of inclusion `before` the data and `after`, and the `best` models.

    Those map the indices of their candidates to a posterior probability.
    """

    names: Sequence[str]
    before: Floats
    after: Floats
    best: Mapping[tuple[int, ...], float]

    def summary_chart(self, tested: int) -> Chart:
        """The tested candidate and the most probable others, with the best model in words."""
        ranked = self._ranked()
        shown = {tested, *[term for term in ranked if term != tested][: MOST_BESIDE - 1]}
        terms, chance = next(iter(self.best.items()))
        model = " + ".join(self.names[term] for term in terms) or "the one with no candidate"
        caption = "The tested candidate and the most probable others. " if len(shown) < len(ranked) else ""
        caption += f"The best model, with a probability of {chance:.2g}, is {model}."
        return self._inclusion_chart([term for term in ranked if term in shown], "Inclusion probabilities", caption)

    def full_charts(self) -> Iterator[Chart]:
        """Every candidate's probability, and the best models; each in two halves if there are many names."""
        parts = np.array_split(self._ranked(), -(-len(self.names) // MOST_ROWS))
        for index, terms in enumerate(parts):
            more = ", continued" if index else ""
            yield self._inclusion_chart(terms.tolist(), f"Every candidate's inclusion probability{more}", "")
            yield self._models_chart(terms.tolist(), f"The best models{more}")

    def _ranked(self) -> list[int]:
        return np.argsort(-self.after, kind="stable").tolist()

    def _rows(self, terms: list[int]) -> tuple[Floats, Scale]:
        """Where the terms lie, the first at the top, and the axis that names them."""
        names = (self.names[term] for term in reversed(terms))
        short = tuple(short_name(name, LONGEST_NAME) for name in names)
        return np.arange(len(terms), dtype=float)[::-1], Scale(categories=short)

    def _inclusion_chart(self, terms: list[int], title: str, caption: str) -> Chart:
        (rows, names), before, after = self._rows(terms), self.before[terms], self.after[terms]
        texts = tuple(
            f"{self.names[i]}: {self.before[i]:.3f} before the data, {self.after[i]:.3f} after" for i in terms
        )
        gaps = np.full(len(terms), np.nan)
        layers = (
            Line(np.column_stack([before, after, gaps]).ravel(), np.repeat(rows, 3), tone="faint"),
            Points(before, rows, "Prior", "faint", texts=texts),
            Points(after, rows, "Posterior", "main", texts=texts),
        )
        return Chart(title, Scale("Probability", limits=(-0.04, 1.04), narrow=True), names, layers, caption)

    def _models_chart(self, terms: list[int], title: str) -> Chart:
        rows, names = self._rows(terms)
        models, held = np.nonzero([np.isin(terms, members) for members in self.best])
        points = Points(models, rows[held], tone="main", texts=tuple(self.names[terms[row]] for row in held))
        chances = Scale("Posterior probability", categories=tuple(f"{chance:.3f}" for chance in self.best.values()))
        caption = f"Each column marks the candidates of one model. Together these have {sum(self.best.values()):.0%}."
        return Chart(title, chances, names, (points,), caption)


def size_chart(best: Subsets, tested: int, name: str) -> Chart:
    """The highest R² at each number of candidates, with the tested one and without."""
    sizes, layers = np.bitwise_count(best.bits), []
    sides: tuple[tuple[int, str, Tone], ...] = ((1, "With", "main"), (0, "Without", "first"))
    for has_tested, label, tone in sides:
        r2 = np.full(sizes.max() + 1, np.nan)
        own = best.bits >> tested & 1 == has_tested
        np.fmax.at(r2, sizes[own], 1 - best.unexplained[own])
        layers.append(Line(np.arange(len(r2)), r2, f"{label} {name}", tone))
    return Chart("The best fit of each size", Scale("Candidates in the model"), Scale("R²"), tuple(layers))
