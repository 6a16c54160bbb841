"""A model that is a formula, for which the searches have known answers."""

from dataclasses import dataclass

import numpy as np
import pytest

from bfsurface.analysis.analysis import analyse
from bfsurface.analysis.surface import compute
from bfsurface.models.base import POSITIVE, Cost, Description, Evaluation, Model, Number, Source, whole
from bfsurface.verdict import judge


@dataclass(frozen=True, eq=False)
class Formula(Model):
    """A log Bayes factor given by `inputs["formula"]`. It has no name, so that the product does not list it."""

    def declare(self):
        def number(name, low, high, default, kind="linear"):
            domain = {"linear": {}, "log": {"domain": POSITIVE, "log": True}, "whole": {"domain": whole(0)}}[kind]
            return Number(name, name.capitalize(), default=default, view=(low, high), kind="unknown", **domain)

        return tuple(number(name, *axis) for name, axis in self.inputs["axes"].items())

    def describe(self):
        return Description(self.inputs["h1"], "no effect", self.inputs["data"], "effect ~ Formula")

    def compute(self, values):
        log_bf = self.inputs["formula"](**values) + sum(0 * value for value in values.values())
        self.inputs["calls"].append(np.size(log_bf))
        doubts = {"the chain is too short": self.inputs["mask"](**values)} if self.inputs["mask"] else {}
        return Evaluation(log_bf, np.full(np.shape(log_bf), self.inputs["error"]), doubts)

    @property
    def noisy(self):
        return self.inputs["error"] > 0 and not self.interpolated

    @property
    def interpolated(self):
        return self.inputs["interpolated"]

    @property
    def cost(self) -> Cost:
        return Cost(self.inputs["seconds"])


@pytest.fixture(scope="session")
def analysis_of():
    """From a formula, each axis as (low, high, your value, and maybe "log" or "whole"), and other settings."""

    def make(formula, axes, **settings):
        defaults = {"mask": None, "error": 0.0, "seconds": 5e-7, "interpolated": False}
        defaults |= {"h1": "an effect", "data": "some data"}
        inputs = {name: settings.pop(name, default) for name, default in defaults.items()}
        model = Formula({"formula": formula, "axes": axes, "calls": [], **inputs}, Source("formula", "Formula", ()))
        return analyse(model, settings)

    return make


@pytest.fixture(scope="session")
def verdict_of(analysis_of):
    return lambda formula, axes, **settings: judge(compute(analysis_of(formula, axes, **settings)))
