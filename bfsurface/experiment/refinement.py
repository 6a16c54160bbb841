"""Further runs, where the surrogate expects them to settle the evidence boundary best."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from bfsurface import progress
from bfsurface.errors import InputError
from bfsurface.experiment.design import Run
from bfsurface.experiment.runfile import RunFile
from bfsurface.experiment.runs import Runs
from bfsurface.models.runs import model as runs


def batches(file: RunFile, count: int, size: int, threshold: float) -> Iterator[list[Run]]:
    """The runs that each batch still lacks. The caller makes them before it asks for the next.

    A batch depends only on the runs before it, in the order of their numbers. So it need not be stored: an
    interrupted one is chosen again, and `count` can be raised later with the same outcome.
    """
    end = file.design.size + count
    for start in range(file.design.size, end, size):
        if missing := set(range(start, min(start + size, end))) - file.results.keys():
            yield [run for run in _batch(file, start, size, threshold) if run.number in missing]


def _batch(file: RunFile, start: int, size: int, threshold: float) -> Iterator[Run]:
    design, earlier = file.design, tuple(file.results[number] for number in range(start))
    try:
        with progress.listening(lambda *_: None):  # The bar counts runs, not the steps of a fit.
            model = Runs(file.path, design, earlier).model().record
        assert isinstance(model, runs.RunsSurrogate)
        chosen = model.next_runs(size, threshold)
    except InputError as error:
        raise InputError(f"The runs so far are saved, but cannot be refined. {error}", "refine") from None
    columns = [np.clip(chosen[axis.name], axis.low, axis.high).tolist() for axis in design.axes]
    replicates = Counter(result.run.point for result in earlier)
    for number, point in enumerate(zip(*columns, strict=True), start):
        replicates[point] += 1
        yield design.run(number, point, replicates[point])
