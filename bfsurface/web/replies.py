"""What the server answers. Each lane has one request in flight, so that slow parts never hold up the surface.

A reply has `parts` (the children of elements, by id) and `figures` (lists of figures, by the id of their holder).
"""

import logging
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from dash import html
from pydantic import BaseModel, Field

from bfsurface.analysis import Analysis, links
from bfsurface.analysis import surface as surfaces
from bfsurface.arrays import Mask
from bfsurface.charts import Chart
from bfsurface.errors import InputError
from bfsurface.models.base import Budget, Model
from bfsurface.plots import interactive, mesh, views
from bfsurface.plots.theme import DARK, LIGHT, Theme
from bfsurface.verdict import judge
from bfsurface.web import data, form, jobs, opening, panels
from bfsurface.web.controls import button
from bfsurface.web.page import Incomplete, Page, address, resolve, share_link
from bfsurface.web.state import MOST_FILES, State, Upload, group_of

Reply = dict[str, Any]
MOVING_CELLS = 51**2  # While a slider moves, more would only lower the frame rate.


class PageRequest(BaseModel):
    """`link`, `uploads` (tables), `saved` (an uploaded saved surface) and `switch` (a model) each open anew."""

    state: State | None = None
    link: str | None = None
    uploads: list[Upload] = Field([], max_length=MOST_FILES)
    saved: str | None = None
    switch: str | None = None
    moving: bool = False  # Only a slider has moved, so the form stays as it is.
    slices: bool = True
    dark: bool = False
    text: str = Field("", max_length=500)
    cancel: str | None = None


def coarse(analysis: Analysis, moving: bool = False) -> Analysis:
    """The analysis on a grid that is quick enough to draw at once."""
    cells = analysis.model.cost.values_within(Budget.LIVE, analysis.vary)
    affordable = int((min(cells, MOVING_CELLS) if moving else cells) ** (1 / len(analysis.vary)))
    return replace(analysis, points=min(analysis.points, max(affordable, 9)))


