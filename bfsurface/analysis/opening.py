"""From a request, a link or a saved file to its analysis."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bfsurface.analysis import links
from bfsurface.analysis.analysis import Analysis, analyse
from bfsurface.analysis.axis import split_axis
from bfsurface.analysis.loading import load
from bfsurface.analysis.request import Request, Word, gather
from bfsurface.errors import InputError
from bfsurface.storage.files import read_input


def resolve(request: Request, data: Any = None) -> Analysis:
    """The analysis that a request describes. `data` is a path or DataFrame, or several, if its inputs name columns."""
    given = gather(request.words)
    if key := given.pop("stored", None):
        given = links.stored_inputs(key) | given
    return analyse(*load(request.model, data, given))


def follow(url: str) -> links.Link:
    """The link at this address. A short link leads to its long one, and a gallery's entry to the view saved in it."""
    link = links.read(url)
    if link.request.model == links.SHORT:
        return links.read(links.lengthen(dict(link.request.words).get("id", "")))
    if link.request.model != links.GALLERY:
        return link
    from bfsurface.analysis import gallery  # Only saved surfaces wait for pydantic.

    return links.read(links.write(gallery.open_entry(dict(link.request.words).get("entry", ""))))


def open_link(url: str, changes: Iterable[Word] = ()) -> Analysis:
    """The analysis behind a link, with some words replaced. With nowhere to mark an altered link, this refuses it."""
    link = follow(url)
    if link.altered:
        advice = "Ask for the link again, or delete its format and check to use it as it stands."
        raise InputError(f"{links.ALTERED} {advice}")
    changes = tuple(changes)
    if changes and "plausible" in dict(link.request.words):
        with suppress(InputError):  # The changes may supply what the link lacks.
            changes = (*_loosened(resolve(link.request), changes), *changes)
    analysis = resolve(link.request.changed(changes))
    return replace(analysis, author=resolve(link.author)) if link.author else analysis


def open_analysis(source: str, changes: Iterable[Word] = ()) -> Analysis:
    """The analysis behind a link or in a saved-surface file, with some words replaced."""
    if links.looks_like_link(source):
        return open_link(source, changes)
    from bfsurface.analysis import gallery

    saved = gallery.read(read_input(source))
    changes = tuple(changes)
    view = Request(saved.model.name, tuple(saved.settings())).changed((*_loosened(saved, changes), *changes))
    return analyse(saved.model, gather(view.words))


def _loosened(stored: Analysis, changes: tuple[Word, ...]) -> list[Word]:
    """Words that free the plausible ranges that were only spelled out, to follow a changed prior or range."""
    retyped = {split_axis(text)[0]: text for name, text in changes if name in ("vary", "range") and ":" in text}
    words, chosen = [], stored.chosen_plausible
    for name, axis in stored.plausible.items():
        if name not in chosen or (name in retyped and (axis.fixed or axis == stored.ranges[name])):
            words.append(("plausible", retyped.get(name, name)))
    return words
