"""The judgement of a saved surface, from its grid and from the verdict that was saved with it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from bfsurface.analysis import Axis
from bfsurface.models.base.verdict_hooks import Recorded
from bfsurface.sensitivity.baseline import Baseline
from bfsurface.sensitivity.box import Box
from bfsurface.sensitivity.judgement import Judgement
from bfsurface.sensitivity.margins import End


class RecordedJudgement(Judgement):
    """A saved grid lacks the other hyperparameters, and all that lies past its ends.

    What was stored stands while the prior and ranges are the saved ones. Once they move, the grid alone can show that
    the conclusion fails, but not that it holds for hyperparameters that it lacks.
    """

    @property
    def _recorded(self) -> Recorded:
        assert self.analysis.model.recorded
        return self.analysis.model.recorded

    @property
    def _stored(self) -> Mapping[str, Any]:
        return self._recorded.verdict or {}

    @cached_property
    def _absent(self) -> dict[str, Axis]:
        return {number.name: Axis(number, *number.view) for number in self._recorded.absent if number.view}

    @cached_property
    def _same_prior(self) -> bool:
        numbers = self.analysis.model.hyperparameters.items()
        return bool(self._stored) and all(self.analysis.prior[name] == number.default for name, number in numbers)

    @cached_property
    def _unchanged(self) -> bool:
        saved, axes = self._recorded.plausible, self.analysis.plausible.items()
        return self._same_prior and all(saved[name] == (axis.low, axis.high) for name, axis in axes)

    def _box(self, fields: Mapping[str, Any] | None, own: tuple[float, float]) -> Box | None:
        if not fields or self._stored["threshold"] == self.analysis.threshold:
            return Box.read(fields) if fields else None
        return Box.read(fields).judged(self.criterion, float(self.criterion.sure_side(*own)))

    @property
    def prior(self) -> Mapping[str, float]:
        return {**self.analysis.prior, **{name: axis.parameter.default for name, axis in self._absent.items()}}

    @cached_property
    def ranges(self) -> dict[str, Axis]:
        own = {name: axis for name, axis in super().ranges.items() if axis.parameter.kind != "input" or not axis.fixed}
        return own | self._absent

    @property
    def complete(self) -> bool:
        return self._unchanged or all(axis.fixed for axis in self._absent.values())

    @cached_property
    def plotted(self) -> Box | None:
        every_axis = len(self.analysis.vary) == len(self.analysis.prior)
        return self._box(self._stored["plotted"], self.own) if self._unchanged and every_axis else super().plotted

    @cached_property
    def box(self) -> Box | None:
        if self._unchanged:
            return self._box(self._stored["box"], self.own)
        box = super().box
        return replace(box, holds=None) if box and box.holds and not self.complete else box

    @cached_property
    def _margins(self) -> dict[str, tuple[End, End]]:
        stands = self._same_prior and self._stored["threshold"] == self.analysis.threshold
        stored = self._stored["margins"] if stands else {}
        return {name: (End(**low), End(**high)) for name, (low, high) in stored.items()}

    @cached_property
    def margin(self) -> Callable[[str], tuple[End, End]]:
        return self._margins.__getitem__ if self._margins else super().margin

    @property
    def movable(self) -> tuple[str, ...]:
        return tuple(self._margins) or super().movable

    @cached_property
    def ceiling(self) -> float | None:
        """It stands unless a shared hyperparameter, or an input such as the sample size, has moved."""
        numbers = self.analysis.model.hyperparameters.items()
        moved = [number for name, number in numbers if self.analysis.prior[name] != number.default]
        stands = not any(number.name in self.shared or number.kind == "input" for number in moved)
        return self._stored.get("ceiling") if stands else None

    @property
    def shared(self) -> tuple[str, ...]:
        return tuple(self._stored.get("shared", ()))

    @cached_property
    def at_defaults(self) -> bool:
        return self._unchanged and self._stored["at_defaults"] if self._stored else super().at_defaults

    @cached_property
    def baseline(self) -> Baseline:
        if not (usual := self._stored.get("baseline")):
            return super().baseline
        log_bf, error = (math.nan if usual[name] is None else usual[name] for name in ("log_bf", "error"))
        box, same = self._box(usual["box"], (log_bf, error)), usual["same_prior"] and self._same_prior
        return Baseline(self.criterion, log_bf, error, box, same, tuple(usual["kept"]))

    @cached_property
    def narrowed(self) -> tuple[str, ...]:
        stored = self._stored.get("narrowed", [name for name, axis in self._absent.items() if axis.fixed])
        return tuple(stored) if self._unchanged else (*super().narrowed, *(n for n in stored if n in self._absent))
