"""Dates and durations, as numbers of days."""

import re

import numpy as np

_MONTH = r"([^\W\d_]{3})[^\W\d_]{0,7}\.?"
# Each way to write a date, with its possible meanings as year-month-day.
_FORMS = {
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)": (r"\1-\2-\3",),
    r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|(?<=/)\d\d|(?<=\d\d\.\d\d\.)\d\d)": (r"\3-\2-\1", r"\3-\1-\2"),
    rf"(\d\d?)\.?[ -]?{_MONTH}[ -]?(\d{{4}}|(?<=-)\d\d)": (r"\3-\2-\1",),
    rf"{_MONTH} (\d\d?),? (\d{{4}})": (r"\3-\1-\2",),
}
_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTHS = {name: str(number) for number, name in enumerate(_NAMES, 1)}
_DURATION = r"-?\d{1,5} days?,? \+?\d\d?:\d\d:[\d.]+|\d{1,5}:\d\d:\d\d(?:\.\d+)?"
TIME = re.compile(rf"(?:{'|'.join(_FORMS)})(?:[ T]\d\d?:\d\d.{{0,25}})?|{_DURATION}")


def read_days(cells: list[str]) -> np.ndarray:
    """Durations in days, or dates in days since 1970, in the first cell's form; NaN if unreadable or ambiguous.

    Whether the day or the month comes first must be proved by the dates themselves.
    """
    import pandas as pd

    texts, day = pd.Series(cells, dtype=object), pd.Timedelta(days=1)
    first = next(filter(TIME.fullmatch, cells), "")
    form = next((form for form in _FORMS if re.match(form, first)), None)
    if not form:
        return (pd.to_timedelta(texts.where(texts.str.fullmatch(_DURATION)), errors="coerce") / day).to_numpy()
    readings = []
    for meaning in _FORMS[form]:
        plain = texts.where(texts.str.match(form)).str.replace(f"^{form}", meaning, regex=True)
        plain = plain.str.replace(r"(?<=-)\D{3}(?=-)", lambda month: _MONTHS.get(month[0].lower(), "?"), regex=True)
        plain = plain.str.replace(r"^(?=[0-3]\d-)", "20", regex=True)  # A later year could be of either century.
        dates = pd.to_datetime(plain, format="ISO8601", errors="coerce", utc=True)
        readings.append(((dates - pd.Timestamp(0, unit="s", tz="UTC")) / day).to_numpy())
    best, other = (sorted(readings, key=lambda days: np.isnan(days).sum()) * 2)[:2]
    return best if np.isnan(other).sum() > np.isnan(best).sum() else np.where(best == other, best, np.nan)
