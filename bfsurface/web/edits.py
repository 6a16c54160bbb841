"""What a visitor's change does to the state. The browser sends edits, and only the server applies them."""

from pydantic import BaseModel

from bfsurface import models
from bfsurface.analysis.settings import SETTINGS
from bfsurface.web import jobs
from bfsurface.web.page import source_of
from bfsurface.web.state import State, group_of


class Edit(BaseModel):
    """A new value for the control with this group, name and kind. The group "page" has the tab's own settings."""

    group: str = "page"
    name: str
    value: str = ""
    values: list[str] = []
    kind: str = ""


def apply(state: State, edit: Edit) -> None:
    """Changes the state in place."""
    match edit.group, edit.name:
        case "page", "source":
            _switch_source(state, edit.value)
        case "page", "sheet":
            state.sheet = edit.value
            state.put({"vary": None} | dict.fromkeys(state.words(source_of(state).inputs)))
            _reset_prior(state)
            _set_run(state, None)
        case "page", "vary":
            state.put({"vary": edit.values})
        case "page", "reset":
            _reset_prior(state)
        case "page", "own":
            state.altered = False
        case "page", "stored":
            state.stored = edit.value
        case "page", "run":
            _set_run(state, edit.value or None)
        case "low" | "high", name:
            low, high = state.ranges().get(name, ("", ""))
            state.put_ranges(state.ranges() | {name: [edit.value, high] if edit.group == "low" else [low, edit.value]})
            state.put({"plausible": [*({name: name} | state.plausible()).values()]})  # Zooming changes no verdict.
        case "prior" | "options" | "settings", name:
            state.put({name: edit.value})
        case group, _ if group == group_of(state.source):  # Another source's control is about to leave the page.
            _change_data(state, edit)


def _switch_source(state: State, name: str) -> None:
    typed = state.drafts[state.source] = state.words(source_of(state).inputs)
    state.source = name
    state.put({"vary": None} | dict.fromkeys(typed) | state.drafts.pop(name, {}))
    _reset_prior(state)
    _set_run(state, None if state.running else state.run)


def _change_data(state: State, edit: Edit) -> None:
    """Hidden inputs that came with a link describe the old numbers, and a slow fit of new ones waits for Run."""
    source = source_of(state)
    state.put({item.name: None for item in source.inputs if item.hidden and item.optional} | {edit.name: edit.value})
    state.example = state.example if source.reduce else None
    _set_run(state, None)
    if edit.kind == "select":
        _reset_prior(state)


def _reset_prior(state: State) -> None:
    """The prior and the ranges return to their defaults, as they must for data that may have other units."""
    kept = models.input_names(models.find(state.request.model)) | {item.name for item in SETTINGS}
    state.put(dict.fromkeys(state.words().keys() - kept | {"range", "plausible"}))


def _set_run(state: State, run: str | None) -> None:
    if state.run and state.running:
        jobs.cancel(state.run)
    state.run, state.running = run, False
