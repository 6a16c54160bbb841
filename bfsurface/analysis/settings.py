"""The settings that go with every model: the grid, the threshold, the display, and the author's text."""

from dataclasses import dataclass
from typing import Any

from bfsurface.errors import InputError
from bfsurface.models.base import Choice, Domain, Number, Text, whole
from bfsurface.text.display import FACTOR_NAMES, Display


@dataclass(frozen=True)
class Lines(Text):
    """Text that keeps its line breaks."""

    def read(self, value: Any) -> Any:
        if not isinstance(value, str):
            return super().read(value)
        if len(value) > self.limit:
            raise InputError(f"{self.name} has {len(value):,} characters, and the limit is {self.limit:,}.", self.name)
        return "\n".join(map(super().read, value.splitlines())).strip()


_EVIDENCE_SCALES = {"jeffreys": "Jeffreys", "kass-raftery": "Kass–Raftery"}
POINTS = Number("points", "Grid points", "Along each axis.", whole(2, 100_001), optional=True)
THRESHOLD = Number(
    "threshold", "Threshold", "The Bayes factor that you count as evidence.", Domain(1, 1e100), default=3
)
SWITCHES = (
    Choice("direction", "Direction", "", FACTOR_NAMES, default="bf10"),
    Choice("log_base", "Scale", "", {"none": "Plain", "e": "ln", "10": "log₁₀"}, default=Display.log_base),
    Choice("evidence", "Evidence classes", "", _EVIDENCE_SCALES, default=Display.evidence),
)
TITLE = Text("title", "Title", default="", limit=120)
NOTE = Lines("note", "Note", default="", limit=500)
READER_NOTE = Lines("reader_note", "Reader's note", default="", limit=500)
VIEW = Choice(
    "view", "View", "", {"surface": "Surface", "mesh": "3-D", "compare": "Compare", "error": "Error"}, default="surface"
)
TEXTS = (TITLE, NOTE, READER_NOTE)
SETTINGS = (POINTS, THRESHOLD, *SWITCHES, VIEW, *TEXTS)
