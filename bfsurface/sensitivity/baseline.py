"""What the defaults would have given, so that a verdict cannot be made by choosing the prior or its ranges."""

import math
from dataclasses import dataclass, replace

from bfsurface.analysis import Analysis
from bfsurface.analysis.analysis import analyse
from bfsurface.sensitivity.box import Box, search_box
from bfsurface.sensitivity.criterion import Conclusion, Criterion, Status, status_of
from bfsurface.sensitivity.space import masked_values

ROUNDED = 0.01  # A range that falls short of the default by this share of its length was only typed in round numbers.


@dataclass(frozen=True)
class Baseline:
    """The result at the default prior, judged by the default rule.

    `same_prior` says that this is your prior. `kept` are the hyperparameters that have no default, and so stay yours.
    """

    criterion: Criterion
    log_bf: float
    error: float
    box: Box | None
    same_prior: bool
    kept: tuple[str, ...]

    @property
    def conclusion(self) -> Conclusion | None:
        """What the default prior concludes."""
        return self.criterion.conclusion(self.log_bf)

    @property
    def status(self) -> Status:
        """The status that the defaults earn."""
        side = float(self.criterion.sure_side(self.log_bf, self.error))
        return status_of(side, self.box.holds if self.box else None)


def with_defaults(analysis: Analysis) -> Analysis:
    """The same data and hypotheses, with the default prior and plausible ranges."""
    model = analysis.model
    usual = {item.name: item.default for item in model.options if item.name in model.prior_options}
    if any(model.inputs[name] != value for name, value in usual.items()):
        model = replace(model, inputs={**model.inputs, **usual})
    kept = {name: analysis.prior[name] for name in without_default(analysis)}
    return analyse(model, kept | {"threshold": analysis.threshold})


def same_prior(one: Analysis, other: Analysis) -> bool:
    """Whether two analyses of the same data have the same prior."""
    if any(one.model.inputs.get(name) != other.model.inputs.get(name) for name in one.model.prior_options):
        return False
    return all(math.isclose(value, other.prior[name]) for name, value in one.prior.items())


def without_default(analysis: Analysis) -> tuple[str, ...]:
    """The hyperparameters that have no default."""
    return tuple(name for name, number in analysis.model.hyperparameters.items() if number.default is None)


def search_baseline(analysis: Analysis) -> Baseline:
    """Judge the default prior by the default rule."""
    usual, criterion = with_defaults(analysis), Criterion.of(analysis)
    log_bf, error = map(float, masked_values(usual.own))
    box = search_box(usual, usual.plausible, float(criterion.sure_side(log_bf, error)))
    return Baseline(criterion, log_bf, error, box, same_prior(analysis, usual), without_default(usual))


def narrowed(analysis: Analysis) -> tuple[str, ...]:
    """The hyperparameters whose plausible range leaves out some of what the default rule would judge."""

    def falls_short(name: str) -> bool:
        judged, usual = analysis.plausible[name], analysis.default_plausible[name]
        if usual.fixed:
            return False
        return bool(usual.position(judged.low) > ROUNDED or usual.position(judged.high) < 1 - ROUNDED)

    return tuple(filter(falls_short, analysis.model.hyperparameters))
