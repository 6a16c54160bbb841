"""What a supplement is made of, whichever way it is set. All text is plain text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from bfsurface.analysis import Analysis
from bfsurface.charts import Chart
from bfsurface.text.display import Display


@dataclass(frozen=True)
class Heading:
    """The heading of a section."""

    text: str


@dataclass(frozen=True)
class Paragraph:
    """Running text. An aside is smaller and paler, and a warning is bold."""

    text: str
    style: Literal["plain", "aside", "warning", "reference"] = "plain"


@dataclass(frozen=True)
class Finding:
    """The verdict in one sentence, under its badge."""

    status: str
    badge: str
    text: str


@dataclass(frozen=True)
class Listing:
    """A table. Without `head`, each row is a label and its text. `links` has the anchor that a row leads to."""

    rows: Sequence[Sequence[str]]
    head: Sequence[str] = ()
    links: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Figures:
    """Charts, two abreast unless they are the main one or the forest. The first three roles follow the sliders."""

    charts: Sequence[Chart]
    display: Display
    role: Literal["main", "model", "slices", "forest", "other"] = "other"

    @property
    def wide(self) -> bool:
        """Whether a chart takes the whole width."""
        return self.role in ("main", "forest")


@dataclass(frozen=True)
class Code:
    """Text to copy as it is."""

    title: str
    text: str


@dataclass(frozen=True)
class Fold:
    """What a screen shows on request, and paper leaves out."""

    summary: str
    block: Paragraph | Code


@dataclass(frozen=True)
class Attachment:
    """A file inside the HTML file. `content` is called only for that, and gives None if there can be no such file."""

    name: str
    about: str
    content: Callable[[], bytes | None]


Block = Heading | Paragraph | Finding | Listing | Figures | Code | Fold | Attachment


@dataclass(frozen=True)
class Part:
    """The overview or one test. `explorer` is what stands beside the sliders, which move the prior of `analysis`."""

    anchor: str
    kicker: str
    title: str
    opening: Sequence[Block]
    explorer: Sequence[Block] = ()
    rest: Sequence[Block] = ()
    analysis: Analysis | None = None


@dataclass(frozen=True)
class Supplement:
    """`closing` holds for every part."""

    title: str
    parts: Sequence[Part]
    closing: Sequence[Block]
