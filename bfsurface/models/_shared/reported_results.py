"""Results as papers print them, such as t(38) = 2.41 or OR = 1.5, 95% CI [1.1, 2.0].

A text is read twice, with decimal points and with decimal commas. Nearly always only one of the two makes sense; where
both do, as in t(38) = 2,410, both results are given. Only a stated value counts: t < 1 and p < .05 state none.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from bfsurface.models.base.sources import Reading
from bfsurface.text.numbers import format_exact

LONGEST = 500
R_SQUARED = r"(?i:r_?2|r[ -]squared?)"
_PLAIN = str.maketrans(dict.fromkeys("−–—‐‑‒", "-") | dict.fromkeys("*$\\{}^") | {"⁄": "/"})
_START = r"(?<![\w.'’])"
# A number ends here unless more digits, a power of ten, a fraction or a percent sign show that it goes on.
_END = r"(?![.,]?\d|[eE][+-]?\d| ?[×x·] ?10|/\d| ?%)"
_QUALIFIED = re.compile(r"\b(partial|pseudo|(spearman|kendall)['’]?s?|change in|delta|Δ|log|ln)[ (-]?$", re.I)
_COUNTS = {name: "[nN]" + suffix for name, suffix in (("n", ""), ("n1", "_?1"), ("n2", "_?2"))}
_MEASURES = {
    "df": r"d\.?f\.?",
    "se": r"(?i:s\.?e\.?(?:_?b)?|std\.? error|standard error)",
    "r2": R_SQUARED,
    "r2_change": r"(?i:(?:Δ|delta|change in) ?r_?2|r_?2 change)",
}


@dataclass(frozen=True)
class ReportedResult:
    """One statistic with its degrees of freedom, and what is printed with it.

    `beside` may hold n, n1, n2, df, se, r2, r2_change, and an interval's low, high and level.
    """

    name: str
    value: float
    df: tuple[float, ...]
    beside: Mapping[str, float]

    def __str__(self) -> str:
        return f"{self.name} = {format_exact(self.value).replace('-', '−')}"


@dataclass(frozen=True)
class _Notation:
    """How numbers are written: patterns for a measurement, a count and degrees of freedom, and the decimal mark."""

    measure: str
    count: str
    df: str
    mark: str

    def read(self, text: str) -> float:
        if self.mark == ",":
            return float(text.replace(".", "").replace(",", ".").replace(" ", ""))
        return float(text.replace(",", "").replace(" ", ""))


_POWER = r"(?:[eE][+-]?\d{1,2})?"
_GROUPED = r"[1-9]\d{0,2}(?:[, ]\d{3}){1,4}"
_POINT = _Notation(
    rf"(?:[+-] ?)?(?:(?:[1-9]\d{{0,2}}(?:,\d{{3}}){{1,4}}|\d{{1,20}})(?:\.\d+)?|\.\d+){_POWER}",
    rf"(?:{_GROUPED}|\d{{1,15}})",
    rf"(?:{_GROUPED}|\d{{1,15}})(?:\.\d+)?",
    ".",
)
_COMMA = _Notation(
    rf"(?:[+-] ?)?(?:\d{{1,20}}(?:,\d+)?|,\d+){_POWER}",
    rf"(?:{_GROUPED.replace('[, ]', '[. ]')}|\d{{1,15}})",
    rf"(?:{_GROUPED.replace('[, ]', '[. ]')}|\d{{1,15}}(?:,\d{{1,2}})?)",
    ",",
)


def results(text: str, names: str, degrees: int = 0) -> list[ReportedResult]:
    """Every statistic whose name fits the pattern `names`, printed with this many degrees of freedom or none."""
    text = _plain(text)
    found = [result for notation in (_POINT, _COMMA) for result in _results(text, names, degrees, notation)]

    def covers(fuller: ReportedResult, result: ReportedResult) -> bool:
        same = (fuller.name, fuller.value, fuller.df) == (result.name, result.value, result.df)
        return same and fuller.beside.items() > result.beside.items()

    return [result for result in found if not any(covers(other, result) for other in found)]


def fractions(text: str) -> list[tuple[int, int]]:
    """Every count out of a total, written 9/10, 9 of 10 or 9 out of 10."""
    count = f"({_POINT.count})"
    pattern = rf"(?<![\w./-])(?<!\d,)(?<!/ ){count} ?(?:/|out of|of) ?{count}(?! ?/|[.,]?\d)"
    found = re.findall(pattern, _plain(text), re.ASCII | re.IGNORECASE)
    return [(int(_POINT.read(part)), int(_POINT.read(total))) for part, total in found]


def distinct(readings: Iterable[Reading]) -> tuple[Reading, ...]:
    """The readings without repeats."""
    return tuple({(reading.label, *reading.inputs.items()): reading for reading in readings}.values())


def _plain(text: str) -> str:
    """Subscripts and superscripts as plain digits, plain minus signs and decimal points, and no typesetting marks."""
    if len(text) > LONGEST:
        return ""
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).split())
    return re.sub(r"(?<=\d)·(?=\d)(?!10-\d+\b(?!·))", ".", text)


def _results(text: str, names: str, degrees: int, notation: _Notation) -> Iterator[ReportedResult]:
    df = f"(?P<df>{notation.df})" + (f"(?: ?[,;] ?(?P<df2>{notation.df}))" if degrees > 1 else "")
    # The degrees of freedom stand in brackets, or as a subscript. Those that are not there leave the groups empty.
    subscript = rf"(?:(?:_| ?[(\[] ?(?:df ?= ?)?)?{df} ?[)\]]?)?" if degrees else ""
    # A name of several letters needs no equals sign, as in "hazard ratio [HR], 1.29".
    equals = r"(?: ?= ?|(?<=[A-Za-z]{2})(?: ?[\[(][A-Za-z]{2,3}[\])])?(?: ?[=:,] ?| (?:of |was )?))"
    pattern = rf"{_START}(?P<name>{names}){subscript}{equals}(?P<value>{notation.measure}){_END}"
    matches = list(_unqualified_matches(pattern, text))
    for index, match in enumerate(matches):
        start = match.start() if len(matches) > 1 else 0
        end = matches[index + 1].start() if index + 1 < len(matches) else len(text)
        value, groups = notation.read(match["value"]), match.groupdict()
        beside = _accompanying_values(text[start:end], notation) | _interval(text[match.end() : end], value, notation)
        printed = tuple(notation.read(groups[name]) for name in ("df", "df2") if groups.get(name))
        yield ReportedResult(match["name"], value, printed, beside)


def _unqualified_matches(pattern: str, text: str) -> Iterator[re.Match[str]]:
    """The matches, except where a prefix names another statistic, as in adjusted R², ΔF or log OR."""
    for match in re.finditer(pattern, text, re.ASCII):
        before = text[: match.start()]
        adjusted_fit = re.match(R_SQUARED, match[0]) and re.search(r"adj(usted|\.)?[ -]?$", before, re.I)
        if not (before[-1:].isalpha() or _QUALIFIED.search(before) or adjusted_fit):
            yield match


def _accompanying_values(text: str, notation: _Notation) -> dict[str, float]:
    """The values printed with a statistic. One that is printed twice with different values is left out."""
    found = {}
    for name, spelling in (_COUNTS | _MEASURES).items():
        number = notation.count if name in _COUNTS else notation.df if name == "df" else notation.measure
        equals = " ?[=:]? ?" if name == "se" else " ?[=:] ?"
        matches = _unqualified_matches(rf"{_START}{spelling}{equals}({number}){_END}", text)
        values = {notation.read(match[1]) for match in matches}
        if len(values) == 1:
            found[name] = values.pop()
    return found


def _interval(text: str, value: float, notation: _Notation) -> dict[str, float]:
    """The confidence interval that follows a value and holds it, named as one or else bracketed right after it."""
    level = r"\d\d(?:[.,]\d{1,2})?"
    name = rf"(?:(?P<before>{level}) ?%[ -]?)?(?i:c\.?i\.?|confidence interval)(?: ?[\[(]CI[\])])?"
    name += rf"(?:_?(?P<after>{level}) ?%?(?=[ =:\[(]))?"
    ends = rf"(?P<low>{notation.measure}) ?(?:[,;-]|to) ?(?P<high>{notation.measure}){_END}"
    match = re.search(rf"(?:(?<![A-Za-z]){name} ?[=:,]? ?[\[(]?|^ ?[\[(]) ?{ends}", text, re.ASCII)
    if not match or not (low := notation.read(match["low"])) <= value <= (high := notation.read(match["high"])):
        return {}
    percent = match["before"] or match["after"]
    return {"low": low, "high": high} | ({"level": float(percent.replace(",", "."))} if percent else {})
