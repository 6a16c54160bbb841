"""A 101 × 101 surface as CSV, as a saved surface that is opened again, and supplements of one and ten tests."""

import itertools
import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

import bfsurface
from benchmarks.harness import Row, best
from bfsurface import models
from bfsurface.analysis import gallery
from bfsurface.analysis.surface import compute
from bfsurface.report import export, supplement_format
from bfsurface.report.study import writer
from bfsurface.studies.results import open_rows

ENTRIES = 50
TEN = "ttest anova binomial correlation glm hierarchical inclusion meta regression two-proportions"


def run() -> Iterator[Row]:
    surface = bfsurface.model("regression").surface(points=101)
    frame, record = surface.to_frame(), surface.record
    theirs = best(partial(frame.to_csv, index=False))
    yield Row("The text of the CSV export", best(partial(export, record, "csv")), "pandas to_csv", theirs)

    raw = export(record, "json")
    yield Row("Open a saved surface and compute its grid", best(lambda: compute(gallery.read(raw))))
    random = np.random.default_rng(0)
    places = {axis.name: axis.at(random.random(10_000)) for axis in record.analysis.axes}
    found, true = gallery.read(raw).evaluate(places), record.analysis.evaluate(places)
    miss = np.abs(found.log_bf - true.log_bf)
    note = f"largest error {miss.max():.1e} in log BF; {np.mean(miss <= found.error):.1%} within the stated error"
    yield Row("Interpolate a saved surface at 10,000 random priors", note=note)

    with tempfile.TemporaryDirectory() as data, mock.patch.dict(os.environ, BFSURFACE_DATA=data):
        (folder := Path(data) / "gallery").mkdir()
        for index in range(ENTRIES):
            (folder / f"{index}.json").write_bytes(raw)
        first, again = best(gallery.entries, 1), best(gallery.entries)
    yield Row(f"List a gallery of {ENTRIES} new files", first)
    yield Row(f"List a gallery of {ENTRIES} unchanged files", again)
    yield from _supplements()


def _supplements() -> Iterator[Row]:
    surfaces = [bfsurface.model(name, **models.starting_inputs(models.find(name))).surface() for name in TEN.split()]
    study, sizes = bfsurface.study(surfaces).record, []
    jobs = {
        "one t-test": lambda extension: export(surfaces[0].record, supplement_format(extension)),
        "ten tests, each of another model": lambda extension: writer(extension)(study, open_rows(study)),
    }
    for (what, job), extension in itertools.product(jobs.items(), ("html", "pdf")):
        seconds = best(lambda job=job, extension=extension: sizes.append(len(job(extension))), 1)
        yield Row(f"The supplement of {what}, as {extension.upper()}", seconds, note=f"{sizes[-1] / 1e6:.2f} MB")
