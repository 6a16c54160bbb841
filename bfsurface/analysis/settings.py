"""The settings that go with every model: the grid, the threshold, the display, and the author's text."""

from bfsurface.models.base import Choice, Domain, Number, Text, whole
from bfsurface.text.display import FACTOR_NAMES

_EVIDENCE_SCALES = {"kass-raftery": "Kass–Raftery", "jeffreys": "Jeffreys"}
POINTS = Number("points", "Grid points", "Along each axis.", whole(2, 100_001), optional=True)
THRESHOLD = Number(
    "threshold", "Threshold", "The Bayes factor that you count as evidence.", Domain(1, 1e100), default=3
)
SWITCHES = (
    Choice("direction", "Direction", "", FACTOR_NAMES, default="bf10"),
    Choice("log_base", "Scale", "", {"e": "ln", "10": "log₁₀", "none": "Raw"}, default="e"),
    Choice("evidence", "Evidence classes", "", _EVIDENCE_SCALES, default="kass-raftery"),
)
TITLE = Text("title", "Title", default="", limit=120)
NOTE = Text("note", "Note", default="", limit=500)
VIEW = Choice(
    "view", "View", "", {"surface": "Surface", "mesh": "3-D", "compare": "Compare", "error": "Error"}, default="surface"
)
SETTINGS = (POINTS, THRESHOLD, *SWITCHES, VIEW, TITLE, NOTE)
