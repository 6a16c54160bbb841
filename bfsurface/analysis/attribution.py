"""Whose analysis is on show. A reader's view of someone's link keeps its author's, and says which is which."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from bfsurface.analysis.analysis import Analysis
from bfsurface.analysis.links import data_words
from bfsurface.text.grammar import join_words
from bfsurface.text.numbers import format_number

FROM_ALTERED = "This comes from a link that was altered or cut short, so it may not be what its author saw."
READERS_VIEW = "This is a reader's view, not the author's"
SAVED_BY_READER = f"{READERS_VIEW}: its prior or data were changed before it was saved."


def changes(analysis: Analysis, author: Analysis) -> list[str]:
    """What differs from the author's and bears on the result. How it is drawn does not."""
    same_data = data_words(analysis.model) == data_words(author.model)
    ranges = [{name: (axis.low, axis.high) for name, axis in each.plausible.items()} for each in (analysis, author)]
    # Ranges that follow the prior by the default rule are no change of their own.
    same_ranges = ranges[0] == ranges[1] or not (analysis.chosen_plausible or author.chosen_plausible)
    same = {
        "data": same_data,
        "test": not same_data or analysis.model.words() == author.model.words(),
        "prior": analysis.prior == author.prior,
        "plausible ranges": same_ranges,
        "threshold": analysis.threshold == author.threshold,
    }
    return [name for name, equal in same.items() if not equal]


def same_prior(analysis: Analysis, other: Analysis) -> bool:
    """Whether the two have the same prior, for the same test of the same data."""
    return not {"data", "test", "prior"}.intersection(changes(analysis, other))


def is_readers(analysis: Analysis) -> bool:
    """Whether its Bayes factor is a reader's and not the author's, also in a surface that a reader saved."""
    moved = analysis.author and not same_prior(analysis, analysis.author)
    return bool(moved) or SAVED_BY_READER in analysis.model.cautions


def author_marker(analysis: Analysis) -> Mapping[str, float] | None:
    """The author's prior, if it is another point of this analysis's own surface."""
    author = analysis.author
    if not author or author.model.words() != analysis.model.words() or author.prior.keys() != analysis.prior.keys():
        return None
    return None if author.prior == analysis.prior else author.prior


def whose_sentence(analysis: Analysis) -> str:
    """What a reader changed, with the reader's Bayes factor and the author's. Empty for an author's own analysis."""
    if not (author := analysis.author) or not (changed := changes(analysis, author)):
        return ""
    start = f"{READERS_VIEW}: the reader changed the {join_words(changed)}."
    if not is_readers(analysis):
        return f"{start} The prior is the author's."

    def result(one: Analysis, other: Analysis) -> str:
        log_bf, display = float(one.own.masked), analysis.display
        value = f"{display.factor_name} = {display.factor(log_bf)}" if math.isfinite(log_bf) else "no reliable value"
        names = [name for name in one.model.hyperparameters if one.prior[name] != other.prior.get(name)]
        return f"prior ({_values(one, names)}) gives {value}" if names else f"analysis gives {value}"

    return f"{start} The author's {result(author, analysis)}; the reader's {result(analysis, author)}."


def _values(analysis: Analysis, names: Iterable[str]) -> str:
    numbers = analysis.model.parameters
    return ", ".join(f"{numbers[name].sign} = {format_number(analysis.prior[name], 4)}" for name in names)


def remarks(analysis: Analysis) -> tuple[str, ...]:
    """What every export and printout must say of where the analysis comes from. Each is one line."""
    note = analysis.reader_note and f"Reader's note: {' '.join(analysis.reader_note.split())}"
    return tuple(filter(None, [FROM_ALTERED if analysis.altered else "", whose_sentence(analysis), note]))


def author_fields(analysis: Analysis) -> dict[str, Any]:
    """For JSON: the author's prior and result, if this is a reader's analysis."""
    if not (author := analysis.author):
        return {}
    log_bf = float(author.own.masked)
    result = {"prior": dict(author.prior), "log_bf": log_bf if math.isfinite(log_bf) else None}
    return {"author": result | {"changed": changes(analysis, author)}, "reader_note": analysis.reader_note}
