"""A table's shares, and the prior against the likelihood for one of them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.charts import SERIES, Chart, Field, Points, Scale
from bfsurface.models._shared.counts import exact_interval
from bfsurface.models._shared.densities import beta_span, prior_against_likelihood
from bfsurface.models.contingency.gunel_dickey import expected_counts
from bfsurface.models.contingency.sources import MOST_NAMED
from bfsurface.numerics.special import log_beta_density

SPREAD = 0.5  # Of one group's points, in the distance between groups.


class TableSide(NamedTuple):
    """One side of a table: its name, which may be empty, and its categories."""

    name: str
    levels: tuple[str, ...]

    @property
    def scale(self) -> Scale:
        """An axis with the categories' names, if they fit."""
        return Scale(
            self.name,
            categories=self.levels if len(self.levels) <= MOST_NAMED else (),
            ticks=len(self.levels) <= MOST_NAMED,
        )


def numbered(noun: str, count: int) -> tuple[str, ...]:
    """Names for categories that have none."""
    return tuple(f"{noun} {number}" for number in range(1, count + 1))


def share_chart(counts: Floats, groups: TableSide, outcomes: TableSide, concentration: float) -> Chart:
    """For the cell that is furthest from independence, H1's prior on its share of its row, against the likelihood."""
    expected = expected_counts(counts)
    misfit = np.abs(counts - expected) / np.sqrt(np.maximum(expected, 1e-300)) - (expected == 0)
    row, column = np.unravel_index(misfit.argmax(), counts.shape)
    prior = concentration, concentration * (counts.shape[1] - 1)
    data = float(counts[row, column] + 1), float(counts[row].sum() - counts[row, column] + 1)
    chart = prior_against_likelihood(
        f"Share of {outcomes.levels[column]} in {groups.levels[row]}",
        counts[:, column].sum() / counts.sum(),
        lambda share: log_beta_density(share, *prior),
        beta_span(*prior),
        lambda share: log_beta_density(share, *data),
        beta_span(*data),
    )
    return replace(chart, caption=f"The cell furthest from H₀, which expects the overall share. {chart.caption}")


def table_chart(counts: Floats, groups: TableSide, outcomes: TableSide) -> Chart:
    """Each row's shares: as points with intervals if they are few, and else as colours."""
    sizes = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(sizes > 0, sizes, np.nan)
    x, y = (np.arange(size, dtype=float) for size in counts.shape)
    if y.size > len(SERIES) or x.size > MOST_NAMED:
        field = Field(x, y, shares, "Share", limits=(0, float(np.nanmax(shares))))
        return Chart("The data", groups.scale, outcomes.scale, (field,), "Shares within each group on the x axis.")
    low, high = (np.where(sizes > 0, end, np.nan) for end in exact_interval(counts, sizes))
    shown = 1 if y.size == 2 else y.size
    layers = tuple(
        Points(
            x + SPREAD * (j - (shown - 1) / 2) / shown,
            shares[:, j],
            outcomes.levels[j],
            SERIES[j],
            low[:, j],
            high[:, j],
        )
        for j in range(shown)
    )
    return Chart("The data", groups.scale, Scale("Share"), layers, "Shares and exact 95% confidence intervals.")
