"""The glm's Bayes factor by a dense grid over every parameter, sharing no code with the product."""

from itertools import product

import numpy as np
from scipy import optimize, special, stats


def log_likelihoods(family, y, x, effects, covariate=None, exposure=1.0, points=161, reach=20):
    """The log marginal likelihood at each effect, with at most one covariate, already coded."""
    exposure = np.broadcast_to(exposure, y.shape)
    offset = 0 if family == "logistic" else np.log(exposure * y.sum() / exposure.sum())
    intercepts = np.linspace(-reach, reach, points)
    slopes = np.zeros(1) if covariate is None else np.linspace(-reach / 2, reach / 2, points // 2)
    sds = (np.arange(points // 2) + 0.5) * 4.5 / (points // 2) if family == "negative-binomial" else np.ones(1)
    a, b, sd = (axis[..., None] for axis in np.ix_(intercepts, slopes, sds))
    prior = stats.norm.logpdf(a, 0, 5) + stats.norm.logpdf(b, 0, 2.5) + stats.halfnorm.logpdf(sd)
    base, theta = offset + a + b * (0 if covariate is None else covariate), sd**-2.0
    found = []
    for effect in effects:
        eta = base + effect * (x - x.mean())
        if family == "logistic":
            terms = special.log_expit(np.where(y == 1, eta, -eta))
        elif family == "poisson":
            terms = y * eta - np.exp(eta)
        else:
            terms = special.gammaln(y + theta) - special.gammaln(theta) + theta * np.log(theta) + y * eta
            terms -= (y + theta) * np.log(theta + np.exp(eta))
        found.append(special.logsumexp(terms.sum(axis=-1) + prior[..., 0]))
    return np.array(found)


def log_bf(family, y, x, location, scale, nodes=61, **rest):
    """Under a normal prior on the effect, by the trapezoid rule."""
    z = np.linspace(-7, 7, nodes)
    null, *values = log_likelihoods(family, y, x, [0, *(location + scale * z)], **rest)
    return special.logsumexp(values + stats.norm.logpdf(z)) + np.log(z[1] - z[0]) - null


def by_product_rule(y, offset, covariates, points=7):
    """A logistic model's log marginal likelihood, less a constant, by Gauss–Hermite quadrature around its mode."""
    design = np.column_stack([np.full(y.size, 5), 2.5 * covariates])

    def log_posterior(coefficients):
        eta = offset + coefficients @ design.T
        return special.log_expit(np.where(y, eta, -eta)).sum(axis=-1) - (coefficients**2).sum(axis=-1) / 2

    size = design.shape[1]
    mode = optimize.minimize(lambda each: -log_posterior(each), np.zeros(size)).x
    chance = special.expit(offset + design @ mode)
    root = np.linalg.cholesky(np.linalg.inv((design.T * chance * (1 - chance)) @ design + np.eye(size)))
    nodes, weights = (np.array(list(product(each, repeat=size))) for each in special.roots_hermitenorm(points))
    terms = log_posterior(mode + nodes @ root.T) + (nodes**2 / 2 + np.log(weights)).sum(axis=1)
    return special.logsumexp(terms) + np.log(root.diagonal()).sum()
