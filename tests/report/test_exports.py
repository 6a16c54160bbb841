import base64
import csv
import hashlib
import io
import os
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from fontTools.ttLib import TTFont
from hypothesis import given
from hypothesis import strategies as st

import bfsurface
from bfsurface import InputError
from bfsurface.analysis import gallery
from bfsurface.analysis.surface import compute
from bfsurface.cli import program
from bfsurface.models.base import Evaluation
from bfsurface.report import FORMATS, export, recipes, table_csv

AWKWARD = """It's "$x_1$" </script><img src=//a.invalid> `id` \\ 50% é"""


def surface(*vary, **settings):
    return bfsurface.model("regression").surface(vary or None, **{"points": 15, **settings}).record


def with_masks(record):
    cells = np.zeros(record.values.log_bf.shape, dtype=bool)
    cells[:2] = True
    doubts = {"no convergence": cells, "few draws, too": cells & (np.arange(cells.size).reshape(cells.shape) == 0)}
    return replace(record, values=Evaluation(record.values.log_bf, record.values.error, doubts))


def rows(content, **dialect):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), **dialect))


def svg_text(content):
    return " ".join(
        node.text or "" for node in ElementTree.fromstring(content).iter("{http://www.w3.org/2000/svg}text")
    )


def test_the_grid_keeps_every_digit():
    record = surface()
    header, *body = rows(export(record, "csv"))
    assert header == ["mu", "phi", "log_bf", "error", "reliable", "bf10"]
    mu, phi, log_bf = np.array([row[:3] for row in body], dtype=float).T
    assert np.array_equal(log_bf, record.values.log_bf.ravel()) and {row[4] for row in body} == {"TRUE"}
    assert log_bf == pytest.approx(bfsurface.model("regression").log_bf(mu=mu, phi=phi), abs=1e-7)


@pytest.mark.parametrize(
    ("direction", "log_base", "name", "shown"),
    [
        ("bf01", "e", "ln_bf01", lambda z: -z),
        ("bf10", "10", "log10_bf10", lambda z: np.log10(np.exp(z))),
        ("bf01", "none", "bf01", lambda z: 1 / np.exp(z)),
    ],
)
def test_the_displayed_quantity_and_the_reasons_follow(direction, log_base, name, shown):
    record = with_masks(surface("mu", direction=direction, log_base=log_base))
    header, first, second, *body = rows(export(record, "csv"))
    assert header == ["mu", "log_bf", "error", "reliable", name, "reason"]
    assert first[1:] == ["", "", "FALSE", "", "no convergence; few draws, too"] and second[5] == "no convergence"
    assert [float(row[1]) for row in body] == record.values.log_bf[2:].tolist()
    assert [float(row[4]) for row in body] == pytest.approx(shown(record.values.log_bf[2:]))


@pytest.mark.parametrize("direction", ["bf10", "bf01"])
def test_a_factor_beyond_a_double_is_written_truly(direction):
    model = bfsurface.model("binomial", successes=9000, trials=10000)
    row = rows(export(model.surface("a", points=2, direction=direction, log_base="none").record, "csv"))[1]
    assert float(Decimal(row[4]).ln()) == pytest.approx(float(row[1]) * (1 if direction == "bf10" else -1), abs=1e-8)


@given(st.text("=+-@;,\t\r\n\"' aé1", max_size=8), st.floats(allow_nan=False, allow_infinity=False))
def test_no_text_becomes_a_formula_and_no_number_changes(text, number):
    content = table_csv({f"{text}h": [f"{text}c"], "number": [number]})
    header, row = rows(content)
    assert float(row[1]) == number and row[0].replace("'", "") == f"{text}c".replace("'", "")
    cells = [header[0], row[0], *(cell for mark in ";\t" for line in rows(content, delimiter=mark) for cell in line)]
    assert not any(cell.lstrip(" ").startswith(tuple("=+-@")) for cell in cells)


def test_a_table_of_mixed_columns():
    columns = {"n": [1, 2], "x": [np.nan, -0.5], "ok": [True, False], "name": ["=1+1", None], "φ": ["-3", "a,b"]}
    assert table_csv(columns).decode() == '\ufeffn,x,ok,name,φ\n1,,TRUE,\'=1+1,-3\n2,-0.5,FALSE,,"a,b"\n'


