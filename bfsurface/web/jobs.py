"""Slow fits, each in a process of its own, so many at a time.

A job is a folder, so that any of the server's processes can report on it or cancel it. The file `wanted` is touched
whenever a visitor asks about the job. `log` is touched while a thread supervises it, and gets each of the worker's
messages as a line. It is only appended to and only whole lines count, so a reader never meets half a message.
"""

import hashlib
import json
import os
import shutil
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from bfsurface.errors import Answer, InputError, Question
from bfsurface.models.base import Model, Reduction
from bfsurface.processes import POLL_SECONDS, ChildProcess, ProcessEnded
from bfsurface.storage.files import data_folder, private_folder
from bfsurface.storage.stores import UPLOADS
from bfsurface.tables import Understanding
from bfsurface.web.data import TableKey

WAITING = 4  # jobs that may queue in each server process
LONGEST = 900  # seconds that a job may run
ABANDONED = 150  # seconds with nobody asking; a tab in the background asks once a minute
DUPLICATE = 3  # the same, once an identical job has been cancelled
UNATTENDED = 20  # seconds with no supervisor: its server process has died


class Unfinished(Exception):
    """The fit is still waiting or running. It has done `fraction` of its work and is at `stage`."""

    def __init__(self, fraction: float, stage: str) -> None:
        self.fraction, self.stage = fraction, stage


class JobQueue:
    """The fits of one server process: BFSURFACE_WORKERS of them run at a time, and a few more may wait."""

    def __init__(self) -> None:
        workers = int(os.environ.get("BFSURFACE_WORKERS", max(1, (os.cpu_count() or 1) - 1)))
        self.running = threading.Semaphore(workers)
        self.admitted = threading.Semaphore(workers + WAITING)

    def result(self, run: str, model: str, table: TableKey, inputs: str) -> Reduction:
        """The finished fit. Otherwise this starts it if need be, and raises `Unfinished`."""
        return self._finished(run, {"model": model, "table": asdict(table), "inputs": inputs})

    def prepare(self, run: str, model: Model) -> None:
        """Likewise for a model that is not `prepared`. Its first evaluation leaves the slow part in the cache."""
        self._finished(run, {"model": model.name, "inputs": model.words()})

    def task(self, run: str, name: str, text: str) -> str:
        """Likewise for one of the `TASKS` of a study."""
        return str(self._finished(run, {"task": name, "text": text}).statistics["text"])

    def _finished(self, run: str, job: dict[str, Any]) -> Reduction:
        request = json.dumps(job).encode()
        folder = _folder(run) / hashlib.sha256(request).hexdigest()
        try:
            if not (folder / "log").exists():
                self._start(folder, request)
            (folder / "wanted").touch()
            return _read_result(folder / "log")
        except OSError as error:
            raise InputError(f"The server could not run the fit: {error.strerror}.") from None

    def _start(self, folder: Path, request: bytes) -> None:
        if not self.admitted.acquire(blocking=False):
            raise InputError("The queue of fits is full. Run it again in a minute or two.")
        try:
            private_folder("jobs")
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "wanted").touch()
            (folder / "log").touch(exist_ok=False)
        except OSError as error:
            self.admitted.release()
            if not isinstance(error, FileExistsError):  # Another request has just started it.
                raise
        else:
            threading.Thread(target=self._supervise, args=(folder, request), daemon=True).start()

    def _supervise(self, folder: Path, request: bytes) -> None:
        with ExitStack() as slots, suppress(OSError):  # Cancelling deletes the folder.
            slots.callback(self.admitted.release)
            while not self.running.acquire(timeout=POLL_SECONDS):
                _heartbeat(folder)
            slots.callback(self.running.release)
            _append(folder, _fit(folder, request))


def _fit(folder: Path, request: bytes) -> dict[str, Any]:
    """Log a worker's progress, and return its last message: a result or an error."""
    deadline, message = time.monotonic() + LONGEST, {"progress": [0, "Starting"]}
    with ChildProcess("-m", "bfsurface.web.worker") as worker:
        worker.send(request, last=True)
        try:
            while "progress" in message:
                _append(folder, message)
                message = worker.receive(deadline, lambda: _heartbeat(folder))
        except TimeoutError:
            return {"error": [f"The fit took over {LONGEST // 60} minutes. Use the command line.", None]}
        except ProcessEnded:
            return {"error": ["The fit stopped unexpectedly. Run it again.", None]}
    return message


def _append(folder: Path, message: dict[str, Any]) -> None:
    with (folder / "log").open("a") as log:
        print(json.dumps(message), file=log)


def _heartbeat(folder: Path) -> None:
    """Show that the job is supervised. Raises OSError if it has been cancelled or abandoned."""
    if _age(folder / "wanted") > ABANDONED:
        shutil.rmtree(folder)
    os.utime(folder / "log")


def cancel(run: str) -> None:
    """Stop the fits of `run`, and identical ones that nobody asks about any more, as a double click leaves."""
    almost_abandoned = time.time() - ABANDONED + DUPLICATE
    for job in _folder(run).glob("*"):
        for wanted in (data_folder() / "jobs").glob(f"*/{job.name}/wanted"):
            with suppress(OSError):
                os.utime(wanted, (almost_abandoned, almost_abandoned))
    shutil.rmtree(_folder(run), ignore_errors=True)


def sweep() -> None:
    """Delete old jobs: results expire with the uploads that they came from."""
    for folder in (data_folder() / "jobs").glob("*"):
        with suppress(OSError):
            if UPLOADS.hours and _age(folder) > 3600 * UPLOADS.hours:
                shutil.rmtree(folder)


def _folder(run: str) -> Path:
    return data_folder() / "jobs" / hashlib.sha256(run.encode()).hexdigest()


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime


@lru_cache(maxsize=16)
def _read_result(log: Path) -> Reduction:
    lines = log.read_text().split("\n")[:-1]
    message: Any = json.loads(lines[-1]) if lines else {"progress": [0, "Waiting for a worker"]}
    understood = message.get("understood") and TypeAdapter(Understanding).validate_python(message["understood"])
    if "error" in message:
        text, name = message["error"]
        answers = [Answer(**answer) for answer in message.get("answers", ())]
        error = Question(message["question"], name, answers) if "question" in message else InputError(text, name)
        error.understood = understood
        raise error
    if "progress" not in message:
        rows = {name: np.array(values) for name, values in message["rows"].items()}
        return Reduction(message["statistics"], tuple(message["notes"]), rows, understood)
    if _age(log) > UNATTENDED:
        raise InputError("The server restarted during the fit. Run it again.")
    raise Unfinished(*message["progress"])
