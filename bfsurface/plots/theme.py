"""The colours and strokes of every figure."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

# The log Bayes factors at which the colours are fixed. Beyond the last they stop changing, so that a cell at −500
# leaves the colours near 0 as they are.
STOPS = (-8, -5, -3, -1, 0, 1, 3, 5, 8)
REGION_WIDTH, REGION_TINT = 2.0, 0.07  # The plausible region's outline on colour, and its opacity behind a curve.
FONT = "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif"


@dataclass(frozen=True)
class Stroke:
    """Tones differ in more than colour, so that they survive greyscale. Names are Plotly's."""

    width: float = 2.0
    dash: str = "solid"
    marker: str = "circle"
    size: float = 6


STROKES = {
    "main": Stroke(),
    "prior": Stroke(size=13),
    "author": Stroke(1.5, "dash", "diamond", 13),
    "data": Stroke(1.2, size=5),
    "faint": Stroke(1, "dot", size=4),
    "boundary": Stroke(0.9),
    "first": Stroke(1.8, "dash", "square"),
    "second": Stroke(1.8, "dot", "triangle-up"),
    "third": Stroke(1.8, "dashdot", "diamond"),
    "fourth": Stroke(1.8, "longdash", "x"),
}


@dataclass(frozen=True)
class Theme:
    """`evidence` has a colour for each of `STOPS`: orange for H0 and blue for H1, safe for colour-blind readers."""

    paper: str
    text: str
    grid: str
    masked: str
    tones: Mapping[str, str]
    evidence: tuple[str, ...]
    magnitude: tuple[str, ...]

    def colour(self, log_bf: float) -> str:
        """The hex colour of a log Bayes factor."""
        channels = np.array([list(bytes.fromhex(colour[1:])) for colour in self.evidence]).T
        return "#" + bytes(round(float(np.interp(log_bf, STOPS, channel))) for channel in channels).hex()


def _tones(*colours: str) -> dict[str, str]:
    return dict(zip(STROKES, colours, strict=True))


LIGHT = Theme(
    paper="#ffffff",
    text="#3d4653",
    grid="#e9ecf0",
    masked="#b4b9c1",
    tones=_tones(
        "#18212e", "#c2185b", "#18212e", "#6b7a90", "#7b8594", "#39424f", "#00603f", "#5b21b6", "#7a3b00", "#0b5cad"
    ),
    evidence=("#cf6a1c", "#e8903b", "#f5b871", "#fbe5c6", "#f8f8f6", "#d9e8f4", "#a2c8e6", "#6ba5d6", "#4283c2"),
    magnitude=("#f6f4fa", "#cfc6e6", "#a08fcd", "#7457b0"),
)
DARK = Theme(
    paper="#181d25",
    text="#c2cad6",
    grid="#2a313c",
    masked="#596170",
    tones=_tones(
        "#eef2f7", "#ff79ae", "#eef2f7", "#93a1b5", "#8792a3", "#d5dbe4", "#6ff0bd", "#d6c2ff", "#ffe08a", "#8cc4ff"
    ),
    evidence=("#c26a1d", "#a2591c", "#7a471f", "#453327", "#23272e", "#24364a", "#235079", "#2566a3", "#307dc6"),
    magnitude=("#23272e", "#3d3563", "#5c4a9c", "#8468d6"),
)
