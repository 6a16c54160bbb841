"""The studies' effects and standard errors: typed, or from a table of whatever the studies report."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bfsurface.arrays import Floats, Integers
from bfsurface.errors import Answer, InputError, Question, quoted
from bfsurface.models._shared.effect import STANDARDISED
from bfsurface.models._shared.intervals import DIFFERENCE, LEVEL, Interval
from bfsurface.models.base import FILE, POSITIVE, Choice, Column, Domain, Flag, Numbers, Reduction, Source, Text
from bfsurface.models.meta import doubts
from bfsurface.text.grammar import short_name
from bfsurface.text.numbers import format_number

if TYPE_CHECKING:
    from bfsurface.tables import Selection, Table

MOST_STUDIES = 5000
ERROR, VARIANCE = Domain(1e-6, 1e6), Domain(1e-12, 1e12)
SAME_STUDY = Choice(
    "same_study",
    "Effects from one study",
    "Asked only if a study has several rows.",
    {"average": "Average them", "independent": "Are independent"},
    optional=True,
    describes=(FILE,),
)


def reduce(table: "Table", inputs: Mapping[str, Any]) -> Reduction:
    """The studies' effects and standard errors, for ratios on the log scale."""
    picked = _picked(inputs)
    (measure, column), *spreads = picked.items()
    rows = table.select(numbers=list(picked.values()))
    _check_count(rows.count)
    domains = dict.fromkeys(picked, POSITIVE if measure == "ratio" else STANDARDISED)
    domains |= {"se": ERROR, "variance": VARIANCE}
    for name, own in picked.items():
        values = rows.numbers[own]
        for index in np.flatnonzero(~domains[name].contains(values))[:1]:
            where = f"In row {rows.rows[index]}, column {quoted(own)} holds {format_number(values[index])}"
            raise InputError(f"{where}, but {name} must be {domains[name]}.", name)
    effects = rows.numbers[column]
    if measure == "effect" and not inputs["difference"]:
        doubts.check_differences(table, picked, effects)
    if "ci_low" in picked:
        effects, errors = _from_intervals(rows, inputs["ci_level"], measure == "ratio")
    else:
        doubts.check_spread(table, *spreads[0], column)
        errors = rows.numbers[spreads[0][1]] ** (1 if inputs["se"] else 0.5)
    notes, names = rows.notes, []
    if study := inputs["study"] or doubts.study_column(table, [*picked.values()]):
        names = _names(table, study, rows.rows)
    if len(set(names)) < len(names):
        effects, errors, names, note = _same_study(effects, errors, names, study or "", inputs["same_study"])
        notes += (note,)
    statistics = {"effects": effects, "standard_errors": errors, "y_name": short_name(table.find(column))}
    statistics |= {"log_ratios": measure == "ratio" or None, "difference": doubts.lie_around_one(effects) or None}
    return Reduction(statistics, notes, {"names": [short_name(name, 24) for name in names]} if inputs["study"] else {})


def _picked(inputs: Mapping[str, Any]) -> dict[str, str]:
    """The columns by their inputs: the estimate's first, and then its precision's."""
    picked = {name: inputs[name] for name in ("effect", "ratio", "se", "variance", "ci_low", "ci_high") if inputs[name]}
    if ("effect" in picked) == ("ratio" in picked):
        raise InputError("Give either effect, for differences, or ratio, for odds, risk or hazard ratios.", "effect")
    spread = list(picked)[1:]
    if "ratio" in picked and spread != ["ci_low", "ci_high"]:
        advice = "With standard errors of log ratios, give the log ratios as effect."
        raise InputError(f"ratio needs ci_low and ci_high, and no se or variance. {advice}", "ci_low")
    if spread not in (["se"], ["variance"], ["ci_low", "ci_high"]):
        raise InputError("effect needs one of these: se, variance, or both ci_low and ci_high.", "se")
    return picked


