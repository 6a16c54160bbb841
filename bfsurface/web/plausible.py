"""The boxes for the plausible ranges, and what typing in them does. Dragging the region is assets/region.js."""

from collections.abc import Sequence
from typing import Any

from dash import html

from bfsurface.analysis.axis import split_axis
from bfsurface.text.numbers import format_exact
from bfsurface.web import controls
from bfsurface.web.page import Page
from bfsurface.web.state import State

GROUPS = ("plausible-low", "plausible-high")
HELP = "The verdict judges these. Type the ends, or drag the pink edges on a chart."


def set_range(state: State, name: str, ends: Sequence[str]) -> None:
    """Judges a parameter between these ends. With an empty end it returns to the default rule."""
    texts = [end.strip().replace(":", "∶") for end in ends]
    word = ":".join([name, *texts]) if len(texts) == 2 and all(texts) else name
    state.put({"plausible": [*(state.plausible() | {name: word}).values()]})


def use_default_rule(state: State) -> None:
    """Every range follows the prior again, whatever is drawn."""
    state.put({"plausible": [*state.ranges()]})


def boxes(page: Page) -> list[Any]:
    """Two boxes for each hyperparameter and each input that is plotted or judged, and the way back to the rule."""
    assert page.model
    model, chosen = page.model, {name for name, word in page.state.plausible().items() if word != name}
    names = {*model.hyperparameters, *page.state.vary(), *chosen}

    rows = [controls.range_boxes(GROUPS, number) for name, number in model.parameters.items() if name in names]
    last: Any
    if chosen & model.parameters.keys():
        last = controls.edit_button("Back to the default rule", name="default-rule")
    else:
        last = html.P("These come from the default rule.", className="help")
    return [html.P(HELP, className="help"), *rows, last]


def values(page: Page) -> dict[str, dict[str, str]]:
    """What the boxes show: the ends that were typed, or else those judged."""
    judged = page.analysis.plausible if page.analysis else {}
    ends = {name: [format_exact(axis.low), format_exact(axis.high)] for name, axis in judged.items()}
    ends |= {name: both for name, both in map(split_axis, page.state.plausible().values()) if both and len(both) == 2}
    return {group: {name: both[index] for name, both in ends.items()} for index, group in enumerate(GROUPS)}
