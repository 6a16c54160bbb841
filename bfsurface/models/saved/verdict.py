"""The part of a saved surface that keeps what its grid cannot give again: the verdict of the whole model."""

# Pydantic copies mutable defaults.
# ruff: noqa: RUF012

from typing import Annotated, Literal

from pydantic import Field

from bfsurface.models.saved.fields import Few, Label, Real, StrictRecord

Error = Annotated[Real, Field(ge=0)]


class SavedExtreme(StrictRecord):
    """A smallest or largest log Bayes factor, and where it lies."""

    at: Annotated[dict[Label, Real], Field(max_length=200)]
    log_bf: Real
    error: Error
    edges: Few[Label] = []
    by_mask: bool = False


class SavedBox(StrictRecord):
    """What the search of some plausible ranges found."""

    smallest: SavedExtreme
    largest: SavedExtreme
    holds: bool | None
    reaches: Few[Literal["h1", "inconclusive", "h0"]]
    masked: Annotated[float, Field(ge=0, le=1)]


class SavedEnd(StrictRecord):
    """One end of a margin."""

    value: Real | None
    masked: bool = False


class SavedBaseline(StrictRecord):
    """The result at the default prior, under the default rule."""

    log_bf: Real | None
    error: Error | None
    box: SavedBox | None
    same_prior: bool
    kept: Few[Label] = []


class SavedVerdict(StrictRecord):
    """The findings at the saved prior, plausible ranges and `threshold`."""

    threshold: Real
    box: SavedBox | None
    plotted: SavedBox | None
    margins: Annotated[dict[Label, tuple[SavedEnd, SavedEnd]], Field(max_length=200)]
    ceiling: Real | None
    shared: Few[Label] = []
    baseline: SavedBaseline
    at_defaults: bool
    narrowed: Few[Label] = []

    @property
    def names(self) -> set[str]:
        """Every parameter that it speaks of."""
        extremes = [end for box in (self.box, self.plotted) if box for end in (box.smallest, box.largest)]
        places = (name for extreme in extremes for name in (*extreme.at, *extreme.edges))
        return {*places, *self.margins, *self.shared, *self.narrowed, *self.baseline.kept}
