"""Questions about a table of studies: ratios given as differences, variances as standard errors, repeated studies."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.errors import Answer, Question, quoted
from bfsurface.models._shared.intervals import RATIOS
from bfsurface.models._shared.unused_columns import said_numeric, unused_columns

if TYPE_CHECKING:
    from bfsurface.tables import Table
    from bfsurface.tables.column import TableColumn

ARE_DIFFERENCES = Answer("They are differences or log ratios", {"difference": "true"})
_RATIO = re.compile(rf"(?:.+ )?(?:{RATIOS}|ratio|odds|hazard|ris[kq]\w*|exp ?\(.+\))(?: .+)?", re.IGNORECASE)
_DIFFERENCE = re.compile(r"(?:.+ )?(?:[bdgz]|s?md|beta|diff\w*|(?:cohen|hedge|log|ln)\S*)(?: .+)?")
_SPREADS = {
    "variance": re.compile(r"(?:.+ )?(?:v[dgiz]?|var[dgiz]?|varian\w+|(?:se?|sigma)\^?[2²])(?: .+)?"),
    "se": re.compile(r"(?:.+ )?(?:sei?|stderr|(?:std|standard) ?(?:err\w*|fehler))(?: .+)?"),
}
_NO_SPREAD = re.compile(r"sd|std ?dev\w*|standard deviation|weights?|ni?|p(?:.?val\w*)?")
_STUDY = re.compile(r"(?:study|studie|[ée]tude|estudi?o|paper|article|authors?|trial)(?: ?(?:id|name|no|nr))?")
MOST_COMPARED = 30


def lie_around_one(effects: Floats) -> bool:
    """Whether the effects are all positive and near 1, where ratios lie and standardised differences seldom do."""
    return bool(effects.size > 2 and effects.min() > 0 and effects.max() > 0.95 and 0.75 <= np.median(effects) <= 2)


def check_differences(table: "Table", given: Mapping[str, str], effects: Floats) -> None:
    """Ask whether the effects are ratios, if their interval, their name or their size says so."""
    effect, limits = given["effect"], (given["ci_low"], given["ci_high"]) if "ci_low" in given else None
    name = _key(table, effect)
    if effects.min() <= 0:
        return
    limits, skewed = _limits(table, effect, limits)
    if skewed or (not _DIFFERENCE.fullmatch(name) and (_RATIO.fullmatch(name) or lie_around_one(effects))):
        text = f"Column {quoted(effect)} seems to hold ratios, but effect is tested against 0, and not 1."
        if not limits:
            advice = "If they are ratios, add their confidence limits to the file, or give their logs."
            raise Question(f"{text} {advice}", "effect", [ARE_DIFFERENCES])
        words = dict.fromkeys(given, "") | {"ratio": effect, "ci_low": limits[0], "ci_high": limits[1]}
        raise Question(f"{text} Which are they?", "effect", [Answer("They are ratios", words), ARE_DIFFERENCES])


def _limits(table: "Table", effect: str, given: tuple[str, str] | None) -> tuple[tuple[str, str] | None, bool]:
    """The columns that could be a ratio's limits, and whether they fit it better than they fit a difference."""
    value = table.column(effect).numbers.values
    columns = [table.column(name) for name in given] if given else unused_columns(table, [effect])
    others = {own.name: own.numbers.values for own in columns[:MOST_COMPARED] if own.is_numeric}
    below = [name for name, low in others.items() if not ((low > value) | (low <= 0)).any()]
    above = [name for name, high in others.items() if not (high < value).any()]
    for pair in ((low, high) for low in below for high in above):
        three = np.array([value, others[pair[0]], others[pair[1]]])
        three = three[:, np.isfinite(three).all(axis=0) & (three[1] < three[2])]
        logged, plain = (np.sum(abs(2 * x - low - high) / (high - low)) for x, low, high in (np.log(three), three))
        if logged < 0.1 * three.shape[1]:
            return pair, bool(logged < plain / 2)
    return given, False


def check_spread(table: "Table", given: str, column: str, effect: str) -> None:
    """Ask whether the column given as se holds variances, or the reverse, if its name or another column says so."""
    other = "variance" if given == "se" else "se"
    values, effects = (table.column(name).numbers.values for name in (column, effect))
    if said_numeric(table, column) or _SPREADS[given].fullmatch(_key(table, column)):
        return
    kinds = {"se": "standard errors", "variance": "variances"}
    as_given = table.options.adding(f"They are {kinds[given]}", "numeric", column)
    if _NO_SPREAD.fullmatch(_key(table, column)):
        text = f"Going by its name, column {quoted(column)} does not hold the effects' {kinds[given]}."
        raise Question(f"{text} If so, pick another.", given, [as_given])
    evidence = "its name" if _SPREADS[other].fullmatch(_key(table, column)) else ""
    errors = {"se": values, "variance": values**0.5}
    for own in (own for own in unused_columns(table, [column, effect]) if own.is_numeric and not evidence):
        found = own.numbers.values
        beside = _agree(found, values ** (0.5 if given == "se" else 2)) and not _agree(found, values)
        if beside or (_implies(own, effects, errors[other]) and not _implies(own, effects, errors[given])):
            evidence = f"column {quoted(own.name)}"
    if evidence:
        answers = [Answer(f"They are {kinds[other]}", {given: "", other: column}), as_given]
        text = f"Column {quoted(column)} is given as {given}, but going by {evidence} it holds {kinds[other]}."
        raise Question(f"{text} Which are they?", given, answers)


def study_column(table: "Table", used: list[str | None]) -> str | None:
    """The column that names the studies, where none was picked: by its name, or as the only text, and the first."""
    columns = unused_columns(table, used)
    if named := [own.name for own in columns if _STUDY.fullmatch(_key(table, own.name))]:
        return max(named, key=lambda name: len(table.column(name).distinct[1]))
    texts = [own for own in columns if not own.is_numeric]
    first = bool(texts) and texts[0].name == table.columns[0] and len(texts[0].distinct[1]) > 3
    return texts[0].name if first and all(len(own.distinct[1]) <= table.count for own in texts) else None


def _implies(column: "TableColumn", effects: Floats, errors: Floats) -> bool:
    """Whether the column holds the upper limits, or the sample sizes, that go with these standard errors."""
    found = column.numbers.values
    if _agree(found - effects, 1.96 * errors):
        return True
    if len(column.whole_values) < 3 or column.whole_values[0] < 5:
        return False
    unit = (found * errors**2)[np.isfinite(found + errors)]  # About 1 for Fisher's z, and 2 or 4 for Cohen's d.
    return bool(unit.size > 2 and unit.min() > 0.9 and unit.max() < min(6, 1.5 * unit.min()))


def _agree(found: Floats, expected: Floats) -> bool:
    both = np.isfinite(found + expected)
    return bool(both.sum() > 1 and np.allclose(found[both], expected[both], rtol=0.08, atol=5e-4))


def _key(table: "Table", column: str) -> str:
    from bfsurface.tables.cells import name_key

    return name_key(table.find(column))
