"""A study's whole table: each row's Bayes factor, its range over the plausible priors and its verdict."""

import numpy as np
import pandas as pd

import bfsurface
from benchmarks.harness import Row, best

TERMS = [f"x{i + 1}" for i in range(10)]


def simulated(rows):
    random = np.random.default_rng(rows)
    x = random.normal(size=(rows, len(TERMS)))
    y = x[:, :3] @ [0.5, 0.2, 0.1] + random.normal(size=rows)
    return pd.DataFrame(x, columns=TERMS).assign(y=y, event=(y > 0).astype(int))


def row(job, make):
    link = make().link()
    note = "too long for a URL, so stored" if "stored=" in link else f"link of {len(link):,} characters"
    return Row(job, best(lambda: make().table(), 3), note=note)


def every_term(name, y, rows):
    data, formula = simulated(rows), f"{y} ~ {' + '.join(TERMS)}"
    job = f"`{name}`, ten terms, {rows:,} rows, with the fits"
    return row(job, lambda: bfsurface.model(name, data, formula=formula).study())


def run():
    tests = [bfsurface.model("ttest", t=t, n1=30) for t in np.linspace(0, 4, 10)]
    link = bfsurface.study(tests).link()
    yield row("Ten t tests, from their link", lambda: bfsurface.load(link))
    for name in ("regression", "zellner-siow", "inclusion"):
        yield every_term(name, "y", 200)
    yield every_term("regression", "y", 100_000)
    yield every_term("glm", "event", 200)
