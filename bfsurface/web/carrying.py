"""What a change of model takes along: the file, how it is read, and each picked column by its role."""

from collections.abc import Sequence
from contextlib import suppress

from bfsurface.analysis.request import Request
from bfsurface.analysis.settings import SWITCHES, THRESHOLD
from bfsurface.errors import InputError, quoted
from bfsurface.models.base import Choice, Column, Model, Source
from bfsurface.text.grammar import join_words
from bfsurface.web import data, resets
from bfsurface.web.answers import LIST
from bfsurface.web.page import source_of
from bfsurface.web.state import READING, Reset, State

Roles = dict[str, list[str]]
SAME_MEANING = ("formula", "test", "baseline", "success")
MOST_NAMED = 5


def carried(old: State, kind: type[Model], groups: Sequence[str] = (), tested: str = "") -> State:
    """The state of another model on the same uploads, with any new `groups` and the one term to be `tested`.

    Columns that have no place there wait for a model that has one. Whatever changes its part is announced.
    """
    sources, words = [source for source in kind.sources if source.reduce], old.words(source_of(old).inputs)
    source = next((own for own in sources if "formula" in words and "formula" in _names(own)), sources[0])
    state = State(request=Request(kind.name), source=source.name, uploads=old.uploads, sheet=old.sheet)
    state.put(reading := old.words(READING))
    state.put(old.words((THRESHOLD, *SWITCHES)))
    state.answers = [answer for answer in old.answers if answer.words.keys() <= reading.keys()]
    state.settled = old.settled
    roles = _roles(old, spell_out="formula" not in _names(source)) | ({"groups": [*groups]} if groups else {})
    if "formula" in _names(source) and "|" in words["formula"]:
        roles.pop("groups", None)  # The formula names them.
    words |= {"test": LIST.write([tested])} if tested else {}
    sentences = _arrange(roles, kind, source, LIST.read(words.get("test", "")))
    state.put({name: words.get(name) for name in SAME_MEANING if name in _names(source)})
    sentences += _place(state, roles, kind, source) + _carry_test(old, state, kind)
    state.reset = Reset(before=resets.snapshot(old), sentences=sentences) if sentences else None
    return state


def _names(source: Source) -> set[str]:
    return {item.name for item in source.inputs}


def _places(kind: type[Model], source: Source) -> dict[str, Column]:
    """The source's input for each role."""
    columns = (item for item in reversed(source.inputs) if isinstance(item, Column) and item.name in kind.roles)
    return {kind.roles[item.name]: item for item in columns}


def _listed(names: Sequence[str]) -> str:
    more = [f"{len(names) - MOST_NAMED:,} more"] if len(names) > MOST_NAMED else []
    return join_words([*map(quoted, names[:MOST_NAMED]), *more])


def _roles(state: State, spell_out: bool) -> Roles:
    """The picked columns and those that wait. With `spell_out`, a formula's too."""
    words, roles = state.words(), dict(state.spare)
    for role, item in _places(state.kind, source_of(state)).items():
        if (text := words.get(item.name)) and not (item.none and text == "none"):
            roles[role] = [*LIST.read(text)] if item.many else [text]
    if spell_out and "formula" in state.words(source_of(state).inputs):
        with suppress(InputError):
            key = data.TableKey.of(state)
            assert key
            parser = data.parser(key)
            formula = parser.formula(words["formula"])
            roles |= {"outcome": [str(formula.outcome)], "predictors": [*map(parser.write, formula.terms)]}
            roles |= {"groups": [name for part in formula.random for name in part.groups]} if formula.random else {}
    return roles


def _arrange(roles: Roles, kind: type[Model], source: Source, tested: Sequence[str]) -> list[str]:
    """Parts the predictors from the covariates as this model needs them, and says what has moved."""
    places, predictors, covariates = _places(kind, source), roles.get("predictors", []), roles.get("covariates", [])
    if "predictors" not in places or not predictors:
        return []
    if kind.suits and kind.suits.selects and len(predictors) == 1 and covariates:
        roles |= {"predictors": predictors + covariates, "covariates": []}
        return [f"Now among the candidates: {_listed(covariates)}."]
    if places["predictors"].many or len(predictors) == 1:
        return []
    first = next((name for name in predictors if name in tested), predictors[0])
    others = [name for name in predictors if name != first]
    roles |= {"predictors": [first], "covariates": others + covariates}
    return [f"Only {quoted(first)} is tested here, adjusted for {_listed(others)}."] if "covariates" in places else []


def _place(state: State, roles: Roles, kind: type[Model], source: Source) -> list[str]:
    """Picks the columns that fit. A model on the term layer takes any, since it leads on if they do not suit it."""
    places, table = _places(kind, source), None
    with suppress(InputError):
        table = data.outline(key) if (key := data.TableKey.of(state)) else None
    for role, names in roles.items():
        fitting = []
        if item := places.get(role):
            offered = (table.numeric if item.holds == "numbers" else table.columns) if table else ()
            fitting = [name for name in names if kind.suits or name in offered][: None if item.many else 1]
            state.put({item.name: LIST.write(fitting) if item.many else fitting})
        if names and not fitting:
            state.spare[role] = names
    placed = {name for item in places.values() for name in LIST.read(state.words().get(item.name, ""))}
    placed |= set(state.words(places.values()).values())
    left = [name for names in roles.values() for name in names if name not in placed]
    return [f"Not used by this model: {_listed(left)}."] if left else []


def _carry_test(old: State, state: State, kind: type[Model]) -> list[str]:
    """Among regressions the side keeps its meaning. The prior and the other options are each model's own."""
    if not (old.kind.suits and kind.suits):
        return []
    side = old.words().get("side")
    if any(item.name == "side" and isinstance(item, Choice) and side in item.options for item in kind.options):
        state.put({"side": side})
    own = {*resets.prior_names(old), *(item.name for item in old.kind.options)}
    chosen = {name for name, _ in old.request.words} & own
    lost = chosen - state.words().keys() - {"vary", *old.borrowed}
    return ["The prior and the test start from this model's defaults."] if lost else []
