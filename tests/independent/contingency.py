"""Gunel and Dickey's Bayes factors as Jamil et al. (2017) print them, in 60 digits."""

import mpmath
import numpy as np


def _log_beta(shapes):
    return sum(map(mpmath.loggamma, shapes)) - mpmath.loggamma(sum(shapes))


def _log_ratio(counts, shape):
    return _log_beta([count + shape for count in counts]) - _log_beta([shape] * len(counts))


@mpmath.workdps(60)
def log_bf(counts, a, sampling):
    counts, a = np.array(counts).astype(int), mpmath.mpf(a)
    if sampling == "columns":
        return log_bf(counts.T, a, "rows")
    (i, j), total, cells = counts.shape, int(counts.sum()), counts.ravel().tolist()
    by_column = _log_ratio(counts.sum(axis=0).tolist(), i * a - (i - 1))
    if sampling == "rows":
        return float(sum(_log_ratio(row, a) for row in counts.tolist()) - by_column)
    margins = by_column + _log_ratio(counts.sum(axis=1).tolist(), j * a - (j - 1))
    if sampling == "total":
        return float(_log_ratio(cells, a) - margins)
    df = (i - 1) * (j - 1)
    whole = mpmath.loggamma(i * j * a - df + total) - mpmath.loggamma(i * j * a - df)
    each = sum(mpmath.loggamma(a + count) - mpmath.loggamma(a) for count in cells)
    return float(each - whole - margins - df * mpmath.log(1 + total / (i * j * a)))
