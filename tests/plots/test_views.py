import base64
import io
import math
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import bfsurface
from bfsurface.charts import Points, Tag
from bfsurface.plots import interactive, mesh, picture, views
from bfsurface.plots.theme import DARK, LIGHT
from bfsurface.report.captions import for_readers
from bfsurface.report.figure import journal_figure


def ttest(**settings):
    return bfsurface.model("ttest", t=2.7, n1=30, n2=30).surface(scale=1, points=21, **settings).record


def shape_of(chart, surface):
    shapes = interactive.draw(chart, surface.analysis.display)["layout"]["shapes"]
    found = [shape for shape in shapes if shape.get("name") == "plausible"]
    return [found[0][end] for end in ("x0", "x1", "y0", "y1")] if found else None


@pytest.mark.parametrize(
    ("plausible", "ends", "remark"),
    [
        (["location:-1:0.5", "scale:0.5:2"], [-1, 0.5, 0.5, 2], ""),
        (["location:-1:9", "scale:0.5:2"], [-1, 2, 0.5, 2], " (partly out of view)"),
        (["location:fixed", "scale:0.5:2"], [0, 0, 0.5, 2], " (m fixed)"),
        (["location:fixed", "scale:fixed"], None, None),
    ],
)
def test_the_plausible_region_is_a_named_shape_within_the_view(plausible, ends, remark):
    surface = ttest(vary={"location": (-2, 2), "scale": (0.1, 10)}, plausible=plausible)
    chart = views.main_chart(surface)
    assert shape_of(chart, surface) == ends
    assert (chart.region and chart.region.label) == (ends and f"Plausible priors{remark}")


def test_curves_slices_and_the_mesh_have_the_region():
    curve, surface = ttest(vary=["scale"]), ttest()
    assert shape_of(views.main_chart(curve), curve) == [0.5, 2, 0, 1]
    assert {chart.region.names: chart.region.x for chart in views.slice_charts(surface.analysis)}["scale",] == (0.5, 2)
    location, scale, height = mesh.relief(surface).outline
    assert (scale.min(), scale.max()) == pytest.approx((0.5, 2))
    assert height == pytest.approx(surface.analysis.evaluate({"location": location, "scale": scale}).log_bf, abs=0.1)


def test_a_prior_out_of_view_is_a_pointer_at_the_edge():
    pointer = views.main_chart(ttest(location=5, vary={"location": (-2, 2), "scale": None})).layers[-1]
    assert (pointer.x, pointer.y, pointer.pointing) == ([2], [1], "right")
    assert pointer.label == "Your prior (out of view at m = 5)"


def test_compared_methods_have_a_caption_and_a_clear_dot():
    analysis = bfsurface.model("regression").surface(points=21).record.analysis
    charts = views.comparison_charts(analysis)
    assert "simulated data set" in charts[-1].caption
    assert for_readers(charts[0], "the author's").title == "Author's prior"
    x, y = (analysis.ranges[name] for name in tuple(analysis.model.variables)[:2])
    for chart in charts:
        (dot,) = (layer for layer in chart.layers if isinstance(layer, Points) and layer.label)
        for tag in (layer for layer in chart.layers if isinstance(layer, Tag)):
            assert math.dist((x.position(tag.x), y.position(tag.y)), (*x.position(dot.x), *y.position(dot.y))) > 0.1


@pytest.mark.parametrize(
    ("view", "words"),
    [("surface", "Author's prior"), ("mesh", "grey frame"), ("compare", "another method"), ("error", "largest bound")],
)
def test_an_exported_figure_is_the_view_on_show(view, words):
    surface = bfsurface.model("regression").surface(view=view, points=9).record
    author = replace(surface.analysis, prior={**surface.analysis.prior, "mu": 1})
    content = journal_figure(replace(surface, analysis=replace(surface.analysis, author=author)), "svg")
    assert words in " ".join(node.text or "" for node in ElementTree.fromstring(content).iterfind(".//{*}text"))


@pytest.mark.parametrize("theme", [LIGHT, DARK])
def test_the_small_picture_has_the_surface_the_right_way_up(theme):
    surface = ttest(vary={"location": (-2, 2), "scale": (0.1, 10)})
    root = ElementTree.fromstring(picture.svg(views.main_chart(surface), surface.analysis.display, theme))
    image = np.asarray(Image.open(io.BytesIO(base64.b64decode(root.find("{*}image").get("href").split(",")[1]))))
    corners = surface.values.masked[[0, -1]][:, [-1, 0]].T
    assert np.abs(image[[0, -1]][:, [0, -1]] - theme.rgb(corners)).max() < 8
    assert root[-1].get("d") == "M500 500L500 500"
