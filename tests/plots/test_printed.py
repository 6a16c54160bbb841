import io
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bfsurface.analysis import gallery
from bfsurface.charts import Chart, Field, Line, Points, Scale
from bfsurface.plots import lettering, printed
from bfsurface.text.display import Display


def svg_text(content):
    return " ".join(node.text or "" for node in ElementTree.fromstring(content).iterfind(".//{*}text"))


@pytest.mark.parametrize("direction", ["bf10", "bf01"])
def test_in_grey_the_two_hypotheses_and_masks_look_different(direction):
    x = np.linspace(0, 3, 31)
    z = np.repeat(np.select([x < 1, x < 2], [-500, np.nan], 500)[:, None], 2, axis=1)
    chart = Chart("", Scale(), Scale(), (Field(x, np.array([0.0, 1]), z, evidence=True),))
    image = Image.open(io.BytesIO(printed.render(chart, Display(direction), "png")))
    assert image.info["dpi"][0] == pytest.approx(300, abs=0.1) and abs(image.width - 140 / 25.4 * 300) < 1
    grey = np.asarray(image.convert("L"), dtype=float)
    h0, masked, h1 = (grey[300:700, left : left + 100] for left in (250, 640, 1050))
    assert h1.std() == 0 and h0.std() > 10 and masked.std() > 10 and masked.mean() > h0.mean() + 30


@pytest.mark.filterwarnings("error")
def test_any_chart_is_drawn_alike_in_threads_and_leaves_the_settings_alone(data):
    view = gallery.read((data / "formats" / "surface_v1.json").read_bytes())
    bare = Chart("", Scale(log=True), Scale(evidence=True), (Line([], []), Points([np.nan], [1])))
    charts = [*view.model.charts(view.prior), *view.model.diagnostics(view.prior, {}, 3), bare]
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}), ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda chart: printed.render(chart, view.display, "svg"), charts))
        assert matplotlib.rcParams["font.size"] == 30
    assert together == [printed.render(chart, view.display, "svg") for chart in charts]
    assert all(word in svg_text(together[0]) for word in ("Every layer", "band", "line", "points", "rule", "tag"))


@given(st.text("ab W=×中", max_size=80), st.integers(5, 40))
def test_wrapped_text_fits_and_loses_nothing(text, ems):
    lines = lettering.wrapped(text, ems, 1000).split("\n")
    assert "".join(lines).replace(" ", "") == lettering.legible(text).replace(" ", "")
    assert all(lettering.width(line.strip()) <= ems for line in lines)
