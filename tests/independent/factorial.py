"""ANOVA Bayes factors straight from y ~ N(μ, σ² (I + Σ g XX')), and simulated designs to try them on.

A term is a list of column names, and a random one holds "id". The covariates, whose names start with x, make one term.
"""

import itertools
from functools import reduce

import numpy as np
import pandas as pd
from scipy import linalg, special, stats


def sample(levels, within="", subjects=4, replicates=1, effect=0.5, lost=0.0, seed=0):
    """Factors A, B and C. `subjects` is for every group, or a list with one number for each."""
    rng = np.random.default_rng(seed)
    names = "ABC"[: len(levels)]
    frame = pd.DataFrame(itertools.product(*map(range, levels)), columns=list(names))
    frame["y"] = rng.normal(0, effect, len(frame))
    between = [name for name in names if name not in within]
    group = frame.groupby(between).ngroup() if between else 0 * frame.A
    frame = frame.assign(id=1000 * group).loc[frame.index.repeat(np.resize(subjects, group.max() + 1)[group])]
    frame["id"] += frame.groupby(level=0).cumcount()
    frame = frame.reset_index(drop=True)
    frame = frame.loc[frame.index.repeat(replicates)].reset_index(drop=True)
    for keys in (["id"], *(["id", name] for name in within)):
        frame["y"] += rng.normal(0, 0.7, len(frame))[frame.groupby(keys).ngroup()]
    frame["y"] += rng.normal(size=len(frame))
    return frame[rng.random(len(frame)) >= lost]


def trials(subjects, levels=(3, 4, 2), within="ABC", lost=0.05):
    """A reaction-time study: 20 trials in a cell, some lost, and subjects who differ little in their effects."""
    frame = sample(levels, within, subjects, 20, lost=lost)
    return frame.assign(y=0.15 * frame.y + np.random.default_rng(1).normal(size=len(frame)))


def with_covariates(frame, seed=0):
    """Adds x1, which is the subject's own and leans on the first level of A, and x2, which varies from row to row."""
    rng = np.random.default_rng(seed)
    x1 = rng.normal(size=len(frame))[frame.groupby("id").ngroup()] + 0.7 * frame.groupby("id").A.transform("first")
    x2 = rng.normal(size=len(frame)) + 0.5 * x1
    return frame.assign(x1=x1, x2=x2, y=frame.y + 0.6 * x1 - 0.3 * x2)


def hypotheses(frame, tested, slopes=True):
    """The terms of H1 and of H0."""

    def subsets(names):
        return [list(term) for size in range(len(names) + 1) for term in itertools.combinations(names, size)]

    names = [name for name in "ABC" if name in frame]
    within = [name for name in names if frame.groupby("id")[name].nunique().max() > 1]
    random = [["id", *term] for term in subsets(within) if frame.duplicated(["id", *term]).any()]
    null = [term for term in subsets(names)[1:] if not set(tested) <= set(term)] + random[: None if slopes else 1]
    return [*null, list(tested)], null


