"""Everything through each interface. A model's row runs from its input to the default surface and its verdict, at a
usual size and at ten times that; the rows after those use the default `regression`.

Python is a warm process, except for the import. The command line includes start-up, and the memory is that process's
peak. The browser opens a model's link on a running server, so a slow fit is already done.
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import bfsurface
from benchmarks.cases import inputs
from benchmarks.harness import Row, best, duration, output
from bfsurface.report import FORMATS, SUPPLEMENT_PDF
from tests.serving import Visitor, chromium, request, serving

# Started from a small process, because a child's peak memory would otherwise count its parent's.
MEASURE = """
import os, resource, subprocess, sys, tempfile, time
with tempfile.TemporaryDirectory() as os.environ["BFSURFACE_CACHE"]:
    start = time.perf_counter()
    subprocess.run(sys.argv[1:], check=True, capture_output=True)
    print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""
# Seconds from navigation to the first frame that has each. Timed in the page, which is too busy to be polled.
FIRST_FRAMES = """window.firstFrames = Promise.all([".factor", "#stage .hm image"].map((part) => new Promise((done) => {
    const look = () => (document.querySelector(part) ? done(performance.now() / 1000) : requestAnimationFrame(look));
    requestAnimationFrame(look);
})))"""
PHONE = {"offline": False, "latency": 100, "downloadThroughput": 4e6 / 8, "uploadThroughput": 1e6 / 8}


def row(job, python=None, words=None, browser=None):
    command, memory = None, ""
    if words:
        shown = output(sys.executable, "-c", MEASURE, sys.executable, "-m", "bfsurface", *words).split()
        command, memory = float(shown[0]), f"{float(shown[1]):.0f} MB"
    times = {"Python": python, "Command line": command, "Browser": browser}
    return Row(job, more={heading: duration(value) for heading, value in times.items()} | {"Peak memory": memory})


def until(visitor, selector, start):
    visitor.page.wait_for_selector(selector)
    return time.perf_counter() - start


def first_loads(browser, address):
    for where, network in (("", None), (" at 4 Mbit/s with 100 ms of latency", PHONE)):
        visitor = Visitor(browser, address)
        if network:
            visitor.context.new_cdp_session(visitor.page).send("Network.emulateNetworkConditions", network)
        visitor.page.add_init_script(FIRST_FRAMES)
        visitor.page.goto(address)
        times = visitor.page.evaluate("firstFrames")
        visitor.context.close()
        for part, seconds in zip(("Bayes factor", "surface"), times, strict=True):
            yield row(f"first page load{where}, to the {part}", browser=seconds)


def model_row(job, name, file, given, visitor, repeats):
    surfaces = []

    def in_python():
        surfaces.append(bfsurface.model(name, file, **given).surface())
        str(surfaces[-1].verdict())

    python = best(in_python, repeats)
    link, start = surfaces[-1].link(visitor.address), time.perf_counter()
    visitor.page.goto(link)
    browser = until(visitor, "#headline .status", start)
    visitor.page.goto("about:blank")
    words = ["surface", name, *[file] * bool(file), *(f"{key}={value}" for key, value in given.items())]
    return row(job, python, words, browser)


def models(visitor, folder):
    sizes = {times: inputs(times) for times in (1, 10)}
    for name in sizes[1]:
        for times, cases in sizes.items():
            size, columns, given = cases[name]
            file = columns and folder / "data.csv"
            if file:
                pd.DataFrame(columns).round(5).to_csv(file, index=False)
            yield model_row(f"`{name}`, {size}", name, file, given, visitor, 2 if times == 1 else 1)


def uploads(visitor, folder):
    for rows in (1000, 1_000_000):
        file = folder / f"{rows}.csv"
        table = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 2)).round(5), columns=["x", "y"])
        table.to_csv(file, index=False)
        python = best(lambda file=file: bfsurface.model("regression", file, y="y", x="x").surface(), 2)
        visitor.open().source("Your file")
        start = time.perf_counter()
        visitor.page.set_input_files("input[type=file]", file)
        browser = until(visitor, f"text=Used {rows:,} of", start)
        visitor.settle()
        words = ["surface", "regression", file, "y=y", "x=x", "--out", folder / "out.csv"]
        yield row(f"a file of {rows:,} rows, read or uploaded, to the surface", python, words, browser)


def results(visitor, folder):
    surface = bfsurface.model("regression").surface()
    reply = best(partial(request, visitor.address, "verdict", link="regression"), 3)
    whole = best(lambda: surface.verdict().to_dict(), 3)
    yield row("verdict, with influence (in the browser, the essentials)", whole, ["surface", "regression"], reply)
    yield row("influence alone", best(surface.influence, 3))
    visitor.open().click("Export")

    def download(extension):
        with visitor.page.expect_download():
            visitor.page.dispatch_event(f"#exports [data-format='{extension}']", "click")

    for extension in FORMATS:
        file = folder / f"out.{extension}"
        save = partial(surface.save, file, supplement=extension == SUPPLEMENT_PDF)
        python, browser = (best(job, 2) for job in (save, partial(download, extension)))
        job = f"export as {extension}, {file.stat().st_size / 1000:,.0f} kB"
        command = "report" if extension == SUPPLEMENT_PDF else "surface"
        yield row(job, python, [command, "regression", "--out", file], browser)


def run():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BFSURFACE_DATA"] = folder
        imported = best(partial(output, sys.executable, "-c", "import bfsurface"))
        start = time.perf_counter()
        with serving(BFSURFACE_CACHE=folder + "/cache") as server:
            served = time.perf_counter() - start
            yield row(
                "start-up: the import, `--version`, and `serve` until it answers", imported, ["--version"], served
            )
            with chromium() as browser:
                visitor = Visitor(browser, server.address).open()
                yield from first_loads(browser, server.address)
                for rows in (models, uploads, results):
                    yield from rows(visitor, Path(folder))
