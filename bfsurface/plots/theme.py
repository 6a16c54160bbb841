"""The colours and strokes of every figure."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bfsurface.arrays import Floats

# The log Bayes factors at which the colours are fixed. Most of the change lies among the evidence classes, so that a
# cell at −500 leaves the colours near 0 as they are.
STOPS = (-1000, -150, -30, -8, -5, -3, -1, 0, 1, 3, 5, 8, 30, 150, 1000)
# Where each lies along the colour key: evenly up to ±5, and ever closer beyond.
_KEY = (-1, -0.92, -0.82, -0.73, -0.68, -0.408, -0.136, 0, 0.136, 0.408, 0.68, 0.73, 0.82, 0.92, 1)
REGION_WIDTH, REGION_TINT = 2.0, 0.07  # The plausible region's outline on colour, and its opacity behind a curve.
FONT = "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif"


def along_key(log_bf: ArrayLike) -> Floats:
    """Where log Bayes factors lie along the colour key, from −1 to 1."""
    return np.interp(np.asarray(log_bf, dtype=float), STOPS, _KEY)


@dataclass(frozen=True)
class Stroke:
    """A tone's colour in each theme, and what else sets it apart, so that it survives greyscale. Names are Plotly's."""

    light: str
    dark: str
    width: float = 2.0
    dash: str = "solid"
    marker: str = "circle"
    size: float = 6


STROKES = {
    "main": Stroke("#18212e", "#eef2f7"),
    "prior": Stroke("#c2185b", "#ff79ae", size=13),
    "author": Stroke("#18212e", "#eef2f7", 1.5, "dash", "diamond", 13),
    "data": Stroke("#6b7a90", "#93a1b5", 1.2, size=5),
    "faint": Stroke("#7b8594", "#8792a3", 1, "dot", size=4),
    "boundary": Stroke("#39424f", "#d5dbe4", 0.9),
    "first": Stroke("#00603f", "#6ff0bd", 1.8, "dash", "square"),
    "second": Stroke("#5b21b6", "#d6c2ff", 1.8, "dot", "triangle-up"),
    "third": Stroke("#7a3b00", "#ffe08a", 1.8, "dashdot", "diamond"),
    "fourth": Stroke("#0b5cad", "#8cc4ff", 1.8, "longdash", "x"),
    "fifth": Stroke("#86198f", "#f0abfc", 1.8, "longdashdot"),
    "sixth": Stroke("#5f6b00", "#cde86b", 1.4),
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

    def rgb(self, log_bf: ArrayLike) -> Floats:
        """Red, green and blue from 0 to 255, along a new last axis."""
        channels = np.array([list(bytes.fromhex(colour[1:])) for colour in self.evidence]).T
        values = np.asarray(log_bf, dtype=float)
        return np.stack([np.interp(values, STOPS, channel) for channel in channels], -1).round()

    def colour(self, log_bf: float) -> str:
        """The hex colour of a log Bayes factor."""
        return "#" + bytes(self.rgb(log_bf).astype(np.uint8)).hex()


LIGHT = Theme(
    paper="#ffffff",
    text="#3d4653",
    grid="#e9ecf0",
    masked="#b4b9c1",
    tones={tone: stroke.light for tone, stroke in STROKES.items()},
    evidence=(
        *("#b5512c", "#cb652e", "#de7d35", "#ea9547", "#f0a75f", "#f7c489", "#fbe7cb"),
        "#f8f8f6",
        *("#dcebf6", "#b0d2ea", "#8bbbe0", "#73abd9", "#5b96cf", "#5080c4", "#5168b4"),
    ),
    magnitude=("#f6f4fa", "#cfc6e6", "#a08fcd", "#7457b0"),
)
DARK = Theme(
    paper="#181d25",
    text="#c2cad6",
    grid="#2a313c",
    masked="#596170",
    tones={tone: stroke.dark for tone, stroke in STROKES.items()},
    evidence=(
        *("#d08c32", "#c47926", "#b3671e", "#9f5a1d", "#8b501e", "#6a4121", "#403228"),
        "#23272e",
        *("#243446", "#23486b", "#24598c", "#2666a2", "#2c77b8", "#388bc8", "#4a9fd2"),
    ),
    magnitude=("#23272e", "#3d3563", "#5c4a9c", "#8468d6"),
)
