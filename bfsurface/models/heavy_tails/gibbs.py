"""The Markov chain for y = α + Xβ + σε with ε ~ Student-t(ν), compiled.

α is flat and p(σ) ∝ 1/σ. The number of predictors in the model is uniform, and so is their choice. Those in it have
β_j ~ N(0, σ²ψ_j/λ²), with λ² ~ Gamma(2, 0.1). Given `latent` weights w_i with ε_i ~ N(0, 1/w_i) (Geweke 1993),
α, β and σ integrate out, so λ and the choice of predictors move freely however collinear these are. Given the rest, the
weights integrate out, so σ can cross the many orders of magnitude that a gross outlier opens up. A row with extreme
predictors is either fitted or ignored, and `_jump_modes` passes between those modes.

`data` has a row for each predictor and then one for y, and `weights` are known factors on the errors' precisions.
The loops are written out because array expressions compile slowly. All is in one file because numba's cache would
not notice a change in another.
"""

import math
from typing import Any

import numba
import numpy as np

from bfsurface.arrays import Floats, Integers
from bfsurface.models.heavy_tails.problem import (
    BETA,
    INTERCEPT,
    LAMBDA2,
    LAMBDA_RATE,
    LAMBDA_SHAPE,
    LOG_LIKELIHOOD,
    LOG_SIGMA,
    NU,
    ExactFit,
    Problem,
)

LASSO, NORMAL_GAMMA, HORSESHOE, RIDGE = range(4)
SHRINKAGES = {"lasso": LASSO, "normal-gamma": NORMAL_GAMMA, "horseshoe": HORSESHOE, "ridge": RIDGE}
EXACT_FIT = 1e-13  # A smaller share of the outcome's sum of squares is lost to rounding.

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}, "no_cfunc_wrapper": True}
_entry = numba.jit(cache=True, nogil=True, **_OPTIONS)
_INNER_OPTIONS: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}  # Unused wrappers cost compile time.
_inner = numba.jit(**_INNER_OPTIONS)


def run(
    problem: Problem, random: np.random.Generator, start: Floats, count: int, nu_prior: tuple[float, ...] = (0, 0, 0)
) -> Floats:
    """The `count` states after `start`, one a row. Given the shape, rate and lower end of a prior, ν moves too."""
    state, size = start.copy(), len(problem.data)
    state[NU] = problem.nu
    states, space = np.empty((count, state.size)), (np.empty((size + 2, problem.rows)), np.empty((4, size, size)))
    shrinkage, prior = SHRINKAGES[problem.shrinkage], tuple(map(float, nu_prior))
    jumps = problem.sigma_jump, problem.mode_jump
    if not _advance(
        random,
        problem.data,
        problem.weights,
        problem.high_leverage_rows,
        shrinkage,
        prior,
        jumps,
        state,
        *space,
        states,
    ):
        raise ExactFit
    return states


def log_likelihoods(problem: Problem, states: Floats) -> Floats:
    """Of states along the last axis, with the problem's ν in place of their own."""
    flat = np.ascontiguousarray(states).reshape(-1, states.shape[-1])
    out = np.empty(len(flat))
    _log_likelihoods(problem.data, problem.weights, flat, float(problem.nu), np.empty(problem.rows), out)
    return out.reshape(states.shape[:-1])


@_inner
def _predict(data: Floats, state: Floats, fitted: Floats) -> None:
    for i in range(len(fitted)):
        fitted[i] = state[INTERCEPT]
    for j in range(len(data) - 1):
        beta = state[BETA + j]
        for i in range(len(fitted)):
            fitted[i] += beta * data[j, i]


