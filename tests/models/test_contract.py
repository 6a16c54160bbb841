"""What every model must do, shown on all the examples and on a model that exists only here."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import stats

import bfsurface
from bfsurface import models, report
from bfsurface.analysis import Request, gallery, links
from bfsurface.analysis.opening import open_link, resolve
from bfsurface.analysis.surface import compute
from bfsurface.arrays import mesh
from bfsurface.cli import catalogue
from bfsurface.models.base import POSITIVE, Description, Example, Model, Number, Source, exact, whole
from bfsurface.plots import interactive, views
from bfsurface.web import jobs, replies
from bfsurface.web.context import Context, PageRequest
from bfsurface.web.features import export


class Counts(Model):
    """Is a Poisson rate other than 1? H1: rate ~ Gamma(shape, rate)."""

    name = "counts"
    title = "A count"
    sources = (Source("count", "Count", (Number("events", "Events", domain=whole(0)),)),)
    examples = (Example("five", "Five events", "Made up.", {"events": 5}),)

    def declare(self):
        return tuple(
            Number(name, name, domain=POSITIVE, default=1, view=(0.1, 10), log=True) for name in ("shape", "rate")
        )

    def describe(self):
        return Description("another rate", "a rate of 1", f"{self.inputs['events']} events", "Gamma(shape, rate)")

    def compute(self, values):
        events, chance = self.inputs["events"], values["rate"] / (1 + values["rate"])
        return exact(stats.nbinom.logpmf(events, values["shape"], chance) - stats.poisson.logpmf(events, 1), 1e-12)


def starts():
    for kinds in models.by_question().values():
        for kind in kinds:
            yield from [(kind.name, "")] * (not models.starting_inputs(kind))
            yield from ((kind.name, example.name) for example in kind.examples)


@cache
def opened(name, example):
    return resolve(Request(name, (("points", "11"), ("example", example)) if example else (("points", "11"),)))


@pytest.fixture(params=list(starts()), ids=" ".join)
def analysis(request):
    return opened(*request.param)


def values(analysis):
    return compute(analysis).values


def test_a_link_restores_the_same_numbers(analysis):
    restored = open_link(links.write(analysis, "https://example.org/bf"))
    assert restored.request == analysis.request
    assert not restored.model.rows
    np.testing.assert_array_equal(restored.own.log_bf, analysis.own.log_bf)
    np.testing.assert_array_equal(values(restored).masked, values(analysis).masked)


def test_a_cell_is_the_same_alone_and_in_a_grid(analysis):
    surface = compute(analysis)
    assert analysis.own.reliable
    assert np.isfinite(surface.values.log_bf[surface.values.reliable]).all()
    for cell in np.argwhere(surface.values.reliable)[::17]:
        alone = analysis.evaluate({name: grid[i] for (name, grid), i in zip(surface.grid.items(), cell, strict=True)})
        assert abs(alone.log_bf - surface.values.log_bf[*cell]) <= alone.error + surface.values.error[*cell]


def test_the_ends_of_every_domain_give_a_number_or_a_mask(analysis):
    for name, number in analysis.model.hyperparameters.items():
        ends = np.array([number.domain.low, number.domain.high])
        result = analysis.evaluate({name: np.nextafter(ends, ends[::-1]) if number.domain.open else ends})
        assert np.isfinite(result.log_bf[result.reliable]).all()
        assert (result.error[result.reliable] >= 0).all()


def test_every_chart_can_be_drawn(analysis):
    surface = compute(analysis)
    charts = [views.main_chart(surface), views.error_chart(surface), *views.slice_charts(analysis)]
    for chart in (*charts, *analysis.model.charts(analysis.prior)):
        assert json.dumps(interactive.draw(chart, analysis.display), allow_nan=False)


def test_a_saved_surface_keeps_the_numbers_and_the_charts(analysis):
    surface = compute(analysis)
    saved = gallery.read(report.export(surface, "json"))
    np.testing.assert_allclose(compute(saved).values.masked, surface.values.masked, rtol=1e-12)
    assert len(saved.model.charts(saved.prior)) == len(replace(analysis.model, rows={}).charts(analysis.prior))


def test_the_verdict_brackets_the_plausible_priors(analysis):
    verdict = bfsurface.Surface(compute(analysis)).verdict()
    plausible = analysis.evaluate(mesh({name: np.linspace(*verdict.plausible[name], 11) for name in analysis.vary}))
    assert verdict.min_log_bf <= np.nanmin(plausible.masked) + 1e-6
    assert verdict.max_log_bf >= np.nanmax(plausible.masked) - 1e-6
    assert bfsurface.__version__ in verdict.paragraph


def test_the_page_opens_it(analysis):
    pool = jobs.JobQueue()
    reply = replies.answer("view", pool, PageRequest(link=links.write(analysis)))
    assert "problem" not in reply
    assert "/" + reply["link"] == links.write(analysis) or "stored=" in reply["link"]
    assert "problem" not in replies.answer("beside", pool, PageRequest(state=reply["state"]))
    assert export.recipes(Context({"state": reply["state"]}, pool))


def test_a_model_defined_elsewhere_gets_everything(tmp_path):
    surface = bfsurface.model("counts", events=5).surface(points=21)
    assert surface.log_bf[10, 10] == pytest.approx(np.log(2**-6 * 120 * np.e))
    assert "shape" in "\n".join(catalogue.details(Counts))
    assert surface.plot().data[0].type == "heatmap"
    for extension in ("csv", "pdf", "html", "json"):
        surface.save(tmp_path / f"counts.{extension}")
    assert "another rate" in (tmp_path / "counts.html").read_text()
    assert bfsurface.load(tmp_path / "counts.json").log_bf == pytest.approx(surface.log_bf)
