"""From a link to the state of a tab, and how that state stands to the author's."""

import secrets
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from bfsurface import models
from bfsurface.analysis import Analysis, gallery, links
from bfsurface.analysis.analysis import analyse
from bfsurface.analysis.axis import pair, range_entries
from bfsurface.analysis.opening import follow
from bfsurface.analysis.request import gather
from bfsurface.analysis.settings import SETTINGS
from bfsurface.errors import InputError
from bfsurface.models.base import Choice, Column, Input, Model, Source, Text
from bfsurface.models.base.declarations import is_given
from bfsurface.storage.stores import UPLOADS
from bfsurface.text.numbers import format_exact
from bfsurface.web import data
from bfsurface.web.jobs import JobQueue
from bfsurface.web.page import Page, resolve, untitled
from bfsurface.web.state import DataRef, State, Upload, Value, group_of

HOME = "regression"


def from_link(url: str) -> State:
    link = follow(url)
    try:
        state = _from_words(models.find(link.request.model or HOME), gather(link.request.words))
    except InputError as error:
        raise InputError(f"{links.ALTERED} {error}" if link.altered else str(error)) from None
    state.altered, state.author = link.altered, url if link.signed else None
    return state


def from_saved(key: str) -> State:
    saved = gallery.read(UPLOADS.get(key))
    held = DataRef(kind="surface", key=key, source=saved.model.source.name)
    return _from_words(type(saved.model), gather(saved.settings()), held)


def switched(name: str, uploads: list[Upload]) -> State:
    """Another model, for the same files if it takes any."""
    source = _table_source(models.find(name))
    return State(model=name, source=source.name, uploads=uploads) if source and uploads else from_link(name)


def with_files(state: State, uploads: list[Upload]) -> State:
    """The same model and display for other files. A corrected file keeps all that was set for the first."""
    kind = models.find(state.model)
    if not (source := _table_source(kind, state.source)):
        raise InputError(f"{kind.title} takes no file.")
    fresh = State(model=state.model, source=source.name, uploads=uploads)
    theirs = state.author or state.altered or state.example or state.held  # Then so are the test and the title.
    settings = {k: v for k, v in state.group("settings").items() if not (theirs and k in ("title", "note"))}
    fresh.values = {"settings": settings, "options": {} if theirs else state.group("options")}
    if state.uploads and (key := data.TableKey.of(fresh)):
        if (sheet := state.group("table").get("sheet")) in data.outline(key).sheets:
            fresh.values["table"], key = state.group("table"), replace(key, sheet=str(sheet))
        given, columns = state.group(group_of(source.name)), data.outline(key).columns
        picks = (given[item.name] for item in source.inputs if isinstance(item, Column) and item.name in given)
        if all(name in columns for pick in picks for name in ([pick] if isinstance(pick, str) else pick)):
            fresh.values[group_of(source.name)] = given
        else:
            fresh.values["options"] = {}  # They may name its columns, or depend on the order of its groups.
    return fresh


def _table_source(kind: type[Model], current: str = "") -> Source | None:
    sources = {source.name: source for source in kind.sources if source.reduce}
    return sources.get(current) or next(iter(sources.values()), None)


def _from_words(kind: type[Model], given: dict[str, Any], held: DataRef | None = None) -> State:
    if key := given.pop("stored", None):
        held = DataRef(kind="stored", key=key, source="")
    data_names = models.input_names(kind) - {option.name for option in kind.options}
    if not held and not given.keys() & {"example", *data_names}:
        given = models.starting_inputs(kind) | given
    example = models.example(kind, given.pop("example")) if "example" in given else None
    own = set(given)
    given = {**(example.settings if example else {}), **given}
    names = given.keys() & data_names | (data.held_inputs(held, kind.name).keys() if held else set())
    source = models.choose_source(kind, names, with_table=bool(example and example.file))
    if example and source.hidden:
        held = DataRef(kind="example", key=example.name, source="")
        given = {name: value for name, value in given.items() if name in own or name not in data_names}
    state = State(model=kind.name, source=source.name, values=_ranges(given), example=example.name if example else None)
    state.held = held and held.model_copy(update={"source": source.name})
    state.stored, state.run = key, secrets.token_hex(16) if source.slow else None
    homes: dict[str, tuple[str, Input | None]] = {item.name: ("settings", item) for item in SETTINGS}
    homes |= {item.name: ("options", item) for item in kind.options}
    for item in source.inputs:
        carried = item.hidden and item.optional and not source.hidden
        homes[item.name] = ("carried" if carried else group_of(source.name), item)
    for name, value in given.items():
        group, declared = homes.get(name, ("prior", None))
        if is_given(value):
            state.values.setdefault(group, {})[name] = _typed(declared, value)
    return state


