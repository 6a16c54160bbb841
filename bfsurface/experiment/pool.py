"""Worker processes, kept between runs and supervised during them, so that a crash or a time-out costs one run."""

import json
import os
import pickle
import subprocess
import time
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from bfsurface.errors import InputError
from bfsurface.experiment import worker as script
from bfsurface.experiment.design import Run, RunResult
from bfsurface.experiment.job import Job
from bfsurface.processes import ChildProcess, ProcessEnded

EXIT_SECONDS = 2.0
# The runs fill the cores. One thread also sums in the same order on every machine.
THREADS = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class WorkerPool:
    """Gives a worker to each thread that asks. A copy sent to another machine starts workers of its own there.

    `check` is called while a run lasts, and raises to cancel it.
    """

    def __init__(self, job: Job, check: Callable[[], None]) -> None:
        self.job, self.check = job, check
        self.idle: list[ChildProcess] = []
        self.close = weakref.finalize(self, _shut_down, self.idle)

    def __reduce__(self) -> tuple[Any, ...]:
        return WorkerPool, (self.job, self.check)

    def evaluate(self, run: Run) -> RunResult:
        """Make one run. Its worker is kept for the next if it answers, and killed otherwise."""
        with ExitStack() as cleanup:
            worker, start = self._worker(cleanup), time.monotonic()
            worker.send(json.dumps(self.job.arguments(run)).encode() + b"\n")
            try:
                result = RunResult(run, *worker.receive(start + self.job.timeout, self.check))
            except (ProcessEnded, TimeoutError) as error:
                late = f"timeout: stopped after {self.job.timeout:g} seconds"
                status = late if isinstance(error, TimeoutError) else f"crash: {error}"
                return RunResult(run, None, time.monotonic() - start, status)
            cleanup.pop_all()
        self.idle.append(worker)
        return result

    def _worker(self, cleanup: ExitStack) -> ChildProcess:
        """One that has loaded the job. If none can, no run is to blame, and the experiment stops."""
        with suppress(IndexError):
            while (worker := self.idle.pop()).process.poll() is not None:
                worker.kill()
            return cleanup.enter_context(worker)
        worker = cleanup.enter_context(ChildProcess("-P", "-u", script.__file__, env={**THREADS, **os.environ}))
        worker.send(pickle.dumps((self.job.folder, self.job.path, self.job.payload)))
        try:
            status = worker.receive(check=self.check)
        except ProcessEnded as error:
            status = str(error)
        if status != "ok":
            raise InputError(f"A worker cannot load {self.job.name}: {status.rstrip('.')}.", "function")
        return worker


def _shut_down(workers: list[ChildProcess]) -> None:
    """Idle workers get a moment to close their files and run their exit handlers."""
    deadline = time.monotonic() + EXIT_SECONDS
    for worker in workers:
        worker.send(b"", last=True)
    while workers:
        with workers.pop() as worker, suppress(subprocess.TimeoutExpired):
            worker.process.wait(deadline - time.monotonic())