@dataclass
class Responder:
    request: PageRequest
    pool: jobs.JobQueue

    @property
    def theme(self) -> Theme:
        return DARK if self.request.dark else LIGHT

    @cached_property
    def page(self) -> Page:
        request, state = self.request, self.request.state
        if request.saved:
            state = opening.from_saved(request.saved)
        elif request.switch:
            state = opening.switched(request.switch, state.uploads if state else [])
        elif request.uploads and state:
            state = opening.with_files(state, request.uploads)
        elif request.link is not None:
            return self._reopened(request.link, state)
        if not state:
            raise InputError("The request names nothing to show.")
        return resolve(state, self.pool)

    def _reopened(self, link: str, remembered: State | None) -> Page:
        """After a reload the tab's own state comes first, since it knows the upload. If that has gone, the link."""
        if not remembered:
            return self._loosened(opening.from_link(link))
        page = resolve(remembered, self.pool)
        if page.problem and data.expired(remembered):
            with suppress(InputError):
                marks = {"author": remembered.author, "altered": remembered.altered}
                if (linked := self._loosened(opening.from_link(link).model_copy(update=marks))).analysis:
                    return linked
        return page

    def _loosened(self, state: State) -> Page:
        opening.loosen(resolve(state, self.pool))
        return resolve(state, self.pool)

    @cached_property
    def standing(self) -> opening.AuthorComparison:
        if not self.page.analysis:
            raise self.page.problem or InputError("The fit has not finished.")
        return opening.standing(self.page, self.pool)

    def drawn(self, charts: Iterable[Chart]) -> list[Reply]:
        display = self.standing.analysis.display
        return [
            {"title": chart.title, "caption": chart.caption} | interactive.draw(chart, display, self.theme)
            for chart in charts
        ]

    def stage(self, analysis: Analysis, surface: surfaces.Surface, region: Mask | None = None) -> Reply:
        """The large figure of the open tab, and what a click on it sets."""
        view, names = analysis.view, analysis.vary
        if view == "mesh":
            figures = [{"title": "", "caption": " ".join(surface.notes)} | mesh.draw(surface, self.theme)]
        elif view == "compare":
            figures, names = self.drawn(views.comparison_charts(surface.analysis)), tuple(analysis.model.variables)[:2]
        elif view == "error":
            figures = self.drawn([views.error_chart(surface)])
        else:
            author = analysis.prior if self.standing.unchanged else self.standing.marker
            figures = self.drawn([views.main_chart(surface, region, author)])
        return {
            f"stage-{view}": [figure | {"moves": self.moves(names if view != "mesh" else ())} for figure in figures]
        }

    def moves(self, names: Iterable[str]) -> list[tuple[str, str]]:
        variables = self.standing.analysis.model.variables
        return [(group_of(self.page.source.name) if name in variables else "prior", name) for name in names]

    def numbers(self) -> Reply:
        analysis, outcome = self.standing.analysis, panels.outcome(self.standing, self.theme)
        return {"heading": panels.heading(analysis), "outcome": outcome, "readout": panels.readout(analysis)}

    def view(self) -> Reply:
        """The surface and, unless only a slider moved, the form and the Bayes factor."""
        if self.request.link is not None and self.request.link.strip("/?") == links.GALLERY:
            return {"screen": "gallery", "parts": {"gallery": panels.gallery_page()}}
        page = self.page
        reply: Reply = {"screen": "workbench", "parts": {}}
        if not self.request.moving:
            reply |= {"parts": form.parts(page), "values": form.values(page), "sliders": form.sliders(page)}
            reply |= {"state": page.state.model_dump(), "takes_files": any(each.reduce for each in page.kind.sources)}
        parts = reply["parts"]
        parts["notice"] = panels.notice(self.standing if page.analysis else None, page.state.altered)
        if page.unfinished:
            return reply | {"unfinished": True, "parts": parts | {"progress": panels.progress(page.unfinished)}}
        if page.problem:
            return reply | {"problem": problem(page.problem)}
        analysis = self.standing.analysis
        reply["figures"] = self.stage(analysis, surfaces.compute(coarse(analysis, self.request.moving)))
        if not self.request.moving:
            parts |= self.numbers()
            link = share_link(page, analysis)
            parts |= {"about": panels.about(analysis), "sharing": panels.sharing(analysis, link is not None)}
            shown = link or address(page, analysis)
            # A reader's changes are nobody's work until that reader presses Share.
            shown = links.unsigned(shown) if page.state.author and not self.standing.unchanged else shown
            reply |= {"link": link, "address": shown, "title": analysis.title or page.kind.title}
            reply["authors"] = self.standing.unchanged
            boxes = reply["values"]["settings"]
            boxes |= {"title": boxes["title"] or analysis.title, "note": boxes["note"] or analysis.note}
            reply["checkable"] = page.kind.diagnostics is not Model.diagnostics
        return reply

    def beside(self) -> Reply:
        """The Bayes factor and the small charts."""
        analysis = self.standing.analysis
        figures = {"charts": self.drawn(analysis.model.charts(analysis.prior))}
        parts = {"marks": panels.marks(analysis, self.theme), "slices-caption": views.slices_caption(analysis)}
        if self.request.slices:
            affordable = math.ceil(analysis.model.cost.values_within(Budget.LIVE) / len(analysis.model.hyperparameters))
            sliced = (
                replace(analysis, points=min(analysis.points, max(9, affordable))) if self.request.moving else analysis
            )
            slices = zip(
                self.drawn(views.slice_charts(sliced, self.standing.marker)),
                analysis.model.hyperparameters,
                strict=True,
            )
            figures["slices"] = [figure | {"moves": self.moves([name])} for figure, name in slices]
        return {"figures": figures, "parts": parts | self.numbers()}

    def verdict(self) -> Reply:
        """Once the sliders rest: the verdict, and the full surface with the robustness region."""
        analysis = self.standing.analysis
        surface = surfaces.compute(analysis)
        verdict = judge(surface)
        parts = {
            "headline": panels.headline(verdict, self.standing.unchanged),
            "facts": panels.facts(verdict, self.standing.unchanged),
            "paragraph": panels.paragraph(verdict),
        }
        redrawn = analysis.view == "surface" or coarse(analysis).points < analysis.points
        figures = self.stage(analysis, surface, verdict.region) if redrawn else {}
        parts["influence-text"], figures["influence"] = [], []
        if (found := verdict.influence) and len(found.effects) > 1:
            signs = " and ".join(analysis.model.parameters[name].sign for name in found.top_two)
            offer = button(f"Plot {signs}", "axes", x=found.top_two[0], y=found.top_two[1])
            parts["influence-text"] = [html.P(found.sentence), *[offer] * (set(found.top_two) != set(analysis.vary))]
            figures["influence"] = self.drawn(found.charts)
        return {"parts": parts, "figures": figures}

    def checks(self) -> Reply:
        analysis = self.standing.analysis
        grid = {axis.name: axis.grid(analysis.points) for axis in analysis.axes}
        charts = analysis.model.diagnostics(analysis.prior, grid, analysis.threshold)
        tables = analysis.model.downloads(analysis.prior, analysis.threshold)
        offers = [button(f"{title} (CSV)", "export", format="csv", table=title) for title in tables]
        return {"figures": {"checks": self.drawn(charts)}, "parts": {"downloads": offers}}

    def recipes(self) -> Reply:
        return {"parts": {"recipes": panels.recipes(self.standing.analysis)}}

    def store(self) -> Reply:
        analysis = self.standing.analysis
        return {"stored": None if links.fits(analysis) else links.store(analysis.model)}

    def paste(self) -> Reply:
        return {"parts": {"readings": panels.readings(self.request.text)}}

    def cancel(self) -> Reply:
        jobs.cancel(self.request.cancel or "")
        return {}


LANES = ("view", "beside", "verdict", "checks", "recipes", "store", "paste", "cancel")


def problem(error: InputError) -> Reply:
    return {"text": str(error), "name": error.name, "mild": isinstance(error, Incomplete)}


def answer(lane: str, pool: jobs.JobQueue, request: PageRequest) -> Reply:
    try:
        reply: Reply = getattr(Responder(request, pool), lane)()
    except InputError as error:
        return {"problem": problem(error)}
    except Exception:
        logging.getLogger(__name__).exception("The %s lane failed", lane)
        return {"problem": problem(InputError("The server failed on this input, which is a fault in bfsurface."))}
    return reply