def _ranges(given: dict[str, Any]) -> dict[str, dict[str, Value]]:
    """Takes `vary` and `range` out of the given values, as the groups that hold them."""
    varied, others = (range_entries(name, given.pop(name, None)) for name in ("vary", "range"))
    values: dict[str, dict[str, Value]] = {"low": {}, "high": {}}
    for name, ends in (*others, *varied):
        if ends is not None:
            low, high = pair(name, ends)
            values["low"][name], values["high"][name] = _typed(None, low), _typed(None, high)
    if len(varied) > 2:
        raise InputError(f"The page shows one or two axes, but vary names {len(varied)}.")
    if varied:
        values["axes"] = {"x": varied[0][0], "y": varied[1][0] if len(varied) > 1 else ""}
    return values


def _typed(declared: Input | None, value: Any) -> Value:
    """A value as its control holds it."""
    if isinstance(declared, Text) and declared.many:
        return list(declared.read(value))
    if isinstance(value, str):
        return value.strip().lower() if isinstance(declared, Choice) else value
    return declared.write(declared.read(value)) if declared else format_exact(value)


def loosen(page: Page) -> None:
    """Forget the values that a link spelled out but that are the defaults, so that they follow the data again."""
    state = page.state
    if state.author or state.altered:  # The title and note are the author's, and shown only over the author's view.
        state.values["settings"] = {k: v for k, v in state.group("settings").items() if k not in ("title", "note")}
    if not page.analysis:
        return
    for name, number in page.analysis.model.parameters.items():
        axis = page.analysis.ranges[name]
        if page.analysis.prior[name] == number.default:
            state.values.get("prior", {}).pop(name, None)
        if (axis.low, axis.high) == number.view:
            for end in ("low", "high"):
                state.values.get(end, {}).pop(name, None)
    usual = analyse(page.analysis.model, {**page.analysis.prior, "vary": dict.fromkeys(page.analysis.vary)})
    if page.analysis.points == usual.points:
        state.values.get("settings", {}).pop("points", None)


@dataclass(frozen=True)
class AuthorComparison:
    """How a page stands to the link that opened it.

    `marker` is the author's prior, where it lies on this surface. `theirs` is the author's log Bayes factor, where it
    is for the same data under another prior or test.
    """

    analysis: Analysis
    author: Analysis | None = None
    unchanged: bool = False
    marker: dict[str, float] | None = None
    theirs: float | None = None


def standing(page: Page, pool: JobQueue) -> AuthorComparison:
    analysis, author = page.analysis, None
    assert analysis
    if page.state.author:
        with suppress(InputError):
            author = resolve(from_link(page.state.author).model_copy(update={"run": page.state.run}), pool).analysis
    if not author:
        return AuthorComparison(analysis)
    if untitled(author).request == untitled(replace(analysis, view=author.view)).request:
        titled = replace(analysis, title=analysis.title or author.title, note=analysis.note or author.note)
        return AuthorComparison(titled, author, unchanged=True)
    same_data = links.data_words(author.model) == links.data_words(analysis.model)
    same_test, same_prior = author.model.words() == analysis.model.words(), author.prior == analysis.prior
    marker = dict(author.prior) if same_test and not same_prior else None
    theirs = float(author.own.masked) if same_data and not (same_test and same_prior) else None
    return AuthorComparison(analysis, author, marker=marker, theirs=theirs)
