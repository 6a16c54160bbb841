"""A linear mixed model's Bayes factor from dense covariance matrices, by plain importance sampling.

The proposal is fitted to draws from the prior by tempering, with no search for modes. Correlations are plain
coordinates with LKJ's density, and the effect is integrated on a grid.
"""

import numpy as np
from scipy import special, stats


def simulate(seed, subjects, items=0, rows=6, effect=0.4, sds=(0.7, 0.4, 0.5, 0.3), keep=1.0, layout="crossed"):
    """Columns y, x, z, subject and item. `sds` are the subjects' intercepts and slopes, and then the items'."""
    random = np.random.default_rng(seed)
    subject, item = np.divmod(np.arange(subjects * (items or rows)), items or rows)
    if layout == "nested":  # Each subject has items of their own, which come three times.
        subject, item = subject.repeat(3), (subject * items + item).repeat(3)
    if layout == "unconnected":
        item = item + items * (subject % 2)
    x = random.integers(0, 2, subject.size) if items else random.normal(size=subject.size).round(3)
    z, noise = random.normal(size=(2, subject.size))
    a, b, c, d = np.reshape(sds, (4, 1)) * random.normal(size=(4, max(subjects, item.max() + 1)))
    slope = effect + b[subject] + (d[item] if items else 0)
    y = 5 + a[subject] + (c[item] if items else 0) + slope * (x - x.mean()) / (2 * x.std()) + 0.3 * z + noise
    kept = random.random(y.size) < keep
    return {name: values[kept] for name, values in {"y": y, "x": x, "z": z, "subject": subject, "item": item}.items()}


class Dense:
    """`parts` has, for each grouping, its labels and the list of its slopes' columns."""

    def __init__(self, y, x, covariates, parts):
        self.fixed = np.column_stack([np.ones(len(y)), *covariates, x, y - np.mean(y)])
        self.df, self.sizes = len(y) - len(covariates) - 1, [1 + len(slopes) for _, slopes in parts]
        patterns = []
        for labels, slopes in parts:
            same = np.equal.outer(labels, labels)
            columns = [np.ones(len(y)), *((s - s.mean()) / (2 * s.std(ddof=1)) for s in slopes)]
            patterns += [same * np.outer(a, b) for a in columns for b in columns]
        self.patterns, self.sds = np.array(patterns), sum(self.sizes)
        self.count = sum(size * (size + 1) // 2 for size in self.sizes)

    def conditionals(self, points):
        """For signed SDs and correlations: log LKJ over the determinants, and the Gram matrix of x and y."""
        sds, correlations = iter(np.abs(points[:, : self.sds]).T), iter(points[:, self.sds :].T)
        entries, height = [], np.zeros(len(points))
        for size in self.sizes:
            sd, matrix = np.array([next(sds) for _ in range(size)]).T, np.tile(np.eye(size), (len(points), 1, 1))
            for i, j in zip(*np.tril_indices(size, -1), strict=True):
                matrix[:, i, j] = matrix[:, j, i] = next(correlations)
            valid = np.linalg.eigvalsh(matrix)[:, 0] > 0
            matrix[~valid] = np.eye(size)
            height += np.where(valid, np.linalg.slogdet(matrix)[1], -np.inf)
            entries.append((matrix * sd[:, :, None] * sd[:, None]).reshape(len(points), -1))
        grams, n = np.empty((len(points), 2, 2)), len(self.fixed)
        for some in np.array_split(np.arange(len(points)), 1 + len(points) // 100):
            covariance = np.eye(n) + np.tensordot(np.hstack([each[some] for each in entries]), self.patterns, 1)
            gram = self.fixed.T @ np.linalg.solve(covariance, self.fixed[None])
            grams[some] = gram[:, -2:, -2:] - gram[:, -2:, :-2] @ np.linalg.solve(gram[:, :-2, :-2], gram[:, :-2, -2:])
            height[some] -= (np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(gram[:, :-2, :-2])[1]) / 2
        return height, grams

    def log_joint(self, points, prior, sd_scale):
        """With the effect at 0, or integrated over the normal `prior` (location, scale)."""
        height, grams = self.conditionals(points)
        xx, xy, yy = grams[:, 0, :1], grams[:, 0, 1:], grams[:, 1, 1:]
        height = height - ((points[:, : self.sds] / sd_scale) ** 2).sum(axis=1) / 2
        if prior is None:
            return height - self.df / 2 * np.log(yy[:, 0])
        centre, precision = xy / xx, self.df * xx / (yy - xy**2 / xx)
        width, steps = (precision + prior[1] ** -2) ** -0.5, np.linspace(-3, 3, 91)
        b = (centre * precision + prior[0] / prior[1] ** 2) * width**2 + 2 * width * np.sinh(steps)
        logs = stats.norm.logpdf(b, *prior) - self.df / 2 * np.log(yy - 2 * b * xy + b**2 * xx)
        return height + special.logsumexp(logs + np.log(2 * width * np.cosh(steps) / 15), axis=1)

    def log_marginal(self, prior, sd_scale, draws, seed=0):
        """The estimate and its standard error. The proposal is a kernel density over the last round's resample."""
        random, size = np.random.default_rng(seed), max(draws // 10, 800)
        centres = np.column_stack(
            [
                np.log(sd_scale) + 1.5 * random.normal(size=(60, self.sds)),
                random.normal(size=(60, self.count - self.sds)),
            ]
        )
        for count in (*[size] * 5, draws):
            kernel = stats.multivariate_t(shape=0.5 * np.atleast_2d(np.cov(centres.T)), df=5, seed=random)
            free = centres[np.arange(count) % len(centres)] + kernel.rvs(count).reshape(count, -1)
            shares = np.bincount(np.arange(count) % len(centres))[:, None] / count
            density = special.logsumexp([kernel.logpdf(free - centre) for centre in centres], axis=0, b=shares)
            logs, z = np.split(free.clip(-30, 12), [self.sds], axis=1)
            weights = self.log_joint(np.hstack([np.exp(logs), np.tanh(z)]), prior, sd_scale) - density
            weights += logs.sum(axis=1) - 2 * np.log(np.cosh(z)).sum(axis=1)
            tempered = (special.softmax(weights * 0.8**k) for k in range(80))
            chances = next(each for each in tempered if each @ each < 1 / 60)
            centres = free[random.choice(count, 60, p=chances)]
        return special.logsumexp(weights) - np.log(draws), special.softmax(weights).std() * np.sqrt(draws)

    def log_bf(self, location, scale, sd_scale, draws=4000):
        """The estimate and its standard error."""
        (h1, e1), (h0, e0) = (self.log_marginal(prior, sd_scale, draws) for prior in ((location, scale), None))
        return h1 - h0, np.hypot(e1, e0)

    def log_bf_on_grid(self, location, scale, sd_scale, points=24):
        """By the midpoint rule, for up to three coordinates."""
        steps = (np.arange(points) + 0.5) / points
        sd, rho = 0.5 * sd_scale * np.sinh(3.4 * steps), np.sin(np.pi * (steps - 0.5))
        axes = [(sd, np.cosh(3.4 * steps))] * self.sds + [(rho, np.sqrt(1 - rho**2))] * (self.count - self.sds)
        grid, weights = (np.reshape(np.meshgrid(*each), (self.count, -1)).T for each in zip(*axes, strict=True))
        h1, h0 = (self.log_joint(grid, prior, sd_scale) for prior in ((location, scale), None))
        return special.logsumexp(h1, b=weights.prod(axis=1)) - special.logsumexp(h0, b=weights.prod(axis=1))