@_inner
def _log_likelihood(
    data: Floats, weights: Floats, fitted: Floats, stretch: float, log_sigma: float, nu: float
) -> float:
    """Of errors y − stretch × fitted, leaving out Π (weight / 2π)^½."""
    last, precision = len(data) - 1, math.exp(-2 * log_sigma) / nu
    total, product = 0.0, 0.0
    for i in range(len(fitted)):
        error = data[last, i] - stretch * fitted[i]
        term = error * error * weights[i] * precision
        # A running Π(1 + term) − 1 spares a logarithm for each row, and keeps its digits when ν is huge.
        product = product * (1 + term) + term
        if product > 1e50:
            total, product = total + math.log1p(product), 0.0
    constant = -0.25 / nu if nu > 1e3 else math.lgamma((nu + 1) / 2) - math.lgamma(nu / 2) - math.log(nu / 2) / 2
    return len(fitted) * (constant - log_sigma) - (nu + 1) / 2 * (total + math.log1p(product))


@_entry
def _log_likelihoods(data: Floats, weights: Floats, states: Floats, nu: float, fitted: Floats, out: Floats) -> None:
    for index in range(len(states)):
        _predict(data, states[index], fitted)
        out[index] = _log_likelihood(data, weights, fitted, 1.0, states[index, LOG_SIGMA], nu)


@_inner
def _draw_gammas(random: np.random.Generator, shape: float, out: Floats) -> None:
    """By Marsaglia and Tsang (2000). Much of a sweep's time goes here, and the generator's own takes twice as long."""
    d = shape + (shape < 1) - 1 / 3
    c = 1 / math.sqrt(9 * d)
    for i in range(len(out)):
        while True:
            z, u = random.standard_normal(), random.random()
            cube, square = (1 + c * z) ** 3, z * z
            if u < 1 - 0.0331 * square * square:
                break
            if cube > 0 and math.log(u) < square / 2 + d * (1 - cube + math.log(cube)):
                break
        out[i] = d * cube
    if shape < 1:
        for i in range(len(out)):
            out[i] *= math.exp(-random.standard_exponential() / shape)


@_inner
def _weighted_squares(data: Floats, latent: Floats, centred: Floats, means: Floats, squares: Floats) -> float:
    """Weighted means, and sums of squares and products about them. Returns the total weight."""
    total = 0.0
    for i in range(len(latent)):
        total += latent[i]
    for j in range(len(data)):
        mean = 0.0
        for i in range(len(latent)):
            mean += latent[i] * data[j, i]
        means[j] = mean = mean / total
        for i in range(len(latent)):
            centred[j, i] = data[j, i] - mean
        for k in range(j + 1):
            product = 0.0
            for i in range(len(latent)):
                product += latent[i] * centred[j, i] * centred[k, i]
            squares[j, k] = squares[k, j] = product
    return total


@_inner
def _sweep(table: Floats, j: int, sign: float) -> None:
    """The sweep operator (Goodnight 1979) takes predictor j into the regression (sign 1) or out of it (−1)."""
    inverse = 1 / table[j, j]
    for k in range(len(table)):
        if k != j:
            factor = table[k, j] * inverse
            for m in range(len(table)):
                table[k, m] -= factor * table[j, m]
            table[k, j] = sign * factor
    for k in range(len(table)):
        table[j, k] = table[k, j]
    table[j, j] = -inverse


@_inner
def _regress(squares: Floats, state: Floats, lambda2: float, rows: int, table: Floats) -> float:
    """Sweep the state's predictors into `table`. Returns the log density of log λ² with α, β and σ integrated out."""
    p = len(squares) - 1
    for j in range(p + 1):
        for k in range(p + 1):
            table[j, k] = squares[j, k]
    log_density = LAMBDA_SHAPE * math.log(lambda2) - LAMBDA_RATE * lambda2
    for j in range(p):
        if state[BETA + j] != 0:
            penalty = lambda2 / state[BETA + p + j]
            table[j, j] += penalty
            log_density -= math.log(table[j, j] / penalty) / 2
            _sweep(table, j, 1.0)
    return log_density - (rows - 1) / 2 * math.log(table[p, p])


