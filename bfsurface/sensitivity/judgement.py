"""Does the conclusion hold over the plausible ranges? Each search is run when it is first asked for."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import cache, cached_property, partial
from typing import Any

from bfsurface.analysis import Analysis, Axis
from bfsurface.sensitivity.baseline import (
    Baseline,
    narrowed,
    same_prior,
    search_baseline,
    with_defaults,
    without_default,
)
from bfsurface.sensitivity.box import Box, Known, search_box
from bfsurface.sensitivity.criterion import Criterion
from bfsurface.sensitivity.margins import End, margin
from bfsurface.sensitivity.space import masked_values


@dataclass(frozen=True, eq=False)
class Judgement:
    """The searches that depend on the plausible ranges or on none. `known` results only sharpen them."""

    analysis: Analysis
    known: tuple[Known, ...] = ()

    @cached_property
    def criterion(self) -> Criterion:
        """The rule that turns a Bayes factor into a conclusion."""
        return Criterion.of(self.analysis)

    @cached_property
    def own(self) -> tuple[float, float]:
        """The log Bayes factor and its error at your prior."""
        log_bf, error = masked_values(self.analysis.own)
        return float(log_bf), float(error)

    @cached_property
    def side(self) -> float:
        """The side that your prior is surely on, or NaN."""
        return float(self.criterion.sure_side(*self.own))

    @property
    def prior(self) -> Mapping[str, float]:
        """Your value of each parameter in `ranges`."""
        return self.analysis.prior

    @cached_property
    def _moving(self) -> set[str]:
        prior = self.analysis.prior
        return {name for name, axis in self.analysis.plausible.items() if not axis.low == axis.high == prior[name]}

    @cached_property
    def ranges(self) -> dict[str, Axis]:
        """What is judged: every hyperparameter, and any other input that was given a range."""
        judged = {*self.analysis.model.hyperparameters, *self._moving}
        return {name: axis for name, axis in self.analysis.plausible.items() if name in judged}

    @property
    def complete(self) -> bool:
        """Whether every one of the `ranges` could be searched."""
        return True

    @cached_property
    def plotted(self) -> Box | None:
        """The extremes over the plausible ranges of the plotted axes."""
        return search_box(self.analysis, self.analysis.vary, self.side, self.known)

    @cached_property
    def box(self) -> Box | None:
        """The extremes over every plausible range at once."""
        if self._moving <= set(self.analysis.vary):
            return self.plotted
        ends = (self.plotted.smallest, self.plotted.largest) if self.plotted else ()
        known = (*self.known, *(Known(end.at, end.log_bf, end.error) for end in ends))
        names = [name for name in self.analysis.plausible if name in self.ranges]
        return search_box(self.analysis, names, self.side, known)

    @cached_property
    def margin(self) -> Callable[[str], tuple[End, End]]:
        """How far one of the `movable` can move alone before the conclusion changes."""
        return cache(partial(margin, self.analysis, side=self.side))

    @property
    def movable(self) -> tuple[str, ...]:
        """The hyperparameters that have a margin."""
        return tuple(self.analysis.model.hyperparameters)

    @cached_property
    def ceiling(self) -> float | None:
        """The largest log Bayes factor that any prior on the effect could give, with your prior on what is `shared`."""
        found = self.analysis.model.ceiling(self.analysis.prior)
        return float(found) if found is not None and math.isfinite(found) else None

    @property
    def shared(self) -> tuple[str, ...]:
        """The hyperparameters that both hypotheses share."""
        return self.analysis.model.shared

    @cached_property
    def at_defaults(self) -> bool:
        """Whether your prior and its plausible ranges are the default ones."""
        return not self.analysis.chosen_plausible and same_prior(self.analysis, with_defaults(self.analysis))

    @cached_property
    def baseline(self) -> Baseline:
        """The result at the default prior, under the default rule."""
        if self.at_defaults:
            return Baseline(self.criterion, *self.own, self.box, True, without_default(self.analysis))
        return search_baseline(self.analysis)

    @cached_property
    def narrowed(self) -> tuple[str, ...]:
        """The hyperparameters whose range is narrower than the default rule's."""
        return narrowed(self.analysis)

    def fields(self) -> dict[str, Any]:
        """All of it as the `verdict` of a saved surface."""
        usual = {name: value for name, value in asdict(self.baseline).items() if name != "criterion"}
        boxes = {name: box and asdict(box) for name, box in (("box", self.box), ("plotted", self.plotted))}
        margins = {name: list(map(asdict, self.margin(name))) for name in self.movable}
        plain = {name: getattr(self, name) for name in ("ceiling", "shared", "at_defaults", "narrowed")}
        return {"threshold": self.analysis.threshold, **boxes, "margins": margins, "baseline": usual, **plain}
