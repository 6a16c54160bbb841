"""Child processes that can be timed out, killed with all their descendants, and never outlive their parent.

A child reads bytes from its standard input and answers in lines of JSON. pebble and loky answer in pickles, which a
process that has parsed a visitor's file must not send, and their children survive `kill -9` of the parent.

A watchdog runs this file as a script to kill its child, so the file imports nothing of the package.
"""

import json
import math
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any, Self

POLL_SECONDS, DRAIN_SECONDS = 0.1, 5.0
# It loads nothing until its input ends, so that it is cheap to start.
WATCHDOG = "import sys; sys.stdin.read(); import runpy, site; site.main(); runpy.run_path(sys.argv[2], {}, '__main__')"


class ProcessEnded(Exception):
    """The child has ended, and all its messages have been received."""

    def __init__(self, code: int) -> None:
        super().__init__(f"the process ended with {'signal' if code < 0 else 'exit code'} {abs(code)}")


class ChildProcess:
    """Python, started with `arguments` and with `env` added to the environment. Leaving a `with` block kills it.

    A watchdog process waits on a pipe from the parent, and kills the child when that closes. A thread in the child
    could not do this, since compiled code may hold the interpreter's lock for as long as it runs.
    """

    def __init__(self, *arguments: str, env: Mapping[str, str] | None = None, stderr: IO[bytes] | None = None) -> None:
        self.process = _start(arguments, stdout=subprocess.PIPE, stderr=stderr, env={**os.environ, **(env or {})})
        self._watchdog = _start(["-SPc", WATCHDOG, str(self.process.pid), __file__], stdout=subprocess.DEVNULL)
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, args=(self.process.stdout,), daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def _read(self, output: IO[bytes]) -> None:
        with output:
            for line in output:
                if line.endswith(b"\n"):
                    self._lines.put(line)
        self._lines.put(b"")

    def send(self, message: bytes, last: bool = False) -> None:
        """Write to the child's input, and close it if this is the `last` message. `receive` reports a dead child."""
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.write(message)
            self.process.stdin.flush()
        if last:
            _close_input(self.process)

    def receive(self, deadline: float = math.inf, check: Callable[[], object] = lambda: None) -> Any:
        """The child's next message. Raises `ProcessEnded`, or `TimeoutError` once `time.monotonic()` passes `deadline`.

        `check` is called ten times a second, and may raise to cancel the wait.
        """
        while (left := deadline - time.monotonic()) > 0:
            check()
            if self.process.poll() is not None:
                self._reader.join(DRAIN_SECONDS)  # A process that the child forked may keep the pipe open.
                if self._lines.empty():
                    raise ProcessEnded(self.process.returncode)
            with suppress(queue.Empty, subprocess.TimeoutExpired):
                if line := self._lines.get(timeout=min(POLL_SECONDS, left)):
                    return json.loads(line)
                self.process.wait(POLL_SECONDS)
        raise TimeoutError

    def kill(self) -> None:
        """Kill the child, its descendants and its watchdog, and wait until they are gone."""
        _kill_tree(self.process.pid)
        for process in (self._watchdog, self.process):
            process.kill()
            process.wait()
            _close_input(process)


def _start(arguments: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    """In a process group of its own, which Ctrl-C does not reach: an interruption must not look like a crash."""
    flags = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    command = [sys.executable, *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True, creationflags=flags, **options)


def _close_input(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin
    with suppress(OSError):
        process.stdin.close()


def _kill_tree(pid: int) -> None:
    import psutil

    tree = []
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        root.suspend()  # Or it could start another child, or report the death of one as its result.
        tree = [root, *root.children(recursive=True)]
    # The tree has those that left the process group, and the group those whose parent has ended.
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    for process in tree:
        with suppress(psutil.Error):
            process.kill()


if __name__ == "__main__":
    _kill_tree(int(sys.argv[1]))
