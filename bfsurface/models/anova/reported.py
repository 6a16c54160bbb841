"""The analyses of variance that an F printed in a paper could stand for."""

import re
from collections.abc import Iterator

from bfsurface.models._shared import reported_results
from bfsurface.models._shared.reported_results import ReportedResult
from bfsurface.models.anova.sources import MAX_CELLS
from bfsurface.models.base import Reading

_ONE_WAY = re.compile(r"\bone[ -]way\b", re.I)
_LARGER = re.compile(r"\b(?:repeated|within|mixed|interaction|factorial|(?:two|three)[ -]way|ancova)", re.I)


def readings(text: str) -> tuple[Reading, ...]:
    """From each F test that is not a regression's."""
    tests = [test for test in reported_results.f_tests(text) if not reported_results.has_fit(test)]
    return reported_results.distinct(reading for test in tests for reading in _designs(test, text))


def _designs(test: ReportedResult, text: str) -> Iterator[Reading]:
    """F(k − 1, k (n − 1)) can come from k independent groups of n. For any other design F is not enough."""
    groups, spare = test.df[0] + 1, test.df[1] / (test.df[0] + 1)
    larger, even = _LARGER.search(text), 2 <= groups <= MAX_CELLS and groups % 1 == spare % 1 == 0
    if even and not larger:
        sizes = ",".join([f"{spare + 1:.0f}"] * int(groups))
        label = f"{test}, one-way ANOVA of {groups:.0f} independent groups of {spare + 1:,.0f} each"
        yield test.reading(label, lambda at: {"f": max(at.value, 0), "sizes": sizes})
    if larger or not _ONE_WAY.search(text):
        label = f"{test} with repeated measures or several factors: F is not enough, so enter the ANOVA table"
        needs = "the data or the whole ANOVA table, for repeated measures or several factors"
        yield Reading(label, {"replicates": 1}, needs)
    elif not even or test.beside.get("n") != spare + 1:
        label = f"{test} for groups of unequal sizes: enter their means, SDs and sizes"
        yield Reading(label, {"levels": f"{groups:.0f}"}, "the means, SDs and sizes of unequal groups")
