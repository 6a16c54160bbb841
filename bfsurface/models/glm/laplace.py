"""The peak of the nuisance parameters' posterior at each value of the effect, and the normal curve that fits there."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.errors import InputError
from bfsurface.models.glm.problem import GlmProblem

MOST_STEPS, MOST_HALVINGS, MOST_DETOURS = 30, 30, 40
CONVERGED = 1e-10  # The squared distance from the peak, in standard deviations, for each row.
LEAP = 0.3  # A change of log_sd between neighbouring modes that may be a jump to another peak.
LEAST_BEND, NUDGE = 0.25, 2e-3  # Of the log posterior along log_sd, and the step of its finite differences.


@dataclass(frozen=True, eq=False)
class Mode:
    """Given `log_sd`, the coefficients have covariance `root`.T @ `root`, and move by `drift` for each unit of it.

    `log_sd` has the standard deviation `spread`. `tangent` is how the coefficients move with the effect.
    """

    effect: float
    coefficients: Floats
    log_sd: float
    root: Floats
    drift: Floats
    spread: float
    tangent: Floats
    height: float

    @property
    def log_integral(self) -> float:
        """Laplace's approximation, less a constant."""
        return float(self.height + np.log(self.root.diagonal()).sum() + np.log(self.spread))


class Path:
    """Finds modes one after another, each starting from the nearest that is known."""

    def __init__(self, problem: GlmProblem) -> None:
        self.problem = problem
        self.modes: dict[float, Mode] = {}
        self._compared: set[tuple[Mode, Mode]] = set()
        if not (null := _climb(problem, 0.0, np.zeros(len(problem.design)), 0.0, 10 * MOST_STEPS)):
            raise _no_fit()
        self.modes[0.0] = null

    def mode(self, effect: float, detours: int = MOST_DETOURS) -> Mode:
        """The mode at this effect, reached by way of a nearer one if the leap is too long."""
        while effect not in self.modes:
            near, *others = (self.modes[known] for known in sorted(self.modes, key=lambda known: abs(known - effect)))
            goal, found = effect, None
            while not found:
                if not (found := _leap(self.problem, near, goal, *others[:1])):
                    goal, detours = (goal + near.effect) / 2, detours - 1
                    if detours < 0:
                        raise _no_fit()
            self.modes[goal] = found
        return self.modes[effect]

    def log_integrals(self, effects: Floats) -> Floats:
        """Laplace's approximation to the effect's log likelihood."""
        for effect in effects.tolist():
            self.mode(effect)
        while self._improve():
            pass
        return np.array([self.modes[effect].log_integral for effect in effects.tolist()])

    def _improve(self) -> bool:
        """An outlying row can give the dispersion two peaks. Where neighbours leap, each tries the other's."""
        for pair in pairwise(self.modes[effect] for effect in sorted(self.modes)):
            if abs(pair[0].log_sd - pair[1].log_sd) > LEAP and pair not in self._compared:
                self._compared.add(pair)
                for own, other in (pair, pair[::-1]):
                    found = _leap(self.problem, other, own.effect)
                    if found and found.height > own.height + 0.01 + 1e-9 * abs(own.height):
                        self.modes[own.effect] = found
                        return True
        return False


def given_dispersion(problem: GlmProblem, mode: Mode, log_sd: float) -> Mode:
    """The peak of the coefficients with the dispersion held at another value, or `mode` if none is found."""
    return _climb(problem, mode.effect, mode.coefficients, log_sd, MOST_STEPS, held=True) or mode


def _leap(problem: GlmProblem, near: Mode, effect: float, second: Mode | None = None) -> Mode | None:
    """Climbs from where the tangent at `near` leads, bent to agree with a `second` mode that is not too close."""
    step, tangent, log_sd = effect - near.effect, near.tangent, near.log_sd
    if second and abs(share := step / (second.effect - near.effect)) < 4:
        tangent = tangent + share * (second.tangent - tangent) / 2
        log_sd += float(np.clip(share * (second.log_sd - log_sd), -LEAP, LEAP))
    return _climb(problem, effect, near.coefficients + step * tangent, log_sd, MOST_STEPS)


def _no_fit() -> InputError:
    return InputError("The model cannot be fitted to these data. Look for an extreme value of a predictor or exposure.")


def _climb(
    problem: GlmProblem, effect: float, coefficients: Floats, log_sd: float, steps: int, held: bool = False
) -> Mode | None:
    """Newton's method with halved steps. None if it has not arrived after this many."""

    def height_at(coefficients: Floats, log_sd: float) -> float:
        return float(problem.log_posterior(effect, coefficients[None], np.array([log_sd]))[0])

    height, previous = height_at(coefficients, log_sd), np.inf
    for _ in range(steps if np.isfinite(height) else 0):
        try:
            mode, step, sd_step, distance = _look(problem, effect, coefficients, log_sd, height, held)
        except np.linalg.LinAlgError:
            return None
        # Close to the peak a step is sure to be right, unless rounding has ended all progress.
        close = distance < 1e-3 + 1e-11 * abs(height)
        if distance < CONVERGED * problem.x.size or (close and distance > previous / 2):
            return mode
        for share in 0.5 ** np.arange(MOST_HALVINGS) / max(abs(sd_step), 1):
            trial = coefficients + share * step, log_sd + share * sd_step
            if (higher := height_at(*trial)) > height - close:
                break
        else:
            return None
        (coefficients, log_sd), height, previous = trial, higher, distance
    return None


def _look(
    problem: GlmProblem, effect: float, coefficients: Floats, log_sd: float, height: float, held: bool
) -> tuple[Mode, Floats, float, float]:
    """The mode if it were here, the Newton steps of the coefficients and of log_sd, and their squared length."""
    precision, sums = np.eye(coefficients.size), np.zeros((3, coefficients.size))
    beside = log_sd + NUDGE * np.array([-1, 1])
    for block in problem.blocks:
        eta = block.eta(effect, coefficients)
        score, information = block.family.derivatives(eta, log_sd)
        weighted = block.design * np.sqrt(information)
        precision += weighted @ weighted.T
        # The gradient, and its derivatives with respect to the effect and to log_sd.
        sums[:2] += np.array([score, -information * block.x]) @ block.design.T
        if block.family.dispersed:
            sums[2] += block.design @ (block.family.derivatives(eta, beside[1])[0] - score) / NUDGE
    root = np.linalg.inv(np.linalg.cholesky(precision))
    gradient, cross = sums[0] - coefficients, sums[2]
    step, tangent, drift = np.array([gradient, sums[1], cross]) @ root.T @ root
    distance, bend, sd_step = gradient @ step, 1.0, 0.0
    if problem.family.dispersed:
        below, above = problem.log_posterior(effect, np.array([coefficients] * 2), beside)
        bend = max((2 * height - below - above) / NUDGE**2 - cross @ drift, LEAST_BEND)
        sd_step = 0.0 if held else ((above - below) / (2 * NUDGE) + cross @ step) / bend
        step, distance = step + drift * sd_step, distance + bend * sd_step**2
    return Mode(effect, coefficients, log_sd, root, drift, bend**-0.5, tangent, height), step, sd_step, distance
