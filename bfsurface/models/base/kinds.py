"""What kind of quantity a hyperparameter is, for models that do not say. The kind sets its plausible range."""

import re
from collections.abc import Iterable
from dataclasses import replace

from bfsurface.models.base.declarations import Kind, Number

SPREAD_WORDS = {"scale", "sd", "sigma", "deviation", "width", "spread", "var", "variance", "precision"}
SHAPE_WORDS = {"shape", "rate", "freedom", "df"}
LOCATION_WORDS = {"location", "mean", "mu", "centre", "center"}


def with_kinds(declared: Iterable[Number]) -> tuple[Number, ...]:
    """The hyperparameters, each with a `kind`, and each location with the `spread` that it follows."""
    numbers = tuple(replace(number, kind=number.kind or _kind(number)) for number in declared)
    return tuple(_with_spread(number, numbers) for number in numbers)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+", text.lower())) - {"prior", "of", "the"}


def _telling_words(number: Number) -> set[str]:
    """Those of its name, if they tell anything. Else those of its label, short of the units, which may say anything."""
    if (named := _words(number.name)) & (SPREAD_WORDS - {"sigma"} | SHAPE_WORDS | LOCATION_WORDS):
        return named
    return named | _words(re.split(r"[,(]| in ", number.label)[0])


def _kind(number: Number) -> Kind:
    words, domain = _telling_words(number), number.domain
    if domain.low < 0 and not number.log:
        return "correlation" if (domain.low >= -1 and domain.high <= 1 and not words & LOCATION_WORDS) else "location"
    if domain.high <= 1:
        return "probability"
    if words & {"scale", "sd", *SHAPE_WORDS}:  # "Shape of the variance's prior" is no variance.
        return "scale"
    if words & {"var", "variance", "sq", "g"}:
        return "variance"
    return "precision" if "precision" in words else "scale"


def _with_spread(number: Number, numbers: tuple[Number, ...]) -> Number:
    """A location follows the spread whose name is most like its own, or else the next that is declared."""
    if number.kind != "location" or number.spread is not None:
        return number
    after = numbers.index(number) + 1
    spreads = [
        other
        for other in numbers[after:] + numbers[:after]
        if other.kind in ("scale", "variance", "precision")
        and not (words := _telling_words(other)) & SHAPE_WORDS
        and (words & SPREAD_WORDS or len(numbers) == 2)
    ]
    if not spreads:
        return replace(number, kind="unknown")
    return replace(number, spread=max(spreads, key=lambda other: len(_words(other.name) & _words(number.name))).name)
