"""An analysis as text. A link, the command line, the page's state and a saved file each hold one of these."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from bfsurface.analysis.axis import split_axis
from bfsurface.errors import InputError, quoted

Word = tuple[str, str]  # name=value, on the command line or in a URL
REPEATABLE = ("vary", "range", "plausible")  # Each takes "name" or "name:low:high", once for each parameter.


@dataclass(frozen=True)
class Request:
    """A model's name, and words for its inputs, the prior and the settings. What they leave out has its default."""

    model: str
    words: tuple[Word, ...] = ()

    def changed(self, changes: Iterable[Word]) -> "Request":
        """The request with some words replaced. Every range that the changes do not give anew is kept."""
        old, new = gather(self.words), gather(changes)
        vary = new.get("vary") or [split_axis(text)[0] for text in old.get("vary", ())]
        ranges = (*old.get("range", ()), *old.get("vary", ()), *new.get("range", ()))
        words = [(name, text) for name, text in (old | new).items() if name not in REPEATABLE]
        words += [("vary", text) for text in vary]
        words += [("range", text) for text in {split_axis(text)[0]: text for text in ranges}.values()]
        judged = (*old.get("plausible", ()), *new.get("plausible", ()))
        words += [("plausible", text) for text in {split_axis(text)[0]: text for text in judged}.values()]
        return Request(self.model, tuple(words))


def gather(words: Iterable[Word]) -> dict[str, Any]:
    """The text of each word by name, or a list of texts for a repeatable one."""
    given: dict[str, Any] = {}
    for name, text in words:
        if name in REPEATABLE:
            given.setdefault(name, []).append(text)
        elif name in given:
            raise InputError(f"{quoted(name)} is given twice.", name)
        else:
            given[name] = text
    return given
