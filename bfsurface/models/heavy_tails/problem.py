"""A regression in standard units, and the states that its chains start from.

A state is the named entries below, then β, then ψ. A predictor that is out of the model has β_j = 0.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bfsurface.arrays import Floats, Integers

INTERCEPT, LOG_SIGMA, LAMBDA2, NU, LOG_LIKELIHOOD, BETA = range(6)
LAMBDA_SHAPE, LAMBDA_RATE = 2.0, 0.1
GAUSSIAN = 1e18  # Student-t errors with this ν are Gaussian to rounding.
CONVERGED = 1.05  # R-hat
USUAL_WORK = 25  # What a curve costs without gross outliers, in rungs' worth of draws.


def sweep_seconds(rows: int, predictors: int) -> float:
    """Roughly what one draw costs."""
    return 2e-6 + rows * (3e-8 + 1e-9 * predictors + 1e-10 * predictors**2) + 5e-10 * predictors**3


class ExactFit(ArithmeticError):
    """σ has fallen to rounding error: the predictors fit the outcome, or many of its rows, exactly."""


@dataclass(frozen=True, eq=False)
class Problem:
    """`data` has a row for each predictor and then one for the outcome. `weights` multiply the errors' precisions.

    `high_leverage_rows` are the rows whose predictors are so extreme that a fit can follow them alone.
    """

    data: Floats
    shrinkage: str
    weights: Floats
    high_leverage_rows: Integers
    nu: float = GAUSSIAN

    @classmethod
    def standardised(cls, columns: Floats, shrinkage: str) -> "Problem":
        """Predictors get unit length about their means, and the outcome a unit median distance from its median.

        The intercept is flat, so any origin gives the same model. The median keeps its digits beside an outlier.
        """
        data = columns - np.median(columns, axis=1, keepdims=True)
        data /= np.abs(data).max(axis=1, keepdims=True)
        data[:-1] /= data[:-1].std(axis=1, keepdims=True) * np.sqrt(data.shape[1])
        data[-1] /= np.median(np.abs(data[-1]))
        return cls(np.ascontiguousarray(data), shrinkage, np.ones(data.shape[1]), _high_leverage_rows(data[:-1]))

    @property
    def predictors(self) -> int:
        """The number of candidate predictors."""
        return len(self.data) - 1

    @property
    def rows(self) -> int:
        """The number of observations."""
        return self.data.shape[1]

    @property
    def sigma_jump(self) -> float:
        """How far log σ may have to jump."""
        return max(1.0, float(np.log(np.abs(self.data[-1]).max())) / 2)

    @cached_property
    def mode_jump(self) -> float:
        """How far the log of a high-leverage row's weight, or log λ², may have to jump between modes."""
        return 6 + 2.2 * float(np.log(_distances(self.data).max()))

    def latent_weights(self, state: Floats) -> Floats:
        """The mean of each row's latent weight at this state, relative to that of a row that is fitted exactly."""
        errors = self.data[-1] - state[INTERCEPT] - state[BETA : BETA + self.predictors] @ self.data[:-1]
        return 1 / (1 + (errors * np.exp(-state[LOG_SIGMA])) ** 2 / self.nu)

    @cached_property
    def starts(self) -> list[Floats]:
        """Four unlike states: two that fit every row, and two that ignore outlying rows.

        The last also ignores rows with outlying predictors, which could otherwise pull the fit to themselves.
        """
        y, everything = self.data[-1], np.ones(self.rows)
        central = _downweight(_distances(self.data))
        return [
            self._state(y.mean(), np.zeros(self.predictors), y.std()),
            self._fit(everything, everything, 0),
            self._fit(_downweight(y), everything, 10),
            self._fit(central, central, 10),
        ]

    def _fit(self, weights: Floats, fixed_weights: Floats, rounds: int) -> Floats:
        """Ridge regression, reweighted for some rounds against the rows that it fits worst."""
        x, y = self.data[:-1].T, self.data[-1]
        ridge = 1e-9 if self.rows > 4 * self.predictors else 0.1
        for _ in range(rounds + 1):
            x_mean, y_mean = weights @ x / weights.sum(), weights @ y / weights.sum()
            weighted = (x - x_mean).T * weights
            squares = weighted @ (x - x_mean)
            beta = np.linalg.solve(squares + np.diag(ridge * squares.diagonal() + 1e-30), weighted @ (y - y_mean))
            errors = y - y_mean - (x - x_mean) @ beta
            weights = fixed_weights * _downweight(errors)
        sigma = np.median(np.abs(errors)) if rounds else errors.std()
        return self._state(y_mean - x_mean @ beta, beta, max(sigma, 1e-6))

    def _state(self, intercept: float, beta: Floats, sigma: float) -> Floats:
        state = np.concatenate([np.zeros(BETA), beta, np.ones_like(beta)])
        state[INTERCEPT], state[LOG_SIGMA] = intercept, np.log(sigma)
        state[LAMBDA2] = (LAMBDA_SHAPE + beta.size / 2) / (LAMBDA_RATE + np.sum((beta / sigma) ** 2) / 2)
        return state


def _distances(data: Floats) -> Floats:
    """How far out each row lies in any one column, in that column's median distances."""
    spreads = np.median(np.abs(data), axis=1, keepdims=True)
    return (np.abs(data) / np.where(spreads > 0, spreads, np.inf)).max(axis=0)


def _high_leverage_rows(predictors: Floats) -> Integers:
    """The rows with far more than their share of leverage, in the whole regression or in that on one predictor."""
    x = predictors - predictors.mean(axis=1, keepdims=True)
    whole = np.sum(x * (np.linalg.pinv(x @ x.T, hermitian=True) @ x), axis=0)
    single = np.max(x**2, axis=0, initial=0)
    return np.flatnonzero((single > 0.1 + 8 / x.shape[1]) | (whole > 0.3 + 2 * whole.mean()))


def _downweight(errors: Floats) -> Floats:
    """Weights that fall from 1 as the fourth power of an error beyond twice the median one."""
    scale = 2 * np.median(np.abs(errors)) + 1e-9
    return (1 / (1 + (errors / scale) ** 2)) ** 2
