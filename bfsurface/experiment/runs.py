"""The runs of an experiment, and the way from them to a surface."""

import math
import os
import shlex
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from bfsurface import api
from bfsurface.experiment.design import ExperimentDesign, RunResult
from bfsurface.experiment.runfile import run_columns

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, repr=False)
class Runs:
    """An experiment's `results`, in the design's order. `resumed` of them were in the file already."""

    path: Path
    design: ExperimentDesign
    results: tuple[RunResult, ...]
    resumed: int = 0

    @property
    def failed(self) -> tuple[RunResult, ...]:
        """The runs that gave no log Bayes factor."""
        return tuple(result for result in self.results if result.log_bf is None)

    @property
    def inputs(self) -> dict[str, str]:
        """The inputs with which the model `runs` reads the file."""
        logs = ",".join(axis.name for axis in self.design.axes if axis.parameter.log)
        return {"axes": ",".join(self.design.names), "output": "log_bf", "log_axes": logs or "none"}

    @property
    def command(self) -> str:
        """The command that shows the surface."""
        words = ["bfsurface", "surface", "runs", str(self.path), *map("=".join, self.inputs.items())]
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)

    def to_frame(self) -> "pandas.DataFrame":
        """The file's columns, a row for each run."""
        import pandas

        if not self.results:
            return pandas.DataFrame(run_columns(self.design, self.design.runs))
        return pandas.DataFrame(run_columns(self.design, [result.run for result in self.results])).assign(
            log_bf=[math.nan if result.log_bf is None else result.log_bf for result in self.results],
            seconds=[round(result.seconds, 6) for result in self.results],
            status=[result.status for result in self.results],
        )

    def model(self, **inputs: str) -> api.Model:
        """The surrogate of these runs."""
        return replace(api.model("runs", self.to_frame(), **self.inputs | inputs), files=(self.path.absolute(),))

    def __repr__(self) -> str:
        if not self.results:
            return f"<bfsurface.Runs: a design of {self.design.size:,} in {self.path}>"
        return f"<bfsurface.Runs: {len(self.results):,} in {self.path}, {len(self.failed):,} failed>"
