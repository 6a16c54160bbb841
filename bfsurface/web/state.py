"""What a browser tab remembers and sends with every request. The server keeps nothing of a visitor but uploads."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field

from bfsurface import models
from bfsurface.analysis.axis import pair, split_axis
from bfsurface.analysis.request import REPEATABLE, Request, Word
from bfsurface.models.base import Input, Model
from bfsurface.models.base.reading_inputs import ENCODING, READING_INPUTS

MOST_FILES = 16
READING = (ENCODING, *READING_INPUTS)


class Upload(BaseModel):
    """A file in the store of uploads, and the name that it had on the visitor's computer."""

    key: str
    name: str = Field(max_length=300)


class DataRef(BaseModel, frozen=True):
    """Inputs that stay on the server because they are long: an example's, a shared link's or a saved surface's."""

    kind: Literal["example", "stored", "surface"]
    key: str
    source: str = ""


class Draft(BaseModel):
    """What waits under one source of data while another is open."""

    words: list[Word] = []
    borrowed: list[str] = []
    example: str | None = None


class Answered(BaseModel):
    """A question and the answer that was picked. `before` and `source` are what the answer's `words` replaced."""

    question: str
    label: str
    words: dict[str, str]
    before: dict[str, str] = {}
    source: str = ""


class Reset(BaseModel):
    """The announcement of `words` that a change has cleared, and the state `before` that change."""

    before: "State"
    sentences: list[str] = []
    words: list[Word] = []


class State(BaseModel):
    """A `Request`, as in a link or on the command line, and what belongs to this tab alone.

    The request holds what was typed or picked, mistakes included; what it lacks follows the defaults. Its `vary` words
    are bare names, and an empty end in a `range` word stands for the default.
    """

    request: Request
    source: str
    drafts: dict[str, Draft] = {}  # By source.
    borrowed: list[str] = []  # The names of words that an example or someone's link set, and the user has not.
    answers: list[Answered] = Field(default=[], max_length=200)
    settled: dict[str, str] = {}  # What the user has said of the outcome and the rows: see `suitability.Picks`.
    spare: dict[str, list[str]] = {}  # By role, the columns that an earlier model had and this one has no place for.
    term: dict[str, str] = {}  # What is picked in the builder of terms.
    reset: Reset | None = None
    uploads: list[Upload] = Field(default=[], max_length=MOST_FILES)
    sheet: str = ""
    example: str | None = None  # Its file is the table, unless there are uploads.
    data_ref: DataRef | None = None
    stored: str | None = None  # Where Share last stored the data.
    short: str | None = None  # Where Share last stored a whole link.
    author: str | None = None  # The author's view in the link that was opened, as a signed link.
    reader: str | None = None  # That link, if it was a reader's.
    altered: bool = False
    run: str | None = None  # Set, to a value of this visitor's own, once a slow fit is asked for.
    running: bool = False

    @property
    def kind(self) -> type[Model]:
        """The model that the request names."""
        return models.find(self.request.model)

    def words(self, items: Iterable[Input] | None = None) -> dict[str, str]:
        """The request's words by name, without repeatable ones: all of them, or those for these inputs."""
        words = {name: text for name, text in self.request.words if name not in REPEATABLE}
        return words if items is None else {item.name: words[item.name] for item in items if item.name in words}

    def vary(self) -> list[str]:
        """The names of the axes that were chosen."""
        return [text for name, text in self.request.words if name == "vary"]

    def ranges(self) -> dict[str, list[str]]:
        """The low and high text of each range that was given."""
        given = (split_axis(text) for name, text in self.request.words if name == "range")
        return {name: pair(name, ends) for name, ends in given}

    def plausible(self) -> dict[str, str]:
        """The `plausible` word of each parameter that has one. A bare name asks for the default rule."""
        return {split_axis(text)[0]: text for name, text in self.request.words if name == "plausible"}

    def put(self, words: Mapping[str, Any]) -> None:
        """Replaces the words of these names, each with a text or a list of texts. Empty text or None removes one."""
        lists = {name: given if isinstance(given, list) else [given] for name, given in words.items()}
        new = [(name, text) for name, texts in lists.items() for text in texts]
        kept = [word for word in self.request.words if word[0] not in words]
        self.request = Request(self.request.model, tuple(word for word in kept + new if word[1]))
        self.borrowed = [name for name in self.borrowed if name not in words]

    def put_ranges(self, ranges: Mapping[str, Iterable[str]]) -> None:
        """Replaces all ranges. A colon within an end would split the word, so it becomes a ratio sign."""
        words = [":".join([name, *(end.replace(":", "∶") for end in ends)]) for name, ends in ranges.items()]
        self.put({"range": words})


def group_of(source: str) -> str:
    """The group of the controls for this source's inputs, with which their ids begin."""
    return f"data-{source}"
