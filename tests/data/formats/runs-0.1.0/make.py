"""Wrote the run files beside it under release 0.1.0. Run again in a copy of the folder, it extends them."""

import sys
from functools import partial

import numpy as np
import shapes

import bfsurface

OFFSETS = np.arange(3.0)


def in_script(x, seed):
    return x + OFFSETS.sum() + seed % 5


TARGETS = {
    "lambda": (lambda x: 2 * x, {}),
    "script": (in_script, {}),
    "partial": (partial(shapes.line, data=OFFSETS, link=abs), {}),
    "object": (shapes.Line(3), {}),
    "fixed": ("shapes:line", {"data": {"a": OFFSETS, "b": [1, 2]}, "link": lambda x: -x}),
    "command": (["sh", "echo.sh", "{x}"], {}),
}
for name, (target, fixed) in TARGETS.items():
    runs = bfsurface.run(target, "x:0:1", f"{name}.csv", points=3, replicates=int(sys.argv[1]), workers=1, **fixed)
    print(name, runs.resumed, len(runs.results), len(runs.failed))
