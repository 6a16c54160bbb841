"""The state of a tab that opens a link, a saved surface, another model or other files."""

import secrets
from contextlib import suppress
from typing import Any

from bfsurface import models
from bfsurface.analysis import gallery, links
from bfsurface.analysis.analysis import analyse
from bfsurface.analysis.axis import pair, range_entries
from bfsurface.analysis.opening import follow
from bfsurface.analysis.request import Request, gather
from bfsurface.analysis.settings import POINTS, SETTINGS, SWITCHES, TEXTS, THRESHOLD
from bfsurface.errors import InputError
from bfsurface.models.base import DATA, FILE, Choice, Column, Input, Model, Source
from bfsurface.models.base.declarations import is_given
from bfsurface.storage.stores import UPLOADS
from bfsurface.terms import TermParser
from bfsurface.text.numbers import format_exact
from bfsurface.web import data, resets
from bfsurface.web.answers import LIST
from bfsurface.web.carrying import carried
from bfsurface.web.page import MOST_POINTS, Page, source_of
from bfsurface.web.state import DataRef, State, Upload

HOME = "regression"
NO_TITLE = dict.fromkeys(item.name for item in TEXTS)


def from_link(url: str) -> State:
    """The state for a link, which is remembered as the author's if it is signed."""
    link = follow(url)
    try:
        state = _from_words(models.find(link.request.model or HOME), gather(link.request.words))
    except InputError as error:
        raise InputError(f"{links.ALTERED} {error}" if link.altered else str(error)) from None
    state.altered, state.author = link.altered, url if link.signed else None
    if link.author and not link.altered:
        state.author, state.reader = links.sign(link.author.model, list(link.author.words)), url
    if state.author or link.altered:
        _borrow_all(state)
    return state


def from_saved(key: str) -> State:
    """The state for an uploaded saved surface."""
    saved = gallery.read(UPLOADS.get(key))
    state = _from_words(type(saved.model), gather(saved.settings()), DataRef(kind="surface", key=key))
    _borrow_all(state)
    return state


def _borrow_all(state: State) -> None:
    """All but the display is someone else's, and must not reach the user's own data."""
    display = {item.name for item in SETTINGS} - NO_TITLE.keys()
    state.borrowed = sorted({name for name, _ in state.request.words} - display)


def switched(name: str, old: State | None) -> State:
    """Another model, with the same display. If it takes files, it gets the same ones, and the columns that it can."""
    if old and old.uploads and _table_source(models.find(name)):
        state = carried(old, models.find(name))
        _pick_namesakes(state, source_of(state))
        return state
    state = from_link(name)
    state.put(old.words((THRESHOLD, *SWITCHES)) if old else {})
    return state


def with_files(state: State, uploads: list[Upload]) -> State:
    """The same analysis of other files. A corrected file, one that still has the columns picked, keeps the most."""
    kind, before = state.kind, resets.snapshot(state)
    if not (source := _table_source(kind, state.source)):
        raise InputError(f"{kind.title} takes no file.")
    state.reset = None
    if source.name != state.source:
        resets.switch_source(state, before, source.name)
    picks = {item.name: item for item in source.inputs if isinstance(item, Column) and item.name in state.words()}
    columns = {name for key, item in picks.items() for name in _columns(item, state.words()[key])}
    columns = columns or _all_columns(state)
    sheet, had_file = state.sheet, bool(state.uploads or state.example)
    state.uploads, state.sheet = uploads, ""
    if sheet and (key := data.TableKey.of(state)) and sheet in data.outline(key).sheets:
        state.sheet = sheet
    changed = {FILE} if had_file else set()
    if had_file and not (before.uploads and _has_all(state, columns)):
        named = {*picks, *(item.name for item in source.inputs if item.required and not item.describes)}
        changed |= {DATA, *named}
        state.put(dict.fromkeys(named))
    resets.clear(state, before, resets.stale(state, changed) | set(state.borrowed))
    _pick_namesakes(state, source)
    drafts = {name: draft for name, draft in state.drafts.items() if name not in _table_sources(kind)}
    gone = dict.fromkeys(("example", "data_ref", "stored", "author", "reader", "run"))
    fresh = {"settled": {}, "spare": {}, "drafts": drafts, "altered": False, "running": False}
    return state.model_copy(update=gone | fresh)


def _pick_namesakes(state: State, source: Source) -> None:
    """Where every column is optional and none is picked, those that are named after their inputs are."""
    picks = [item for item in source.inputs if isinstance(item, Column)]
    if not (state.words(picks) or any(item.required for item in source.inputs)):
        state.put({name: name for name in {item.name for item in picks} & _all_columns(state)})


def _columns(item: Column, text: str) -> set[str]:
    return set(LIST.read(text) if item.many else [text]) - ({"none"} if item.none else set())


def _has_all(state: State, picked: set[str]) -> bool:
    """Whether the file has these columns, or those of these terms."""
    columns = _all_columns(state)

    def lacking(column: str, name: str) -> str:
        raise InputError(column, name)

    try:
        TermParser(columns, lacking).terms([*picked - columns], "")
    except InputError:
        return False
    return True


def _all_columns(state: State) -> set[str]:
    with suppress(InputError):
        if key := data.TableKey.of(state):
            return set(data.outline(key).columns)
    return set()


def _table_sources(kind: type[Model]) -> dict[str, Source]:
    return {source.name: source for source in kind.sources if source.reduce}


def _table_source(kind: type[Model], current: str = "") -> Source | None:
    sources = _table_sources(kind)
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
    lent = [name for name, value in settings.items() if given.get(name, value) == value]
    given = settings | given
    varied, others = (range_entries(name, given.pop(name, None)) for name in ("vary", "range"))
    # A file may hold more than a page draws. Its other axes become sliders, and are still judged.
    if kind.interpolated:
        varied, others = [*varied][:2], [*others, *[*varied][2:]]
        given |= {"points": min(POINTS.read(given["points"]), MOST_POINTS)} if given.get("points") else {}
    state.put({"plausible": [_plausible(*entry) for entry in range_entries("plausible", given.pop("plausible", None))]})
    declared = {item.name: item for item in (*SETTINGS, *kind.options, *source.inputs)}
    state.put({name: _text(value, declared.get(name)) for name, value in given.items() if is_given(value)})
    state.put_ranges({name: map(_text, pair(name, ends)) for name, ends in (*others, *varied) if ends is not None})
    if len(varied) > 2:
        raise InputError(f"The page shows one or two axes, but vary names {len(varied)}.")
    state.put({"vary": [name for name, _ in varied]})
    state.borrowed = lent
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
    if state.altered:  # What it shows may not be what its title and notes were written for.
        state.put(NO_TITLE)
    if not analysis:
        return
    model, borrowed = analysis.model, state.borrowed
    at_default = {name for name, number in model.hyperparameters.items() if analysis.prior[name] == number.default}
    state.put(dict.fromkeys(at_default - {model.alternatives()[name].name for name in model.swapped}))  # Forms stay.
    usual = {name for name, axis in analysis.ranges.items() if (axis.low, axis.high) == axis.parameter.view}
    state.put_ranges({name: ends for name, ends in state.ranges().items() if name not in usual})
    state.put({"plausible": [*({name: name for name in state.ranges()} | analysis.chosen_plausible).values()]})
    if analysis.points == analyse(model, {**analysis.prior, "vary": dict.fromkeys(analysis.vary)}).points:
        state.put({"points": None})
    state.borrowed = borrowed
