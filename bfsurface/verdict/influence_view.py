"""The influence of the hyperparameters as a sentence and as charts."""

from typing import TYPE_CHECKING

import numpy as np

from bfsurface.charts import Chart, Layer, Line, Points, Rule, Scale, Tone
from bfsurface.text.grammar import join_words
from bfsurface.verdict.phrases import Phrases, percent

if TYPE_CHECKING:
    from bfsurface.sensitivity.sobol import Influence

CLIP = 5.0  # A swing in log BF from −500 to −50 decides nothing.
FEW = 256


def influence_sentence(influence: "Influence") -> str:
    say = Phrases(influence.analysis)
    if influence.masked == 1:
        return "Influence cannot be measured, because every prior tried is masked."
    caveats = f"; masked priors ({percent(influence.masked)}) are left out" * (influence.masked > 0)
    if influence.samples < FEW and len(influence.effects) > 1:
        caveats += f"; this is only a rough guide, from {influence.samples} samples of a slow model"
    if not influence.varies:
        if CLIP - abs(influence.mean) < 1e-6:
            favoured = say.hypothesis("h1" if influence.mean > 0 else "h0")
            reason = f"every prior sampled favours {favoured} with {say.bound(np.sign(influence.mean) * CLIP)}"
        else:
            reason = "over their ranges the Bayes factor varies by no more than its numerical error"
        return f"No hyperparameter stands out: {reason}{caveats}."
    if len(influence.effects) == 1:
        return f"With one hyperparameter, all the variation is due to {say.sign(influence.ranking[0])}{caveats}."
    leading = influence.deciding or influence.ranking[:1]
    totals = [f"{influence.effects[name].total.value:.2f}" for name in leading]
    mainly = "mainly " * (len(leading) < len(influence.effects))
    text = f"The evidence depends {mainly}on {join_words(map(say.sign, leading))} "
    text += f"(total Sobol {'index' if len(leading) == 1 else 'indices'} {join_words(totals)})"
    if rest := influence.ranking[len(leading) :]:
        others = join_words(map(say.sign, rest)) if len(rest) < 4 else f"the other {len(rest)}"
        most = np.ceil(100 * max(influence.effects[name].total.high for name in rest)) / 100
        bound = f"{'each ' * (len(rest) > 1)}at most {max(most, 0.01):.2f}"
        text += f", and {'little' if most <= 0.1 else 'less'} on {others} ({bound})"
    return f"{text}{caveats}."


def influence_charts(influence: "Influence") -> tuple[Chart, ...]:
    return _indices(influence), *(_main_effect(influence, name) for name in influence.ranking)


def _clipping(influence: "Influence") -> str:
    display = influence.analysis.display
    low, high = (display.boundary_text(display.sign * end) for end in (-CLIP, CLIP))
    logged = "the log of " * (display.log_base == "none")
    return f"{logged}{display.label}, clipped to between {low} and {high}"


def _indices(influence: "Influence") -> Chart:
    names = influence.ranking[::-1]
    kinds: tuple[tuple[str, str, Tone, float], ...] = (
        ("total", "With interactions (total)", "first", 0.15),
        ("first", "Alone (first order)", "second", -0.15),
    )
    layers: list[Layer] = []
    for kind, label, tone, offset in kinds:
        indices = [getattr(influence.effects[name], kind) for name in names]
        rows = np.arange(len(names)) + offset
        texts = tuple(f"{index.value:.2f} ({index.low:.2f} to {index.high:.2f})" for index in indices)
        layers.append(Line(np.ravel([(i.low, i.high, np.nan) for i in indices]), np.repeat(rows, 3), tone="data"))
        layers.append(Points([index.value for index in indices], rows, label, tone, texts=texts))
    titles = tuple(influence.analysis.ranges[name].parameter.title for name in names)
    caption = (
        f"Sobol indices of {_clipping(influence)}, with 95% intervals. Each hyperparameter is uniform along its axis."
    )
    caption += f" Masked priors ({percent(influence.masked)}) are left out." * (influence.masked > 0)
    caption += " A main effect, below, is the mean of the same over the other hyperparameters."
    x, y = (
        Scale("Share of the variance", limits=(-0.02, 1.02)),
        Scale(limits=(-0.6, len(names) - 0.4), categories=titles),
    )
    return Chart("", x, y, tuple(layers), caption)


def _main_effect(influence: "Influence", name: str) -> Chart:
    axis, effect, own = influence.analysis.ranges[name], influence.effects[name], influence.analysis.prior[name]
    layers: list[Layer] = [Line(effect.values, effect.mean_log_bf)]
    if axis.low <= own <= axis.high:
        layers.append(Rule(x=own, label="your prior", tone="prior"))
    x = Scale(axis.parameter.title, log=axis.parameter.log, limits=(axis.low, axis.high), narrow=True)
    y = Scale("Mean", limits=(-1.05 * CLIP, 1.05 * CLIP), evidence=True)
    return Chart(f"Main effect of {axis.parameter.sign}", x, y, tuple(layers))
