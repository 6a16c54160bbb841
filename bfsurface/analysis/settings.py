"""The settings that go with every model: the grid, the threshold, the display, and the author's text."""

from bfsurface.models.base import Choice, Domain, Number, Text, whole
from bfsurface.text.display import FACTOR_NAMES, Display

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
NOTE = Text("note", "Note", default="", limit=500)
VIEW = Choice(
    "view", "View", "", {"surface": "Surface", "mesh": "3-D", "compare": "Compare", "error": "Error"}, default="surface"
)
PLAUSIBLE = Text("plausible", "Plausible ranges", "The priors that the verdict judges.", many=True, optional=True)
SETTINGS = (PLAUSIBLE, POINTS, THRESHOLD, *SWITCHES, VIEW, TITLE, NOTE)