def _check_count(count: int) -> None:
    if not 2 <= count <= MOST_STUDIES:
        raise InputError(f"A meta-analysis takes from 2 to {MOST_STUDIES:,} studies, but there are {count:,}.")


def _from_intervals(rows: "Selection", level: float, ratio: bool) -> tuple[Floats, Floats]:
    found = []
    for row, value, low, high in zip(rows.rows, *rows.numbers.values(), strict=True):
        interval = Interval(value, low, high)
        if inside := low <= value <= high and low < high:
            found.append(interval.estimate_and_se(level, ratio))
        if not (inside and interval.is_centred(ratio)):
            where = f"far from the middle of{' the log scale from' if ratio else ''}" if inside else "not within"
            value, low, high = (format_number(each, 6) for each in (value, low, high))
            raise InputError(f"In row {row}, {value} is {where} {low} to {high}. Check the numbers.", "ci_low")
    effects, errors = np.array(found).T
    return effects, errors


def _names(table: "Table", column: str, rows: Integers) -> list[str]:
    """Read apart from the numbers, so that a study with no name still counts."""
    named = table.select(labels=[column])
    codes, levels = dict(zip(named.rows, named.labels[column].codes, strict=True)), named.labels[column].levels
    return [levels[codes[row]] if row in codes else f"Row {row}" for row in rows]


def _same_study(
    effects: Floats, errors: Floats, names: list[str], column: str, choice: str | None
) -> tuple[Floats, Floats, list[str], str]:
    """The studies as chosen, and a note. Whatever the correlation, a mean's error is at most the mean error."""
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    found = f"{len(names):,} effects come from {len(places):,} studies"
    if not choice:
        labels = {"average": "Average each study's effects", "independent": "They are from separate samples"}
        answers = [Answer(label, {SAME_STUDY.name: word}) for word, label in labels.items()]
        text = (
            f"Going by {quoted(column)}, {found}. Effects from one sample are not independent. How should they count?"
        )
        raise Question(text, SAME_STUDY.name, answers)
    if choice == "independent":
        return effects, errors, names, f"{found}, and are taken as independent."
    _check_count(len(places))
    codes = np.array([places[name] for name in names])
    effects, errors = (np.bincount(codes, each) / np.bincount(codes) for each in (effects, errors))
    return effects, errors, list(places), f"{found}. Each study's effects, and their standard errors, were averaged."


LISTS = Source(
    "lists",
    "Estimates",
    (
        Numbers(
            "effects", "Effects", "Such as Cohen's d or log ratios: one a study.", STANDARDISED, limit=MOST_STUDIES
        ),
        Numbers("standard_errors", "Standard errors", "In the same order; not variances.", ERROR, limit=MOST_STUDIES),
        DIFFERENCE,
        Text("y_name", "Name of the effect", optional=True, hidden=True),
        Flag("log_ratios", "The effects are log ratios", optional=True, hidden=True),
    ),
    contains="every study's effect and standard error, and from a file the name of the effects' column",
)
_OTHER_FORMS = "Ratios, variances, intervals and more"
TABLE = Source(
    "table",
    "Your file",
    (
        Column("effect", "Effect", "Such as Cohen's d or a log ratio: one row a study.", optional=True),
        Column("se", "Standard error", optional=True),
        Column("study", "Study names", "They stay out of links and exports.", optional=True, holds="anything"),
        Column("variance", "Variance", "In place of the standard error.", optional=True, fold=_OTHER_FORMS),
        Column(
            "ratio", "Ratio", "Odds, risk or hazard ratios, in place of the effect.", optional=True, fold=_OTHER_FORMS
        ),
        Column("ci_low", "Lower limit", "Of a confidence interval. Ratios need one.", optional=True, fold=_OTHER_FORMS),
        Column("ci_high", "Upper limit", optional=True, fold=_OTHER_FORMS),
        *(replace(item, fold=_OTHER_FORMS) for item in (LEVEL, DIFFERENCE, SAME_STUDY)),
    ),
    reduce,
)
