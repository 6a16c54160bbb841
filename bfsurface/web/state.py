"""What a browser tab remembers and sends with every request. The server keeps nothing of a visitor but uploads."""

from typing import Literal

from pydantic import BaseModel, Field

Value = str | list[str]
MOST_FILES = 16


class Upload(BaseModel):
    key: str
    name: str = Field(max_length=300)


class DataRef(BaseModel, frozen=True):
    """Inputs that stay on the server because they are long: an example's, a shared link's or a saved surface's."""

    kind: Literal["example", "stored", "surface"]
    key: str
    source: str


class State(BaseModel):
    """`values` holds what was typed or picked, by group and name. What it lacks follows the defaults.

    The groups are one for each source (see `group_of`), "carried" (a link's optional hidden inputs), "table",
    "options", "prior", "low", "high", "axes" and "settings".
    """

    model: str
    source: str
    values: dict[str, dict[str, Value]] = {}
    uploads: list[Upload] = Field(default=[], max_length=MOST_FILES)
    example: str | None = None  # Its file is the table, unless there are uploads.
    held: DataRef | None = None
    stored: str | None = None  # Where Share last stored the data.
    author: str | None = None  # The signed link that was opened.
    altered: bool = False
    run: str | None = None  # Set, to a value of this visitor's own, once a slow fit is asked for.

    def group(self, name: str) -> dict[str, Value]:
        return {key: value for key, value in self.values.get(name, {}).items() if value not in ("", [])}


def group_of(source: str) -> str:
    return f"data-{source}"
