"""The errors that users are meant to see."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the input, the value given and what is allowed.

    `name` is the input at fault, where there is one, so that the page can show the message beside its control.
    `understood` is what had been made of a table by then, as a `bfsurface.tables.Understanding`.
    """

    understood: Any = None

    def __init__(self, message: str, name: str | None = None) -> None:
        super().__init__(message)
        self.name = name


def quoted(value: object) -> str:
    """A value as an error message shows it: on one line, and cut short if it is long."""
    text = " ".join(str(value)[:200].split())
    return f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'"


@dataclass(frozen=True)
class Answer:
    """One reply to a `Question`: its label, and the whole new text of each input that it sets."""

    label: str
    words: Mapping[str, str]

    def __str__(self) -> str:
        return f"{self.label}: {shlex.join(f'{name}={text}' for name, text in self.words.items())}"


class Question(InputError):
    """Two readings of the input are reasonable and give different results, so nothing is computed.

    `text` is the question alone, for a page that shows a button for each answer. The message lists them as well.
    """

    def __init__(self, text: str, name: str | None = None, answers: Iterable[Answer] = ()) -> None:
        super().__init__(text, name)
        self.text, self.answers = text, tuple(answers)

    def __str__(self) -> str:
        return "\n  ".join([self.text, *map(str, self.answers)])
