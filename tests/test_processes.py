"""Child processes end with their parent, or when they are cancelled. The runner's are in experiment/."""

import os
import subprocess
import sys
import time

import psutil
import pytest

from bfsurface.processes import ChildProcess, ProcessEnded
from bfsurface.storage.stores import UPLOADS
from bfsurface.web import jobs
from bfsurface.web.data import TableKey
from tests.experiment.watching import gone, until

# The child is frozen, like one inside compiled code, so that it cannot notice the end of its parent by itself.
PARENT = """
import sys, time, psutil
from bfsurface.processes import ChildProcess

def freeze(child, *_):
    psutil.Process(child.process.pid).suspend()
    print("frozen", flush=True)
    time.sleep(100)

ChildProcess.receive = freeze
"""
USES = {
    "unpacker": "import bfsurface; bfsurface.model('ttest', sys.argv[1])",
    "fit": """
from bfsurface.web import data, jobs
try:
    jobs.JobQueue().result("run", "heavy-tails", data.TableKey("", (), None, None), "{}")
except jobs.Unfinished:
    time.sleep(100)
""",
}


@pytest.mark.parametrize("use", USES)
def test_a_child_dies_with_a_killed_parent_and_leaves_no_partial_file(use, data, tmp_path):
    env = os.environ | {"BFSURFACE_DATA": str(tmp_path), "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", PARENT + USES[use], data / "old_excel.xls"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=env) as parent:
        assert parent.stdout.readline().strip() == b"frozen"
        family = [child.pid for child in psutil.Process(parent.pid).children(recursive=True)]
        parent.kill()
    assert len(family) >= 2
    until(lambda: gone(family), 20)
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} <= {"wanted", "log"}


def test_whole_messages_arrive_before_the_end_is_reported():
    with ChildProcess("-c", "print([1] * 10**6); print(input()); print('[2', end=''); exit(3)") as child:
        child.send(b"7\n")
        assert (len(child.receive()), child.receive()) == (10**6, 7)
        with pytest.raises(ProcessEnded, match="exit code 3"):
            child.receive()


def test_a_silent_child_times_out_and_nothing_is_left():
    before = psutil.Process().children()
    with ChildProcess("-c", "input()") as child, pytest.raises(TimeoutError):
        child.receive(time.monotonic() + 0.05)
    assert set(psutil.Process().children()) <= set(before)


@pytest.fixture
def ask(data, tmp_path, monkeypatch):
    """Asks about a fit whose worker reports progress for minutes, and returns how far it has come."""
    script = (
        'import itertools, time\nfor i in itertools.count(1): print(\'{"progress": [%d, ""]}\' % i); time.sleep(.01)'
    )
    monkeypatch.setattr(jobs, "ChildProcess", lambda *_: ChildProcess("-uc", script))
    monkeypatch.setattr(jobs, "DUPLICATE", 1)
    monkeypatch.setenv("BFSURFACE_WORKERS", "2")
    monkeypatch.setenv("BFSURFACE_DATA", str(tmp_path))
    queue, before = jobs.JobQueue(), set(psutil.Process().children())
    table = TableKey("", ((UPLOADS.put((data / "tails.csv").read_bytes()), "tails.csv"),), None, None)

    def ask(run):
        with pytest.raises(jobs.Unfinished) as unfinished:
            queue.result(run, "heavy-tails", table, "{}")
        return unfinished.value.fraction

    yield ask
    until(lambda: set(psutil.Process().children()) <= before, 10)


@pytest.mark.parametrize("first", ["click", "earlier click"])
def test_cancel_stops_all_that_a_double_click_started(ask, first):
    before = set(psutil.Process().children())
    until(lambda: all([ask(first), ask("click")]))
    jobs.cancel("click")
    until(lambda: set(psutil.Process().children()) <= before, 10)


def test_cancel_spares_the_same_fit_of_a_visitor_who_is_still_waiting(ask):
    until(lambda: all([ask("mine"), ask("theirs")]))
    jobs.cancel("mine")
    seen, end = [], time.monotonic() + 1.5
    until(lambda: seen.append(ask("theirs")) or time.monotonic() > end)
    jobs.cancel("theirs")
    assert seen == sorted(seen) and seen[0] < seen[-1]


def test_progress_reaches_a_reader_that_holds_its_file_open(ask, tmp_path):
    until(lambda: ask("run"))
    (path,) = tmp_path.glob("jobs/*/*/log")
    with path.open() as log:
        log.read()
        until(log.read, 10)
        assert os.path.samestat(os.fstat(log.fileno()), path.stat())
    jobs.cancel("run")
