"""Twenty visitors drag sliders without a pause for a minute, each on their own file, while one more runs a sampler.

The visitors are threads on the same two cores that send the page's requests, each as soon as its last is answered.
"""

import json
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

import bfsurface
from benchmarks.harness import DATA, ROOT, Row, duration
from bfsurface.text.display import Display
from tests.serving import SERVE, request, send_file, serving, table_state

VISITORS, SECONDS = 20, 60
GUNICORN = (sys.executable, "-m", "gunicorn", "app:server", "--workers", "2", "--bind", "127.0.0.1:PORT")


def drag(address, visitor, until):
    """Each reply's seconds, and the prior and Bayes factor that it showed."""
    x, noise = np.random.default_rng(visitor).normal(size=(2, 40 + visitor)).round(4)
    rows = "".join(f"{a},{a / 2 + b:.4f}\n" for a, b in zip(x, noise, strict=True))
    uploads = send_file(address, f"x,y\n{rows}".encode())
    replies = []
    while time.time() < until:
        start, a = time.perf_counter(), 1 + len(replies)
        moved = table_state("regression", uploads, a=str(a))
        assert request(address, "view", state=moved, moving=True)["figures"]
        seconds, parts = (
            time.perf_counter() - start,
            request(address, "beside", state=moved, moving=True, slices=False)["parts"],
        )
        replies.append((seconds, a, json.dumps(parts["outcome"], ensure_ascii=False)))
    return f"x,y\n{rows}", replies


def sample(address, until):
    uploads = send_file(address, (DATA / "tails.csv").read_bytes())
    fits = 0
    while time.time() < until:
        reply = request(address, "view", state=table_state("heavy-tails", uploads, seed=str(fits)) | {"run": "one"})
        assert "problem" not in reply
        fits += "figures" in reply
        time.sleep(0.3)
    return fits


def wrong(folder, table, replies):
    """How many replies showed anything but the Bayes factor of the visitor's own data."""
    (file := Path(folder) / "own.csv").write_text(table)
    right = bfsurface.model("regression", file, y="y", x="x").log_bf(a=[a for _, a, _ in replies])
    return sum(f"= {Display().factor(value)}" not in shown for value, (*_, shown) in zip(right, replies, strict=True))


def megabytes(server):
    family = [psutil.Process(server.pid), *psutil.Process(server.pid).children()]
    return (
        sum(process.memory_info().rss for process in family if "bfsurface.web.worker" not in process.cmdline()) / 2**20
    )


def run():
    for name, command in {"`bfsurface serve`": SERVE, "gunicorn, 2 workers": GUNICORN}.items():
        with (
            tempfile.TemporaryDirectory() as folder,
            serving(command, cwd=ROOT, BFSURFACE_DATA=folder, BFSURFACE_CACHE=f"{folder}/cache") as server,
            ThreadPoolExecutor(VISITORS + 1) as threads,
        ):
            until = time.time() + SECONDS
            fits = threads.submit(sample, server.address, until)
            drags = [threads.submit(drag, server.address, visitor, until) for visitor in range(VISITORS)]
            memory = [time.sleep(SECONDS / 3) or f"{megabytes(server):.0f}" for _ in range(3)]
            results = [each.result() for each in drags]
            waits = [seconds for _, replies in results for seconds, *_ in replies]
            more = {f"{share}th percentile": duration(np.percentile(waits, share)) for share in (50, 95, 99)}
            more["Memory at 20, 40 and 60 s"] = f"{', '.join(memory)} MB"
            faults = sum(wrong(folder, *result) for result in results)
            yield Row(name, note=f"{len(waits):,} surfaces, {faults} wrong; {fits.result()} fits finished", more=more)