@_inner
def _size(state: Floats) -> int:
    """How many predictors are in the model."""
    size = 0
    for j in range((len(state) - BETA) // 2):
        size += state[BETA + j] != 0
    return size


@_inner
def _select(random: np.random.Generator, table: Floats, state: Floats, rows: int, target: Floats) -> float:
    """A Gibbs step on whether each predictor is in the model. Returns the log chance of the outcome.

    Unless `target` is empty, the outcome is not drawn but is that state's choice.
    """
    p, size, log_chance = len(table) - 1, _size(state), 0.0
    for j in range(p):
        penalty, inside = state[LAMBDA2] / state[BETA + p + j], state[BETA + j] != 0
        size -= inside
        pivot = -1 / table[j, j] if inside else table[j, j] + penalty
        change = table[j, p] * table[j, p] / table[p, p]
        gain = math.log1p(change * pivot) if inside else -math.log1p(-change / pivot)
        odds = (size + 1) / (p - size) * math.sqrt(penalty / pivot) * math.exp((rows - 1) / 2 * gain)
        wanted = target[BETA + j] != 0 if len(target) else random.random() * (1 + odds) >= 1
        log_chance -= math.log(1 + (1 / odds if wanted else odds))
        if wanted and not inside:
            table[j, j] += penalty
            _sweep(table, j, 1.0)
        elif inside and not wanted:
            _sweep(table, j, -1.0)
            table[j, j] -= penalty
        state[BETA + j] = 1.0 if wanted else 0.0
        size += wanted
    return log_chance


@_inner
def _log_choice(state: Floats) -> float:
    """The log prior of the state's choice of predictors, up to a constant."""
    size = _size(state)
    return math.lgamma(size + 1) + math.lgamma((len(state) - BETA) // 2 - size + 1)


@_inner
def _log_flat(weight: float, half: float, mode_jump: float) -> float:
    """The log-uniform density of a weight over its Gamma(`half`, `half`) prior."""
    log_prior = half * (math.log(half * weight) - weight) - math.lgamma(half)
    return -math.log(mode_jump) - log_prior if math.exp(-mode_jump) < weight < 1 else -math.inf


@_inner
def _propose_weights(
    random: np.random.Generator,
    high_leverage_rows: Integers,
    weights: Floats,
    nu: float,
    mode_jump: float,
    latent: Floats,
) -> float:
    """Fresh weights for none, some or all of the high-leverage rows, from their prior or else log-uniform.

    Returns their part of the log Metropolis ratio.
    """
    share, ignore, half = 2 * random.random() ** 2 - 0.05, random.random() < 0.5, nu / 2
    log_ratio, flat_old, flat_new = 0.0, 0.0, 0.0
    for i in high_leverage_rows:
        if nu < 1e6 and random.random() < share:
            new = math.exp(-mode_jump * random.random()) if ignore else random.standard_gamma(half) / half
            old, latent[i] = latent[i] / weights[i], new * weights[i]
            log_ratio += math.log(new / old) / 2
            flat_old, flat_new = flat_old + _log_flat(old, half, mode_jump), flat_new + _log_flat(new, half, mode_jump)
    return log_ratio + np.logaddexp(0, flat_old) - np.logaddexp(0, flat_new)


@_inner
def _jump_modes(
    random: np.random.Generator,
    shrinkage: int,
    mode_jump: float,
    rows: int,
    log_ratio: float,
    state: Floats,
    tables: Floats,
) -> bool:
    """A Metropolis step to other weights' sums of squares, with α, β and σ integrated out. Returns whether it is taken.

    A huge coefficient needs a λ, or a horseshoe's ψ_j, that suits no other. So that may jump too, and the predictors
    are then chosen afresh.
    """
    table, proposed, squares, trial = tables[0], tables[1], tables[2], state.copy()
    p = len(table) - 1
    if random.random() < 0.7:
        step, j = mode_jump * (2 * random.random() - 1), BETA + p + int(random.random() * p)
        if shrinkage == HORSESHOE and random.random() < 0.8:
            trial[j] *= math.exp(step)
            log_ratio += step / 2 + math.log((1 + state[j]) / (1 + trial[j]))
        else:
            trial[LAMBDA2] *= math.exp(step)
    _regress(proposed, trial, trial[LAMBDA2], rows, table)
    log_ratio -= _select(random, table, trial, rows, state[:0]) + math.log(random.random())
    log_ratio += _regress(proposed, trial, trial[LAMBDA2], rows, table) + _log_choice(trial)
    log_ratio -= _regress(squares, state, state[LAMBDA2], rows, table) + _log_choice(state)
    if not log_ratio > 0:  # The chance of choosing the way back can only lower it.
        return False
    back = state.copy()
    for j in range(p):
        back[BETA + j] = trial[BETA + j]
    _regress(squares, back, back[LAMBDA2], rows, table)
    if not log_ratio + _select(random, table, back, rows, state) > 0:
        return False
    for j in range(len(state)):
        state[j] = trial[j]
    return True


@_inner
def _draw_coefficients(random: np.random.Generator, table: Floats, state: Floats, sigma: float) -> None:
    """Each β_j in the model given those before it. The swept table holds their means and covariance, negated."""
    p = len(table) - 1
    for j in range(p):
        if state[BETA + j] != 0:
            shift = sigma * math.sqrt(abs(table[j, j])) * random.standard_normal()
            state[BETA + j] = table[j, p] + shift
            for k in range(j + 1, p):
                factor = table[j, k] / table[j, j]
                table[k, p] += factor * shift
                for m in range(k, p):
                    table[k, m] -= factor * table[j, m]


@_inner
def _draw_local(random: np.random.Generator, shrinkage: int, psi: float, square: float) -> float:
    """ψ_j given `square` = (λβ_j/σ)²: from its prior if that is 0, and otherwise by Metropolis steps in log ψ_j."""
    if shrinkage == RIDGE:
        return 1.0
    if square == 0:
        first, second = random.standard_normal(), random.standard_normal()
        first, second = first * first, second * second
        return first + second if shrinkage == LASSO else 2 * first if shrinkage == NORMAL_GAMMA else first / second
    for _ in range(2):
        step = 6 * random.random() - 3
        new = psi * math.exp(step)
        if shrinkage == HORSESHOE:
            prior = math.log((1 + psi) / (1 + new))
        else:
            prior = (step + psi - new) / 2 if shrinkage == LASSO else (psi - new) / 4
        if math.log(random.random()) < prior + square * (1 / psi - 1 / new) / 2:
            psi = new
    return psi


@_inner
def _step(random: np.random.Generator, rows: int, sigma_jump: float) -> float:
    """A symmetric proposal whose size is log-uniform from that of a well-determined parameter up to `sigma_jump`."""
    least = 1 / math.sqrt(rows)
    return least * math.exp(random.random() * math.log(sigma_jump / least)) * random.standard_normal()


@_inner
def _rescale(
    random: np.random.Generator, data: Floats, weights: Floats, fitted: Floats, state: Floats, sigma_jump: float
) -> None:
    """Two Metropolis steps in log σ, without the weights: one takes λ along, and the other α and β."""
    for whole in range(2):
        step = _step(random, len(fitted), sigma_jump if whole else 1.0)
        ratio = math.exp(step)
        stretch, lambda2 = (ratio, state[LAMBDA2]) if whole else (1.0, state[LAMBDA2] * ratio * ratio)
        prior = step if whole else 2 * LAMBDA_SHAPE * step - LAMBDA_RATE * (lambda2 - state[LAMBDA2])
        new = _log_likelihood(data, weights, fitted, stretch, state[LOG_SIGMA] + step, state[NU])
        if math.log(random.random()) < new - state[LOG_LIKELIHOOD] + prior:
            state[LOG_LIKELIHOOD], state[LAMBDA2] = new, lambda2
            state[LOG_SIGMA] += step
            state[INTERCEPT] *= stretch
            for j in range(len(data) - 1):
                state[BETA + j] *= stretch
            for i in range(len(fitted)):
                fitted[i] *= stretch


@_entry
def _advance(
    random: np.random.Generator,
    data: Floats,
    weights: Floats,
    high_leverage_rows: Integers,
    shrinkage: int,
    nu_prior: tuple[float, float, float],
    jumps: tuple[float, float],
    state: Floats,
    vectors: Floats,
    tables: Floats,
    out: Floats,
) -> bool:
    """Fill `out` with the states that follow `state`. Returns False if the fit becomes exact.

    `vectors` (p + 3 by n) and `tables` (4 by p + 1 by p + 1) are working space.
    """
    p, rows = len(data) - 1, data.shape[1]
    fitted, latent, squares, means = vectors[p + 1], vectors[p + 2], tables[2], tables[3, 0]
    (shape, rate, lowest), (sigma_jump, mode_jump) = nu_prior, jumps
    _predict(data, state, fitted)
    for index in range(len(out)):
        nu, precision = state[NU], math.exp(-2 * state[LOG_SIGMA])
        _draw_gammas(random, (nu + 1) / 2, latent)
        for i in range(rows):
            error = data[p, i] - fitted[i]
            latent[i] *= 2 * weights[i] / (nu + error * error * precision * weights[i])
        total = _weighted_squares(data, latent, vectors, means, squares)
        if len(high_leverage_rows):
            others = latent.copy()
            log_ratio = _propose_weights(random, high_leverage_rows, weights, nu, mode_jump, others)
            log_ratio -= math.log(_weighted_squares(data, others, vectors, tables[3, 1], tables[1]) / total) / 2
            if _jump_modes(random, shrinkage, mode_jump, rows, log_ratio, state, tables):
                total = _weighted_squares(data, others, vectors, means, squares)

        table, lambda2 = tables[0], state[LAMBDA2] * math.exp(2.5 * random.standard_normal())
        old = _regress(squares, state, state[LAMBDA2], rows, table)
        if math.log(random.random()) < _regress(squares, state, lambda2, rows, tables[1]) - old:
            table, state[LAMBDA2] = tables[1], lambda2
        _select(random, table, state, rows, state[:0])
        if not table[p, p] > EXACT_FIT * (squares[p, p] + EXACT_FIT * total):
            return False

        sigma = math.sqrt(table[p, p] / (2 * random.standard_gamma((rows - 1) / 2)))
        _draw_coefficients(random, table, state, sigma)
        intercept, spread = means[p] + sigma / math.sqrt(total) * random.standard_normal(), 0.0
        for j in range(p):
            intercept -= means[j] * state[BETA + j]
            effect = state[BETA + j] / sigma
            state[BETA + p + j] = _draw_local(random, shrinkage, state[BETA + p + j], state[LAMBDA2] * effect * effect)
            spread += effect * effect / state[BETA + p + j]
        state[INTERCEPT], state[LOG_SIGMA] = intercept, math.log(sigma)
        state[LAMBDA2] = random.standard_gamma(LAMBDA_SHAPE + _size(state) / 2) / (LAMBDA_RATE + spread / 2)

        _predict(data, state, fitted)
        state[LOG_LIKELIHOOD] = _log_likelihood(data, weights, fitted, 1.0, state[LOG_SIGMA], nu)
        _rescale(random, data, weights, fitted, state, sigma_jump)
        if shape > 0:
            step = _step(random, rows + int(shape), 5.0)
            proposed = nu * math.exp(step)
            new = _log_likelihood(data, weights, fitted, 1.0, state[LOG_SIGMA], proposed)
            log_ratio = new - state[LOG_LIKELIHOOD] + shape * step - rate * (proposed - nu)
            if proposed >= lowest and math.log(random.random()) < log_ratio:
                state[NU], state[LOG_LIKELIHOOD] = proposed, new
        for j in range(len(state)):
            out[index, j] = state[j]
    return True
