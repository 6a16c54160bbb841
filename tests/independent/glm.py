"""The glm's Bayes factor by a dense grid over every parameter, sharing no code with the product."""

import numpy as np
from scipy import special, stats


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
