"""Patterns as the flat lists that a link carries, and back."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bfsurface.arrays import Floats, Mask
from bfsurface.errors import InputError
from bfsurface.models.anova.design import FactorialDesign
from bfsurface.models.anova.patterns import Patterns
from bfsurface.models.anova.sources import IRREGULAR, MAX_VALUES, read_list
from bfsurface.numerics.shortening import all_rounded


def _rounded(values: ArrayLike) -> list[float]:
    """Thirteen digits keep a link short, and change no Bayes factor that anyone could read."""
    return all_rounded(values, 13).tolist()


def _observed(counts: Floats, sizes: Floats) -> Mask:
    return (sizes[:, :, None] > 0) & (counts[:, None] > 0)


def _triangle(counts: Floats) -> Mask:
    return np.triu(np.outer(counts, counts) > 0)


def pack(data: Patterns) -> dict[str, Any]:
    """The inputs of `SUMS` for balanced data, and otherwise those of `PATTERNS`."""
    if table := data.balanced():
        squares = {"squares": _rounded(table.squares), "error_squares": _rounded(table.errors)}
        return {"subjects": table.subjects, "replicates": table.replicates, **squares}
    products = (
        data.stratum_squares(p) if data.even[p] else data.products[p][_triangle(data.counts[p])]
        for p in np.flatnonzero(data.has_products).tolist()
    )
    return {
        "counts": data.counts.ravel(),
        "sizes": data.sizes.ravel(),
        "means": _rounded(data.means[_observed(data.counts, data.sizes)]),
        "products": _rounded(np.concatenate([[], *products])),
        "residual_squares": _rounded(data.residual)[0],
    }


def unpack(design: FactorialDesign, inputs: Mapping[str, Any]) -> Patterns:
    """The patterns that `pack` wrote, checked against the design."""
    width, count = design.conditions, max(1, inputs["counts"].size // design.conditions)
    if count * width * design.groups > MAX_VALUES:
        raise InputError(IRREGULAR, "counts")
    counts = read_list(inputs, "counts", count * width, "one for each pattern and condition").reshape(count, -1)
    sizes = read_list(inputs, "sizes", count * design.groups, "one for each pattern and group").reshape(count, -1)
    if not (counts.any(axis=1).all() and sizes.any(axis=1).all()):
        raise InputError("counts and sizes leave an empty pattern.", "counts")
    observed = _observed(counts, sizes)
    means, products = np.zeros(observed.shape), np.zeros((count, width, width))
    means[observed] = read_list(
        inputs, "means", int(observed.sum()), "one for each observed pattern, group and condition"
    )
    data = Patterns(design, counts, sizes, means, products, inputs["residual_squares"])
    if data.residual and not data.replicated:
        raise InputError("residual_squares must be 0 without replicates.", "residual_squares")
    _fill_products(data, inputs)
    return data


def _fill_products(data: Patterns, inputs: Mapping[str, Any]) -> None:
    design, has_products, even = data.design, np.flatnonzero(data.has_products), data.even
    seen = np.count_nonzero(data.counts, axis=1)
    lengths = np.where(even, len(design.strata), seen * (seen + 1) // 2)[has_products]
    values = read_list(inputs, "products", int(lengths.sum()), "for the patterns that subjects share")
    units = np.array([design.projection(stratum) / design.df(stratum) for stratum in design.strata])
    for pattern, own in zip(has_products, np.split(values, np.cumsum(lengths)), strict=False):
        matrix = data.products[pattern]
        if even[pattern]:
            matrix[:] = np.tensordot(own, units, 1)
        else:
            matrix[_triangle(data.counts[pattern])] = own
            matrix += np.triu(matrix, 1).T
    roots = np.linalg.eigvalsh(data.products)
    if (roots[:, 0] < -1e-10 * roots[:, -1]).any():
        raise InputError("products are not the cross-products of any data.", "products")
