"""What is run: a function or a command with its fixed values, checked before any time is spent on it."""

import inspect
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle  # type: ignore[import-untyped]

from bfsurface.errors import InputError, quoted
from bfsurface.experiment import identity
from bfsurface.experiment.design import SETTINGS, Run, check_name
from bfsurface.experiment.worker import PLACEHOLDER, import_target


@dataclass(frozen=True)
class Job:
    """A function or command, as a worker needs it.

    The worker goes to `folder`, imports from `path`, and loads the target and its fixed values from `payload`.
    `extras` are those of seed and replicate that the target takes. `metadata` identifies it in the run file.
    """

    name: str
    metadata: Mapping[str, str]
    axes: tuple[str, ...]
    extras: tuple[str, ...]
    timeout: float
    folder: str
    path: list[str]
    payload: bytes

    def arguments(self, run: Run) -> dict[str, float]:
        """The keywords that the target gets for this run, apart from the fixed values."""
        return dict(zip(self.axes, run.point, strict=True)) | {name: getattr(run, name) for name in self.extras}


def read_job(target: Any, axes: tuple[str, ...], fixed: Mapping[str, Any], timeout: float) -> Job:
    """The job for `target`: a function, "module:function", "file.py:function" or a command as a list of words."""
    for name in fixed:
        check_name(name)
        if name in axes:
            raise InputError(f"{name} is both varied and fixed.", name)
    # A worker finds installed packages by itself, and on a cluster they may be somewhere else.
    path = [os.path.realpath(entry) for entry in sys.path if not identity.is_installed(entry)]
    if isinstance(target, list | tuple) and target:
        target = list(map(str, target))
        name, metadata = quoted(" ".join(target)), identity.of_command(target)
        extras = _check_command(target, [*axes, *fixed])
    else:
        function = target
        if not callable(target):
            function, folder = _import(target)
            path.insert(0, folder)
        metadata = identity.of_function(function)
        name = quoted(target if isinstance(target, str) else metadata["function"])
        extras = _check_function(function, name, [*axes, *fixed])
    try:
        payload = cloudpickle.dumps((target, dict(fixed)))
    except Exception as error:
        advice = "Open files and connections inside the function, or put it in a module"
        raise InputError(f"Cannot send {name} to a worker: {error}. {advice}.", "function") from None
    return Job(name, {**metadata, **identity.of_values(fixed)}, axes, extras, timeout, str(Path.cwd()), path, payload)


def _import(target: Any) -> tuple[Callable[..., Any], str]:
    """The function, and the folder that its module's own imports are found in."""
    where, _, name = target.rpartition(":") if isinstance(target, str) else ("", "", "")
    if not where or not name:
        ways = "module:function, file.py:function, or a command (after -- in a shell, as a list in Python)"
        raise InputError(f"What to run must be {ways}, not {quoted(target)}.", "function")
    folder = str(Path(where).resolve().parent if where.endswith(".py") else Path.cwd())
    sys.path.insert(0, folder)
    try:
        function = import_target(target)
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot load {quoted(target)}: {type(error).__name__}: {error}", "function") from error
    finally:
        sys.path.remove(folder)
    if not callable(function):
        raise InputError(f"{quoted(target)} is not a function.", "function")
    return function, folder


def _check_function(function: Callable[..., Any], name: str, given: Sequence[str]) -> tuple[str, ...]:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # Compiled functions need not have one.
        return ()
    extras = tuple(extra for extra in ("seed",) if extra in signature.parameters)
    try:
        signature.bind_partial(**dict.fromkeys(given))
        signature.bind(**dict.fromkeys([*given, *extras]))
    except TypeError as error:
        takes, hint = ", ".join(signature.parameters) or "nothing", _hint(set(given) - set(signature.parameters))
        raise InputError(f"Cannot call {name}: {error}. It takes {takes}.{hint}", "function") from None
    return extras


def _check_command(command: list[str], given: Sequence[str]) -> tuple[str, ...]:
    used = {name for word in command for name in PLACEHOLDER.findall(word)}
    if unused := [name for name in given if name not in used]:
        message = f"The command has no {{{unused[0]}}}, so it would never see that value.{_hint({unused[0]})}"
        raise InputError(message, unused[0])
    # Braces inside a longer word may be code, as in `function(x){x}`.
    for word in command:
        if (match := PLACEHOLDER.fullmatch(word)) and match[1] not in (*given, "seed", "replicate"):
            raise InputError(f"The command has {word}, which is neither varied nor fixed.", match[1])
    return tuple(extra for extra in ("seed", "replicate") if extra in used)


def _hint(unknown: set[str]) -> str:
    options = {setting.name for setting in SETTINGS} | {"out", "timeout", "workers", "refine", "threshold"}
    return "".join(f" Did you mean --{name}?" for name in sorted(unknown & options))
