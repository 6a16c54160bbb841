"""A table with one row for each observation or for each subject, reduced to a factorial design's summary."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bfsurface.arrays import Floats, Integers
from bfsurface.errors import InputError, quoted
from bfsurface.models._shared.design import OUTCOME
from bfsurface.models._shared.linear import check_magnitude
from bfsurface.models.anova.design import FactorialDesign
from bfsurface.models.anova.packing import pack
from bfsurface.models.anova.patterns import find_patterns, summarise_patterns
from bfsurface.models.anova.sources import IRREGULAR, MAX_CELLS, MAX_VALUES
from bfsurface.models.base.declarations import Column, Text
from bfsurface.models.base.sources import Reduction, Source
from bfsurface.numerics.special import EPSILON

if TYPE_CHECKING:
    from bfsurface.tables import Labels, Table


def reduce(table: "Table", inputs: Mapping[str, Any]) -> Reduction:
    """The summary of a table with a row for each observation."""
    y, factors, subject = inputs["y"], inputs["factors"], inputs["subject"]
    if not 1 <= len(factors) <= 3:
        raise InputError(f"factors must name one to three columns, not {len(factors)}.", "factors")
    rows = table.select(numbers=[y], labels=[*factors, subject] if subject else factors)
    subject_codes = rows.labels[subject].codes if subject else np.arange(rows.count)
    if subject and not subject_codes.any():
        raise InputError(f"The column {quoted(subject)} must name more than one subject.", "subject")
    between = bool(subject and subject_codes.max() + 1 == rows.count)
    notes = (*rows.notes, "Each subject has one row, so the design is between subjects.") if between else rows.notes
    labels = {table.find(name): rows.labels[name] for name in factors}
    return _summary(table.find(y), rows.numbers[y], labels, subject_codes, notes)


def reduce_wide(table: "Table", inputs: Mapping[str, Any]) -> Reduction:
    """The summary of a table with a row for each subject, whose `measures` are the levels of one more factor."""
    from bfsurface.tables import Labels

    measures, factors, repeated = inputs["measures"], inputs["factors"], inputs["repeated_name"]
    if len(measures) < 2:
        raise InputError("measures must name two columns or more, one for each condition.", "measures")
    if len(factors) > 2:
        raise InputError(f"Beside measures, factors can name at most two columns, not {len(factors)}.", "factors")
    rows = table.select(numbers=measures, labels=factors)
    condition, subject_codes = np.divmod(np.arange(rows.count * len(measures)), rows.count)
    labels = {
        table.find(name): Labels(rows.labels[name].codes[subject_codes], rows.labels[name].levels) for name in factors
    }
    if repeated in labels:
        raise InputError(
            f"repeated_name must differ from the factors' names, not be {quoted(repeated)}.", "repeated_name"
        )
    labels[repeated] = Labels(condition, tuple(map(table.find, measures)))
    return _summary(
        "the outcome", np.concatenate([rows.numbers[name] for name in measures]), labels, subject_codes, rows.notes
    )


def _summary(
    y: str, values: Floats, factors: Mapping[str, "Labels"], subject_codes: Integers, notes: tuple[str, ...]
) -> Reduction:
    names, labels = list(factors), list(factors.values())
    check_magnitude(values, y, "y")
    if np.ptp(values) <= 4 * EPSILON * np.abs(values).max():
        raise InputError(f"The column {quoted(y)} has the same value in every row, so there is nothing to test.", "y")
    _check_cells(names, labels)
    design = FactorialDesign(
        tuple(len(label.levels) for label in labels),
        tuple(
            f
            for f, label in enumerate(labels)
            if (_by_subject(subject_codes, label.codes)[subject_codes] != label.codes).any()
        ),
    )
    if (int(subject_codes.max()) + 1) * design.conditions > 4 * values.size + 10**6:
        raise InputError("Most subjects lack most cells. Is subject the right column?", "subject")
    group, condition = (_cell(labels, own, values.size) for own in (design.between, design.within))
    counts, pattern = find_patterns(design, subject_codes, condition)
    if counts.size * design.groups > MAX_VALUES:
        raise InputError(IRREGULAR, "subject")
    origin, cell = values.mean(), subject_codes * design.conditions + condition
    data = summarise_patterns(design, counts, pattern, _by_subject(subject_codes, group), cell, values - origin)
    statistics = {"factors": names, "levels": design.levels, "within": [names[f] for f in design.within]}
    means = data.cell_means.reshape([design.levels[f] for f in design.between + design.within])
    drawn = {
        "means": origin + means.transpose(np.argsort(design.between + design.within)),
        **{f"levels_{f}": np.array(label.levels) for f, label in enumerate(labels)},
    }
    return Reduction(statistics | pack(data) | {"y_name": y[:60]}, notes, drawn)


def _by_subject(subject_codes: Integers, codes: Integers) -> Integers:
    """One of each subject's codes."""
    own = np.empty(subject_codes.max() + 1, dtype=np.intp)
    own[subject_codes] = codes
    return own


def _cell(labels: list["Labels"], factors: tuple[int, ...], count: int) -> Integers:
    cell = np.zeros(count, dtype=np.intp)
    for factor in factors:
        cell = cell * len(labels[factor].levels) + labels[factor].codes
    return cell


def _check_cells(factors: list[str], labels: list["Labels"]) -> None:
    levels = [len(label.levels) for label in labels]
    if min(levels) < 2:
        name, only = factors[levels.index(1)], labels[levels.index(1)].levels[0]
        raise InputError(f"The factor {quoted(name)} has one level only, {quoted(only)}. It needs two.", "factors")
    if math.prod(levels) > MAX_CELLS:
        raise InputError(
            f"The factors make {math.prod(levels):,} cells; at most {MAX_CELLS} fit. "
            f"Is {quoted(factors[np.argmax(levels)])}, with {max(levels):,} levels, a measurement or an identifier? "
            "If each condition has a column of its own, give those columns as measures (a row for each subject).",
            "factors",
        )
    sizes = np.bincount(_cell(labels, tuple(range(len(labels))), len(labels[0].codes)), minlength=math.prod(levels))
    if not sizes.all():
        places = zip(factors, labels, np.unravel_index(sizes.argmin(), levels), strict=True)
        cell = " and ".join(f"{quoted(name)} is {quoted(label.levels[i])}" for name, label, i in places)
        raise InputError(f"The design has an empty cell: there is no row where {cell}.", "factors")


TABLE = Source(
    "table",
    "Your file: a row for each observation",
    (
        OUTCOME,
        Column("factors", "Factors", "One to three columns of categories.", many=True, holds="anything"),
        Column("subject", "Subject", "For repeated measures: whose row it is.", optional=True, holds="anything"),
    ),
    reduce,
)
WIDE = Source(
    "wide",
    "Your file: a row for each subject",
    (
        Column("measures", "Repeated measures", "One column for each condition or time.", many=True),
        Text("repeated_name", "Name of that factor", "Such as time.", default="condition", limit=60),
        Column("factors", "Groups", "Up to two columns of categories.", many=True, default=(), holds="anything"),
    ),
    reduce_wide,
)
