"""The influence of the hyperparameters as a sentence and as charts."""

from functools import cached_property
from typing import Any

import numpy as np

from bfsurface.analysis import Analysis
from bfsurface.charts import Chart, Layer, Line, Points, Rule, Scale, Tone
from bfsurface.sensitivity.sobol import CLIP, SEED, SobolIndices, sobol_indices
from bfsurface.storage.strict_json import strict
from bfsurface.text.grammar import join_words
from bfsurface.verdict.phrases import Phrases, percent

FEW = 256


class Influence(SobolIndices):
    """Which hyperparameters matter: the Sobol indices, with a sentence and charts."""

    @property
    def sentence(self) -> str:
        """One sentence on which hyperparameters the evidence depends on."""
        phrases = Phrases(self.analysis)
        if self.masked == 1:
            return "Influence cannot be measured, because every prior tried is masked."
        caveats = f"; masked priors ({percent(self.masked)}) are left out" if self.masked > 0 else ""
        if self.samples < FEW and len(self.effects) > 1:
            caveats += f"; this is only a rough guide, from {self.samples} samples of a slow model"
        if not self.varies:
            if CLIP - abs(self.mean) < 1e-6:
                favoured = phrases.hypothesis("h1" if self.mean > 0 else "h0")
                reason = f"every prior sampled favours {favoured} with {phrases.bound(np.sign(self.mean) * CLIP)}"
            else:
                reason = "over their ranges the Bayes factor varies by no more than its numerical error"
            return f"No hyperparameter stands out: {reason}{caveats}."
        if len(self.effects) == 1:
            return f"With one hyperparameter, all the variation is due to {phrases.sign(self.ranking[0])}{caveats}."
        leading = self.deciding or self.ranking[:1]
        totals = [f"{self.effects[name].total.value:.2f}" for name in leading]
        mainly = "mainly " if len(leading) < len(self.effects) else ""
        text = f"The evidence depends {mainly}on {join_words(map(phrases.sign, leading))} "
        text += f"(total Sobol {'index' if len(leading) == 1 else 'indices'} {join_words(totals)})"
        if rest := self.ranking[len(leading) :]:
            others = join_words(map(phrases.sign, rest)) if len(rest) < 4 else f"the other {len(rest)}"
            most = np.ceil(100 * max(self.effects[name].total.high for name in rest)) / 100
            bound = f"{'each ' if len(rest) > 1 else ''}at most {max(most, 0.01):.2f}"
            text += f", and {'little' if most <= 0.1 else 'less'} on {others} ({bound})"
        return f"{text}{caveats}."

    @cached_property
    def charts(self) -> tuple[Chart, ...]:
        """The indices, and then each main effect."""
        return _indices(self), *(_main_effect(self, name) for name in self.ranking)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, with None for what is masked."""
        names = "sentence", "deciding", "top_two", "effects", "mean", "spread", "varies", "masked", "samples"
        return strict({name: getattr(self, name) for name in names} | {"clip": CLIP, "seed": SEED})

    def __str__(self) -> str:
        return self.sentence

    def __repr__(self) -> str:
        return f"<Influence: {self.sentence}>"


def influence(analysis: Analysis) -> Influence:
    """The influence of every hyperparameter over its range."""
    return Influence(**vars(sobol_indices(analysis)))


def _clipping(sobol: SobolIndices) -> str:
    display = sobol.analysis.display
    low, high = (display.boundary_text(display.sign * end) for end in (-CLIP, CLIP))
    logged = "the log of " if display.log_base == "none" else ""
    return f"{logged}{display.label}, clipped to between {low} and {high}"


def _indices(sobol: SobolIndices) -> Chart:
    names = sobol.ranking[::-1]
    kinds: tuple[tuple[str, str, Tone, float], ...] = (
        ("total", "With interactions (total)", "first", 0.15),
        ("first", "Alone (first order)", "second", -0.15),
    )
    layers: list[Layer] = []
    for kind, label, tone, offset in kinds:
        indices = [getattr(sobol.effects[name], kind) for name in names]
        rows = np.arange(len(names)) + offset
        texts = tuple(f"{index.value:.2f} ({index.low:.2f} to {index.high:.2f})" for index in indices)
        layers.append(Line(np.ravel([(i.low, i.high, np.nan) for i in indices]), np.repeat(rows, 3), tone="data"))
        layers.append(Points([index.value for index in indices], rows, label, tone, texts=texts))
    titles = tuple(sobol.analysis.ranges[name].parameter.title for name in names)
    caption = f"Sobol indices of {_clipping(sobol)}, with 95% intervals. Each hyperparameter is uniform along its axis."
    caption += f" Masked priors ({percent(sobol.masked)}) are left out." if sobol.masked > 0 else ""
    caption += " A main effect, below, is the mean of the same over the other hyperparameters."
    x = Scale("Share of the variance", limits=(-0.02, 1.02))
    y = Scale(limits=(-0.6, len(names) - 0.4), categories=titles)
    return Chart("", x, y, tuple(layers), caption)


def _main_effect(sobol: SobolIndices, name: str) -> Chart:
    axis, effect, chosen = sobol.analysis.ranges[name], sobol.effects[name], sobol.analysis.prior[name]
    layers: list[Layer] = [Line(effect.values, effect.mean_log_bf)]
    if axis.low <= chosen <= axis.high:
        layers.append(Rule(x=chosen, label="your prior", tone="prior"))
    x = Scale(axis.parameter.title, log=axis.parameter.log, limits=(axis.low, axis.high), narrow=True)
    y = Scale("Mean", limits=(-1.05 * CLIP, 1.05 * CLIP), evidence=True)
    return Chart(f"Main effect of {axis.parameter.sign}", x, y, tuple(layers))
