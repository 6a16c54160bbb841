"""Worker processes, kept between runs and watched during them, so that a crash or a time-out costs one run."""

import json
import math
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from bfsurface.errors import InputError
from bfsurface.experiment.design import Run, RunResult
from bfsurface.experiment.job import Job

POLL_SECONDS, PARTING_SECONDS = 0.1, 2.0
# The runs fill the cores. One thread also sums in the same order on every machine.
THREADS = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Died(Exception):
    pass


def _start(script: str, *words: str, stdout: int) -> subprocess.Popen[bytes]:
    """In a group of its own, which Ctrl-C does not reach: an interrupted run must not be taken for a failed one."""
    return subprocess.Popen(
        [sys.executable, "-P", "-u", str(Path(__file__).with_name(script)), *words],
        stdin=subprocess.PIPE,
        stdout=stdout,
        env=THREADS | dict(os.environ),
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _send(process: subprocess.Popen[bytes], message: bytes) -> None:
    assert process.stdin
    with suppress(OSError):  # Whoever waits for the answer finds that the process has died.
        process.stdin.write(message)
        process.stdin.flush()


def _hang_up(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin
    with suppress(OSError):
        process.stdin.close()


def _relay(stream: IO[bytes], replies: queue.SimpleQueue[bytes]) -> None:
    with stream:
        for line in stream:
            replies.put(line)


class Worker:
    """A process of worker.py, with its guard."""

    def __init__(self) -> None:
        self.process = _start("worker.py", stdout=subprocess.PIPE)
        self.guard = _start("guard.py", str(self.process.pid), stdout=subprocess.DEVNULL)
        self.replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=_relay, args=(self.process.stdout, self.replies), daemon=True).start()

    def ask(self, message: bytes, seconds: float, abandoned: Callable[[], bool]) -> Any:
        deadline = time.monotonic() + seconds
        _send(self.process, message)
        while True:
            code = self.process.poll()
            with suppress(queue.Empty):
                return json.loads(self.replies.get(timeout=min(POLL_SECONDS, seconds)))
            if abandoned():
                raise CancelledError
            if code is not None:
                raise Died(f"the process ended with {'signal' if code < 0 else 'exit code'} {abs(code)}")
            if time.monotonic() > deadline:
                raise TimeoutError

    def kill(self) -> None:
        _send(self.guard, b"\n")  # Closing is not enough if this process has forked since.
        _hang_up(self.guard)
        self.guard.wait()
        self.process.kill()
        self.process.wait()
        _hang_up(self.process)


def _dismiss(workers: list[Worker]) -> None:
    """Idle workers get a moment to close their files and run their exit handlers."""
    deadline = time.monotonic() + PARTING_SECONDS
    for worker in workers:
        _hang_up(worker.process)
    for worker in workers:
        with suppress(subprocess.TimeoutExpired):
            worker.process.wait(deadline - time.monotonic())
    while workers:
        workers.pop().kill()


class WorkerPool:
    """Gives a worker to each thread that asks. A copy sent to another machine starts workers of its own there."""

    def __init__(self, job: Job, abandoned: Callable[[], bool]) -> None:
        self.job, self.abandoned = job, abandoned
        self.idle: list[Worker] = []
        self.close = weakref.finalize(self, _dismiss, self.idle)

    def __reduce__(self) -> tuple[Any, ...]:
        return WorkerPool, (self.job, self.abandoned)

    def attempt(self, run: Run) -> RunResult:
        worker, start = self._worker(), time.perf_counter()
        request = json.dumps(self.job.arguments(run)).encode() + b"\n"
        try:
            reply = worker.ask(request, self.job.timeout, self.abandoned)
        except (Died, TimeoutError) as error:
            seconds = time.perf_counter() - start
            worker.kill()
            late = f"timeout: stopped after {self.job.timeout:g} seconds"
            return RunResult(run, None, seconds, f"crash: {error}" if isinstance(error, Died) else late)
        except BaseException:
            worker.kill()
            raise
        self.idle.append(worker)
        return RunResult(run, *reply)

    def _worker(self) -> Worker:
        """One that has loaded the job. If none can, no run is to blame, and the experiment stops."""
        with suppress(IndexError):
            while (worker := self.idle.pop()).process.poll() is not None:
                worker.kill()
            return worker
        worker, job = Worker(), self.job
        try:
            problem = worker.ask(pickle.dumps((job.folder, job.path, job.payload)), math.inf, self.abandoned)
        except Died as error:
            problem = str(error)
        except BaseException:
            worker.kill()
            raise
        if problem != "ok":
            worker.kill()
            raise InputError(f"A worker cannot load {job.name}: {problem.rstrip('.')}.", "function")
        return worker
