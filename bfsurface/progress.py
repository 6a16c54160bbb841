"""How a long computation tells whoever started it how far it has come."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

Listener = Callable[[float, str], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(fraction: float, stage: str) -> None:
    """Say that this share of the work is done. The listener may raise to cancel it."""
    if listener := _listener.get():
        listener(fraction, stage)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the reports of progress made within this context to the listener."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def bar() -> Iterator[None]:
    """Shows a bar on standard error from the first report of progress on; a quick job never loads it."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def show(fraction: float, stage: str) -> None:
            if not bars:
                from rich.console import Console
                from rich.progress import Progress

                console = Console(stderr=True)
                visible = console.is_terminal or console.is_jupyter
                bars.append(stack.enter_context(Progress(console=console, transient=True, disable=not visible)))
                bars[0].add_task(stage, total=1)
            bars[0].update(bars[0].task_ids[0], completed=fraction, description=stage)

        with listening(show):
            yield