def test_data_formats_load_no_heavy_library():
    code = (
        "import sys, bfsurface.report as e, bfsurface; s = bfsurface.model('regression').surface(points=5).record;"
        "e.export(s, 'csv'); e.export(s, 'json'); print({'pandas', 'matplotlib', 'jinja2', 'plotly'} & {*sys.modules})"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize("extension", ["csv", "json", "html", "svg"])
def test_a_surface_that_is_all_masked_says_so(extension):
    record = surface(points=3)
    values = replace(record.values, doubts={"nothing converged": np.ones((3, 3), dtype=bool)})
    content = export(replace(record, values=values), extension)
    assert "nothing converged" in (svg_text(content) if extension == "svg" else content.decode())


def test_what_cannot_be_exported_is_refused():
    assert set(FORMATS) == {"csv", "json", "html", "supplement.pdf", "pdf", "svg", "png"}
    with pytest.raises(InputError, match="one of html"):
        export(surface(), "docx")
    with pytest.raises(InputError, match="one or two axes"):
        export(surface("mu", "phi", "a", points=3), "pdf")


@pytest.mark.filterwarnings("error")
def test_a_pdf_is_small_vector_with_truetype_fonts():
    content = export(surface(points=101, title="中文 " + AWKWARD), "pdf")
    assert b"/FontFile2" in content and b"/Type3" not in content and b"/Subtype /Image" not in content
    assert len(content) < 100_000
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", content)[1]) == pytest.approx(140 / 25.4 * 72)


@pytest.mark.parametrize("vary", [("mu",), ("mu", "phi")])
def test_an_svg_explains_itself_in_fonts_that_it_holds(vary):
    record = with_masks(surface(*vary, title=AWKWARD, direction="bf01", log_base="10"))
    content = export(record, "svg")
    text = svg_text(content)
    own = -float(record.analysis.own.log_bf) / np.log(10)
    for part in (AWKWARD, "a = 1, b = 1", "Masked", "no convergence", "Plausible ranges: ", f"BF₀₁ = −{-own:.3g}"):
        assert part in text
    assert b"<image" not in content and b"<img" not in content
    (font,) = re.findall(rb"base64,([\w+/=]+)", content)
    assert set(map(ord, text)) <= TTFont(io.BytesIO(base64.b64decode(font))).getBestCmap().keys()


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.scripts, self.text = [], [], ""
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.cdata_elem == "script":
            self.scripts += [data] * (self.tags[-1][1]["type"] == "module")
        elif not self.cdata_elem:
            self.text += data


def test_the_supplement_is_complete_and_self_contained():
    record = surface(title=AWKWARD, note=AWKWARD)
    page, verdict = Page(export(record, "html")), bfsurface.Surface(record).verdict()
    parts = [AWKWARD, verdict.paragraph, verdict.latex, verdict.influence.sentence, *recipes(record.analysis)]
    for part in (*parts, "Zellner–Siow", "sample_seed = 1", "NumPy", "O'Hagan", "Masked cells"):
        assert part in page.text
    addresses = [value for _, given in page.tags for name, value in given.items() if name in ("src", "href")]
    assert all(address.startswith("data:") for address in addresses)
    attached = gallery.read(base64.b64decode(addresses[-1].partition(",")[2]))
    assert np.array_equal(compute(attached).values.log_bf, record.values.log_bf)
    (policy,) = (given["content"] for _, given in page.tags if given.get("http-equiv") == "Content-Security-Policy")
    assert policy.startswith("default-src 'none'") and len(page.scripts) == 1
    assert all(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() in policy for script in page.scripts)


def test_a_supplement_of_three_axes_shows_two_and_every_slice():
    text = Page(export(surface("mu", "phi", "a", points=5), "html")).text
    assert "One hyperparameter at a time" in text and "--out surface.csv" in text


@pytest.mark.parametrize("extension", ["json", "html"])
def test_no_row_of_a_table_is_exported(data, extension):
    record = bfsurface.model("regression", data / "slope.csv", y="response", x="dose").surface(points=9).record
    model = record.analysis.model
    others = replace(model, rows={name: values + 1 for name, values in model.rows.items()})
    assert model.rows
    assert export(record, extension) == export(
        replace(record, analysis=replace(record.analysis, model=others)), extension
    )


def views_to_reproduce(data):
    settings = {"points": 7, "title": AWKWARD, "note": "-x", "log_base": "10", "range": {"b": (0.5, 2)}, "a": 1 / 3}
    yield bfsurface.model("regression", data / "slope.csv", y="response", x="dose").surface(**settings).record
    yield surface("n", "mu", true_slope=-1, threshold=10, direction="bf01")
    yield surface("mu", title="Ann's test; (a, b) & @c", note="$5 for 50%")
    yield bfsurface.model("hierarchical", example="schools").surface("g", points=5).record
    yield compute(gallery.read((data / "formats" / "surface_v1.json").read_bytes()))


def test_both_recipes_give_the_same_view_again(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved = []
    monkeypatch.setattr(bfsurface.Surface, "save", lambda self, path: saved.append(self.record))
    for record in views_to_reproduce(data):
        (tmp_path / f"{record.analysis.model.name}-surface.json").write_bytes(export(record, "json"))
        python, command = recipes(record.analysis)
        exec(python, {})
        # PowerShell continues no line after a backslash, makes a list of a bare comma, and joins no two quotations.
        assert re.fullmatch(r"""(#.*\n)*(([\w.:=+/-]+|'[^'"\\]*'|"[^"$`\\]*")[ \n])+""", command)
        program(shell_words(command)[1:], standalone_mode=False)
        for again in (saved.pop(), saved.pop()):
            assert again.analysis.settings() == record.analysis.settings()
            np.testing.assert_array_equal(again.values.masked, record.values.masked)
            assert "surface.json" in python or again.analysis.request == record.analysis.request


def shell_words(command):
    """What a real shell passes to the program."""
    if os.name != "posix":
        return shlex.split(command.replace("\\\n", ""), comments=True)
    script = "bfsurface() { printf '%s\\0' bfsurface \"$@\"; }\n" + command
    return subprocess.run(["sh", "-c", script], capture_output=True, check=True).stdout.decode().split("\0")[:-1]
