"""The state of a tab that opens a link, a saved surface, another model or other files."""

import secrets
from dataclasses import replace
from typing import Any

from bfsurface import models
from bfsurface.analysis import gallery, links
from bfsurface.analysis.analysis import analyse
from bfsurface.analysis.axis import pair, range_entries
from bfsurface.analysis.opening import follow
from bfsurface.analysis.request import Request, gather
from bfsurface.analysis.settings import NOTE, SETTINGS, TITLE
from bfsurface.errors import InputError
from bfsurface.models.base import Choice, Column, Input, Model, Source
from bfsurface.models.base.declarations import is_given
from bfsurface.storage.stores import UPLOADS
from bfsurface.text.numbers import format_exact
from bfsurface.web import data
from bfsurface.web.page import Page
from bfsurface.web.state import DataRef, State, Upload

HOME = "regression"
NO_TITLE = dict.fromkeys((TITLE.name, NOTE.name))


def from_link(url: str) -> State:
    """The state for a link, which is remembered as the author's if it is signed."""
    link = follow(url)
    try:
        state = _from_words(models.find(link.request.model or HOME), gather(link.request.words))
    except InputError as error:
        raise InputError(f"{links.ALTERED} {error}" if link.altered else str(error)) from None
    state.altered, state.author = link.altered, url if link.signed else None
    return state


def from_saved(key: str) -> State:
    """The state for an uploaded saved surface."""
    saved = gallery.read(UPLOADS.get(key))
    return _from_words(type(saved.model), gather(saved.settings()), DataRef(kind="surface", key=key))


def switched(name: str, uploads: list[Upload]) -> State:
    """Another model, for the same files if it takes any."""
    source = _table_source(models.find(name))
    return State(request=Request(name), source=source.name, uploads=uploads) if source and uploads else from_link(name)


def with_files(state: State, uploads: list[Upload]) -> State:
    """The same model and display for other files. A corrected file keeps all that was set for the first."""
    kind = models.find(state.request.model)
    if not (source := _table_source(kind, state.source)):
        raise InputError(f"{kind.title} takes no file.")
    fresh = State(request=Request(kind.name), source=source.name, uploads=uploads)
    not_own = state.author or state.altered or state.example or state.data_ref  # Nor are the test and the title.
    fresh.put(state.words(SETTINGS) | (NO_TITLE if not_own else state.words(kind.options)))
    if state.uploads and (key := data.TableKey.of(fresh)):
        if state.sheet in data.outline(key).sheets:
            fresh.sheet, key = state.sheet, replace(key, sheet=state.sheet)
        given = state.drafts.get(source.name) or (state.words(source.inputs) if source.name == state.source else {})
        picks = (
            item.read(given[item.name]) for item in source.inputs if isinstance(item, Column) and item.name in given
        )
        names = {name for pick in picks for name in ([pick] if isinstance(pick, str) else pick)}
        # The options may name the old file's columns, or depend on the order of its groups.
        fresh.put(given if names <= set(data.outline(key).columns) else dict.fromkeys(state.words(kind.options)))
    return fresh


def _table_source(kind: type[Model], current: str = "") -> Source | None:
    sources = {source.name: source for source in kind.sources if source.reduce}
    return sources.get(current) or next(iter(sources.values()), None)


def _from_words(kind: type[Model], given: dict[str, Any], ref: DataRef | None = None) -> State:
    if key := given.pop("stored", None):
        ref = DataRef(kind="stored", key=key)
    data_names = models.input_names(kind) - {option.name for option in kind.options}
    if not ref and not given.keys() & {"example", *data_names}:
        given = models.starting_inputs(kind) | given
    example = models.example(kind, given.pop("example")) if "example" in given else None
    settings = dict(example.settings) if example else {}
    names = (settings | given).keys() & data_names | (data.referenced_inputs(ref, kind.name).keys() if ref else set())
    source = models.choose_source(kind, names, with_table=bool(example and example.file))
    if example and source.hidden:
        ref = DataRef(kind="example", key=example.name)
        settings = {name: value for name, value in settings.items() if name not in data_names}
    state = State(request=Request(kind.name), source=source.name, stored=key)
    state.example = example.name if example else None
    state.data_ref = ref and ref.model_copy(update={"source": source.name})
    state.run = secrets.token_hex(16) if source.slow or source.hidden else None
    given = settings | given
    varied, others = (range_entries(name, given.pop(name, None)) for name in ("vary", "range"))
    state.put({"plausible": [_plausible(*entry) for entry in range_entries("plausible", given.pop("plausible", None))]})
    declared = {item.name: item for item in (*SETTINGS, *kind.options, *source.inputs)}
    state.put({name: _text(value, declared.get(name)) for name, value in given.items() if is_given(value)})
    state.put_ranges({name: map(_text, pair(name, ends)) for name, ends in (*others, *varied) if ends is not None})
    if len(varied) > 2:
        raise InputError(f"The page shows one or two axes, but vary names {len(varied)}.")
    state.put({"vary": [name for name, _ in varied]})
    return state


def _plausible(name: str, ends: Any) -> str:
    return ":".join([name, *map(_text, [ends] if isinstance(ends, str) else ends or ())])


def _text(value: Any, declared: Input | None = None) -> str:
    if isinstance(value, str):
        return value.strip().lower() if isinstance(declared, Choice) else value
    return declared.write(declared.read(value)) if declared else format_exact(value)


def drop_defaults(page: Page) -> None:
    """Removes the words that a link spelled out but that are the defaults, so that they follow the data again."""
    state, analysis = page.state, page.analysis
    if state.author or state.altered:  # The title and note are the author's, and shown only over the author's view.
        state.put(NO_TITLE)
    if not analysis:
        return
    model = analysis.model
    at_default = {name for name, number in model.hyperparameters.items() if analysis.prior[name] == number.default}
    state.put(dict.fromkeys(at_default - {model.alternatives()[name].name for name in model.swapped}))  # Forms stay.
    usual = {name for name, axis in analysis.ranges.items() if (axis.low, axis.high) == axis.parameter.view}
    state.put_ranges({name: ends for name, ends in state.ranges().items() if name not in usual})
    state.put({"plausible": [*({name: name for name in state.ranges()} | analysis.chosen_plausible).values()]})
    if analysis.points == analyse(model, {**analysis.prior, "vary": dict.fromkeys(analysis.vary)}).points:
        state.put({"points": None})