def dense_likelihood(frame, terms):
    """The log likelihood of each column of g's. It factors a root of the covariance, which allows huge g's."""

    def kernel(name):
        same = np.equal.outer(frame[name].to_numpy(), frame[name].to_numpy())
        return same if name == "id" else same - 1 / frame[name].nunique()

    def covariance(term):
        if not term[0].startswith("x"):
            return reduce(np.multiply, map(kernel, term))
        x = (frame[term] - frame[term].mean()).to_numpy()
        return x @ np.linalg.solve(x.T @ x / len(x), x.T)

    basis = linalg.helmert(len(frame))
    y, roots = basis @ (frame.y - frame.y.iloc[0]).to_numpy(), []
    for term in terms:
        values, vectors = np.linalg.eigh(basis @ covariance(term) @ basis.T)
        roots.append((vectors * np.sqrt(np.abs(values)))[:, values > 1e-9].T)
    rows, owner = np.vstack([*roots, np.eye(y.size)]), np.repeat(range(len(terms) + 1), [*map(len, roots), y.size])

    def some(gs):
        upper = np.linalg.qr(np.sqrt(np.c_[gs.T, np.ones(gs.shape[1])])[:, owner, None] * rows, mode="r")
        squares = np.sum(np.linalg.solve(upper.mT, y) ** 2, axis=1)
        return -np.log(np.abs(upper.diagonal(0, 1, 2))).sum(axis=1) - y.size / 2 * np.log(squares)

    return lambda gs: np.concatenate([some(part) for part in np.array_split(gs, gs.shape[1] // 500 + 1, axis=1)])


def _grid(term, scale_fixed, scale_random, step, reach, scale_covariates):
    """Nodes in log g, and the log of the prior's mass at each."""
    r = scale_random if "id" in term else scale_covariates if term[0].startswith("x") else scale_fixed
    x = np.arange(2 * np.log(r) - 5.5, max(2 * np.log(r), 3) + reach, step)
    return x, stats.invgamma.logpdf(np.exp(x), 0.5, scale=r**2 / 2) + x + np.log(step)


def by_product_rule(frame, terms, scale_fixed, scale_random, step=0.35, reach=13, scale_covariates=None):
    """The log marginal likelihood over every g at once, for up to two of them."""
    grids = [_grid(term, scale_fixed, scale_random, step, reach, scale_covariates) for term in terms]
    logs, priors = (np.array(list(itertools.product(*(grid[k] for grid in grids)))).T for k in (0, 1))
    return special.logsumexp(priors.sum(axis=0) + dense_likelihood(frame, terms)(np.exp(logs)))


def by_importance(frame, terms, scale_fixed, scale_random, rng, draws=2**10, scale_covariates=None):
    """The same for any number of g's, with its standard error, from 8 scrambled Sobol samples of the rule's nodes.

    Gibbs chains start from g's that are all tiny, all huge, and in between. Each chain's mean conditional distributions
    make one part of the proposal, with a share of a wide distribution mixed in.
    """
    likelihood, count = dense_likelihood(frame, terms), 8
    grids = (_grid(term, scale_fixed, scale_random, 0.4, 20, scale_covariates) for term in terms)
    logs, priors = zip(*grids, strict=True)

    def log_joint(nodes):
        return likelihood(np.exp(list(map(np.take, logs, nodes)))) + sum(map(np.take, priors, nodes))

    chains = np.array([np.linspace(14, x.size - 20, count).astype(int) for x in logs])
    wide = [special.softmax(prior) + special.softmax(-np.abs(x) / 3) for x, prior in zip(logs, priors, strict=True)]
    urns = [np.tile(0.05 * own, (count, 1)) for own in wide]
    for sweep in range(4):
        for k in rng.permutation(len(terms)):
            nodes = chains.repeat(logs[k].size, axis=1)
            nodes[k] = np.arange(nodes.shape[1]) % logs[k].size
            chances = special.softmax(log_joint(nodes).reshape(count, -1), axis=1)
            chains[k] = [rng.choice(own.size, p=own) for own in chances]
            urns[k] += 0.3 * chances * (sweep > 0)

    def batch():
        points = stats.qmc.Sobol(len(terms), rng=rng).random(draws).T.reshape(len(terms), count, -1, 1)
        nodes = [
            (own > urn.cumsum(axis=1)[:, None, :-1]).sum(axis=2).ravel() for urn, own in zip(urns, points, strict=True)
        ]
        chance = np.prod([urn[:, own] for urn, own in zip(urns, nodes, strict=True)], axis=0).mean(axis=0)
        return special.logsumexp(log_joint(nodes) - np.log(chance * draws))

    means = np.array([batch() for _ in range(8)])
    mean = special.logsumexp(means) - np.log(means.size)
    return mean, np.exp(means - mean).std(ddof=1) / means.size**0.5
