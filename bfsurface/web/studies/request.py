"""What assets/study.js sends. A study travels as the text of its saved file, since the server keeps none."""

from functools import cached_property
from typing import Literal

from pydantic import BaseModel, Field

from bfsurface.errors import InputError
from bfsurface.studies import Study, document, links
from bfsurface.web.context import PageRequest

Origin = Literal["own", "link", "file", "terms", "manuscript"]
MOST_BYTES = 20 * 10**6
GONE = "That row is no longer in the study. Reload the page."


class StudyEdit(BaseModel):
    """One change. `number` is the place that a row moves to, or that of its answer."""

    name: Literal["add", "join", "title", "label", "move", "remove", "answer"]
    text: str = ""
    number: int = Field(0, ge=0)


class StudyRequest(BaseModel):
    """A study as `text` or as a `link`, and what is asked of it. `page` is the analysis that it concerns, if any."""

    origin: Origin = "own"
    text: str = ""
    link: str = ""
    page: PageRequest = PageRequest.model_validate({})
    row: int = Field(0, ge=0)
    edit: StudyEdit | None = None
    store: bool = False  # The visitor has agreed to have it stored for a link.
    run: str = Field("", max_length=100)  # Names this visitor's jobs.
    done: int = 0  # The rows that the last reply had computed.

    @cached_property
    def study(self) -> Study:
        """With neither text nor link it is empty."""
        if self.text:
            return document.read(self.text.encode(errors="replace"))
        return links.read(self.link) if self.link else Study()

    def index(self, study: Study) -> int:
        """The place of the row that is meant."""
        if self.row >= len(study.rows):
            raise InputError(GONE)
        return self.row
