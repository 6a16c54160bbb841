"""A table of posterior draws, and the histogram that it is reduced to."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bfsurface.errors import InputError, quoted
from bfsurface.models._shared.effect import DF, EFFECT, FAMILIES, SPREAD
from bfsurface.models.base import FILE, Choice, Column, Domain, Number, Numbers, Reduction, Source, Text, whole
from bfsurface.models.posterior.histogram import bin_draws
from bfsurface.text.grammar import short_name

if TYPE_CHECKING:
    from bfsurface.tables import Table

FEWEST_DRAWS = 100


def reduce(table: "Table", inputs: Mapping[str, Any]) -> Reduction:
    """The histogram of one parameter's draws, with its edges in units of the fitted prior's scale."""
    from bfsurface.models.posterior.draws_table import read_draws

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
    histogram = bin_draws(draws, chain)
    statistics = {"edges": histogram.edges, "counts": histogram.counts, "effective": histogram.effective}
    return Reduction({**inputs, **statistics, "edge_unit": unit, "parameter": short_name(name)}, notes)


_FITTED = (
    Choice("fitted_prior", "Fitted prior", "The prior that this parameter had in your model.", FAMILIES),
    Number("fitted_location", "Its location", "", EFFECT, default=0),
    Number("fitted_scale", "Its scale", "For a normal prior the SD, not the precision.", SPREAD),
    Number("fitted_df", "Its degrees of freedom", "", DF, optional=True, when=("fitted_prior", ("student",))),
    Number(
        "anchor_log_bf",
        "Known ln BF₁₀",
        "Under the fitted prior, against a value of 0. Without it, draws that do not reach 0 give only ratios.",
        Domain(-1e12, 1e12),
        optional=True,
    ),
)
FIT = (
    *(replace(item, describes=(FILE, "parameter")) for item in _FITTED),
    Number("confirmed_anchor", "Anchor to use even if the draws disagree", optional=True, hidden=True),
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
