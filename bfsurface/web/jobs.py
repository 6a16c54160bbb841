"""Slow fits, each in a process of its own, so many at a time.

A job is a folder, so that any of the server's processes can report on it or cancel it:
request.json is touched while the job is looked after, wanted while a visitor asks about it, and the worker writes
progress.json and result.json.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

import numpy as np

from bfsurface.errors import InputError
from bfsurface.models.base import Reduction
from bfsurface.storage.files import data_folder, private_folder, write_atomically
from bfsurface.storage.stores import UPLOADS
from bfsurface.web.data import TableKey

WAITING = 4  # jobs that may queue in each server process
LONGEST = 900  # seconds that a job may run
ABANDONED = 150  # seconds with nobody asking; a tab in the background asks once a minute
UNATTENDED = 20  # seconds with nobody looking after it: its server process has died
TICK = 0.1


class Unfinished(Exception):
    def __init__(self, fraction: float, stage: str) -> None:
        self.fraction, self.stage = fraction, stage


class JobQueue:
    def __init__(self) -> None:
        workers = int(os.environ.get("BFSURFACE_WORKERS", max(1, (os.cpu_count() or 1) - 1)))
        self.running = threading.Semaphore(workers)
        self.admitted = threading.Semaphore(workers + WAITING)

    def result(self, run: str, model: str, table: TableKey, inputs: str) -> Reduction:
        """The finished fit. Otherwise this starts it if need be, and raises `Unfinished`."""
        request = json.dumps({"model": model, "table": asdict(table), "inputs": inputs})
        folder = _folder(run) / hashlib.sha256(request.encode()).hexdigest()
        try:
            if (folder / "result.json").exists():
                return _read_result(folder / "result.json")
            if not (folder / "request.json").exists():
                self._start(folder, request)
            elif _age(folder / "request.json") > UNATTENDED:
                raise InputError("The server restarted during the fit. Run it again.")
            (folder / "wanted").touch()
            progress = folder / "progress.json"
            raise Unfinished(*json.loads(progress.read_text()) if progress.exists() else (0, "Waiting for a worker"))
        except OSError as error:
            raise InputError(f"The server could not run the fit: {error.strerror}.") from None

    def _start(self, folder: Path, request: str) -> None:
        if not self.admitted.acquire(blocking=False):
            raise InputError("The queue of fits is full. Run it again in a minute or two.")
        try:
            private_folder("jobs")
            folder.mkdir(parents=True)
            (folder / "wanted").touch()
            write_atomically(folder / "request.json", request.encode())
        except OSError as error:
            self.admitted.release()
            if not isinstance(error, FileExistsError):  # Another request has just started it.
                raise
        else:
            threading.Thread(target=self._look_after, args=(folder,), daemon=True).start()

    def _look_after(self, folder: Path) -> None:
        try:
            with suppress(OSError):  # Cancelling deletes the folder.
                while not self.running.acquire(timeout=TICK):
                    _attend(folder)
                try:
                    _work(folder)
                finally:
                    self.running.release()
        finally:
            self.admitted.release()


def _attend(folder: Path) -> None:
    if _age(folder / "wanted") > ABANDONED:
        shutil.rmtree(folder)
    os.utime(folder / "request.json")


def _work(folder: Path) -> None:
    write_atomically(folder / "progress.json", json.dumps([0, "Starting"]).encode())
    worker = subprocess.Popen([sys.executable, "-m", "bfsurface.web.worker", folder], stdin=subprocess.DEVNULL)
    deadline = time.monotonic() + LONGEST
    try:
        while worker.poll() is None and time.monotonic() < deadline:
            _attend(folder)
            time.sleep(TICK)
        late = worker.returncode is None
    finally:
        worker.kill()
        worker.wait()
    if not (folder / "result.json").exists():
        why = (
            f"took over {LONGEST // 60} minutes. Use the command line" if late else "stopped unexpectedly. Run it again"
        )
        write_atomically(folder / "result.json", json.dumps({"error": [f"The fit {why}."]}).encode())


def cancel(run: str) -> None:
    shutil.rmtree(_folder(run), ignore_errors=True)


def sweep() -> None:
    """Results expire with the uploads that they came from."""
    for folder in (data_folder() / "jobs").glob("*"):
        with suppress(OSError):
            if UPLOADS.hours and _age(folder) > 3600 * UPLOADS.hours:
                shutil.rmtree(folder)


def _folder(run: str) -> Path:
    return data_folder() / "jobs" / hashlib.sha256(run.encode()).hexdigest()


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime


@lru_cache(maxsize=16)
def _read_result(path: Path) -> Reduction:
    result = json.loads(path.read_text())
    if "error" in result:
        raise InputError(*result["error"])
    rows = {name: np.array(values) for name, values in result["rows"].items()}
    return Reduction(result["statistics"], tuple(result["notes"]), rows)
