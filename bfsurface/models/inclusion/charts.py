"""Which predictors and which models the data favour."""

from collections.abc import Mapping, Sequence

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.charts import Chart, Line, Points, Scale, Tone
from bfsurface.models.inclusion.subsets import Subsets

LONGEST_NAME = 16


def _names(names: Sequence[str]) -> Scale:
    return Scale(
        categories=tuple(name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…" for name in names)
    )


def inclusion_chart(names: Sequence[str], before: Floats, after: Floats) -> Chart:
    """Each candidate's probability of being in the model, from before the data to after."""
    places, gaps = np.arange(len(names), dtype=float), np.full(len(names), np.nan)
    texts = tuple(
        f"{name}: {old:.3f} before, {new:.3f} after" for name, old, new in zip(names, before, after, strict=True)
    )
    layers = (
        Line(
            np.column_stack([places, places, gaps]).ravel(),
            np.column_stack([before, after, gaps]).ravel(),
            tone="faint",
        ),
        Points(places, before, "Prior", "prior", texts=texts),
        Points(places, after, "Posterior", "main", texts=texts),
    )
    scale = Scale("Probability", limits=(-0.04, 1.04))
    return Chart("Inclusion probabilities", _names(names), scale, layers, "At your prior.")


def best_models_chart(names: Sequence[str], best: Mapping[tuple[int, ...], float]) -> Chart:
    """A row of marks for each of the `best` models, which map the indices of their candidates to a probability."""
    rows = [*best.items()][::-1]
    marks = [(term, row) for row, (terms, _) in enumerate(rows) for term in terms]
    x, y = np.reshape(marks, (-1, 2)).T
    points = Points(x, y, tone="main", texts=tuple(names[term] for term in x.astype(int)))
    scale = Scale("Probability", categories=tuple(f"{chance:.3f}" for _, chance in rows))
    caption = (
        f"Each row is a model, with a mark for each of its candidates. Together these have {sum(best.values()):.0%}"
    )
    return Chart("The best models", _names(names), scale, (points,), caption + " of the posterior probability.")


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
