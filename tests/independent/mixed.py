"""A linear mixed model's Bayes factor from dense covariance matrices, on a fixed grid over every parameter."""

import numpy as np
from scipy import special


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
        """For SDs and correlations: log LKJ over the determinants, and the Gram matrix of x and y."""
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
        # The Cholesky factor of the covariance, bordered by the fixed columns, has those whitened in its last rows.
        start = np.block([[np.eye(n), self.fixed], [self.fixed.T, 1e12 * np.eye(self.fixed.shape[1])]])
        for some in np.array_split(np.arange(len(points)), 1 + len(points) // 50):
            bordered = np.tile(start, (some.size, 1, 1))
            bordered[:, :n, :n] += np.tensordot(np.hstack([each[some] for each in entries]), self.patterns, 1)
            root = np.linalg.cholesky(bordered)[..., :n]
            gram = root[:, n:] @ root[:, n:].mT
            grams[some] = gram[:, -2:, -2:] - gram[:, -2:, :-2] @ np.linalg.solve(gram[:, :-2, :-2], gram[:, :-2, -2:])
            height[some] -= np.log(root.diagonal(axis1=1, axis2=2)).sum(axis=1)
            height[some] -= np.linalg.slogdet(gram[:, :-2, :-2])[1] / 2
        return height, grams

    def log_joint(self, points, conditionals, prior, sd_scale):
        """With the effect at 0, or integrated over the normal `prior` (location, scale)."""
        height, grams = conditionals
        xx, xy, yy = grams[:, 0, :1], grams[:, 0, 1:], grams[:, 1, 1:]
        height = height - ((points[:, : self.sds] / sd_scale) ** 2).sum(axis=1) / 2
        if prior is None:
            return height - self.df / 2 * np.log(yy[:, 0])
        centre, precision = xy / xx, self.df * xx / (yy - xy**2 / xx)
        width, steps = (precision + prior[1] ** -2) ** -0.5, np.linspace(-2.2, 2.2, 45)
        b = (centre * precision + prior[0] / prior[1] ** 2) * width**2 + 4 * width * np.sinh(steps)
        logs = -(((b - prior[0]) / prior[1]) ** 2) / 2 - self.df / 2 * np.log(yy - 2 * b * xy + b**2 * xx)
        top = logs.max(axis=1)
        total = np.exp(np.maximum(logs - top[:, None], -60)) @ (0.4 * np.cosh(steps)) * width[:, 0]
        return height + top + np.log(total / (prior[1] * np.sqrt(2 * np.pi)))

    def log_bfs(self, priors, points=18, correlations=8, knee=0.4, largest=14):
        """For each (location, scale, sd_scale). SDs by the midpoint rule in asinh(SD / knee), correlations by Gauss's.

        Over its correlations the integrand is even in each SD, so both rules converge geometrically.
        """
        steps = (np.arange(points) + 0.5) / points * np.arcsinh(largest / knee)
        rho, weights = special.roots_jacobi(correlations, 1, 1)
        axes = [(knee * np.sinh(steps), np.cosh(steps))] * self.sds
        axes += [(rho, weights / (1 - rho**2))] * (self.count - self.sds)
        grid, weights = (np.reshape(np.meshgrid(*each), (self.count, -1)).T for each in zip(*axes, strict=True))
        totals = np.full((len(priors), 2), -np.inf)
        for some in np.array_split(np.arange(len(grid)), 1 + len(grid) // 2000):
            found, sizes = self.conditionals(grid[some]), weights[some].prod(axis=1)
            logs = [[self.log_joint(grid[some], found, h, s) for h in ((m, r), None)] for m, r, s in priors]
            totals = np.logaddexp(totals, special.logsumexp(logs, axis=2, b=sizes))
        return totals[:, 0] - totals[:, 1]
