"""Patterns as the flat lists that a link carries, and back."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bfsurface.arrays import Floats, Mask
from bfsurface.errors import InputError
from bfsurface.models.anova.design import FactorialDesign
from bfsurface.models.anova.patterns import Patterns
from bfsurface.models.anova.sources import check_size, read_list
from bfsurface.numerics.shortening import all_rounded


def _rounded(values: ArrayLike) -> list[float]:
    """Thirteen digits keep a link short, and change no Bayes factor that anyone could read."""
    return all_rounded(values, 13).tolist()


def _observed(counts: Floats, sizes: Floats) -> Mask:
    return (sizes[:, :, None] > 0) & (counts[:, None] > 0)


def _triangle(counts: Floats, variables: int) -> Mask:
    """Which of a pattern's products are kept: those of observed conditions, and each pair once."""
    seen = counts.repeat(variables) > 0
    return np.triu(np.outer(seen, seen)).reshape(counts.size, variables, counts.size, variables)


def _symmetric(upper: Floats) -> Floats:
    return upper + np.triu(upper, 1).mT


def pack(data: Patterns) -> dict[str, Any]:
    """The inputs of `SUMS` for balanced data without covariates, and otherwise those of `PATTERNS`."""
    if table := data.anova_table():
        squares = {"squares": _rounded(table.squares), "error_squares": _rounded(table.errors)}
        return {"subjects": table.subjects, "replicates": table.replicates, **squares}
    variables = len(data.residual)
    upper = np.triu_indices(variables)
    products = (
        data.stratum_products(p)[:, *upper].ravel()
        if data.even[p]
        else data.products[p][_triangle(data.counts[p], variables)]
        for p in np.flatnonzero(data.has_products).tolist()
    )
    return {
        "counts": data.counts.ravel(),
        "sizes": data.sizes.ravel(),
        "means": _rounded(data.means[_observed(data.counts, data.sizes)].ravel()),
        "products": _rounded(np.concatenate([[], *products])),
        "residual_squares": _rounded(data.residual[-1, -1])[0],
    } | ({"residual_products": _rounded(data.residual[upper][:-1])} if data.covariates and data.replicated else {})


def unpack(design: FactorialDesign, inputs: Mapping[str, Any]) -> Patterns:
    """The patterns that `pack` wrote, checked against the design."""
    width, count = design.conditions, max(1, inputs["counts"].size // design.conditions)
    variables = len(inputs["covariates"] or ()) + 1
    check_size(design, count, variables, "counts")
    counts = read_list(inputs, "counts", count * width, "one for each pattern and condition").reshape(count, -1)
    sizes = read_list(inputs, "sizes", count * design.groups, "one for each pattern and group").reshape(count, -1)
    if not (counts.any(axis=1).all() and sizes.any(axis=1).all()):
        raise InputError("counts and sizes leave an empty pattern.", "counts")
    observed = _observed(counts, sizes)
    means, products = np.zeros((*observed.shape, variables)), np.zeros((count, width, variables, width, variables))
    what = "one for each observed pattern, group, condition and variable"
    means[observed] = read_list(inputs, "means", int(observed.sum()) * variables, what).reshape(-1, variables)
    data = Patterns(design, counts, sizes, means, products, _residual(inputs, variables, counts.max() > 1))
    _fill_products(data, inputs)
    if not np.allclose(data.total_products[:-1, :-1] / data.count, np.eye(data.covariates), atol=1e-6):
        raise InputError("means and products do not hold standardised covariates.", "products")
    return data


def _residual(inputs: Mapping[str, Any], variables: int, replicated: bool) -> Floats:
    if inputs["residual_squares"] and not replicated:
        raise InputError("residual_squares must be 0 without replicates.", "residual_squares")
    residual, upper = np.zeros((variables, variables)), np.triu_indices(variables)
    others = read_list(inputs, "residual_products", upper[0].size - 1 if replicated else 0, "one for each pair")
    residual[upper] = np.r_[others, inputs["residual_squares"]] if replicated else 0
    return _check_products(_symmetric(residual), "residual_products")


def _fill_products(data: Patterns, inputs: Mapping[str, Any]) -> None:
    design, has_products, even, variables = (
        data.design,
        np.flatnonzero(data.has_products),
        data.even,
        len(data.residual),
    )
    seen, upper = np.count_nonzero(data.counts, axis=1) * variables, np.triu_indices(variables)
    lengths = np.where(even, len(design.strata) * upper[0].size, seen * (seen + 1) // 2)[has_products]
    values = read_list(inputs, "products", int(lengths.sum()), "for the patterns that subjects share")
    units = np.array([design.projection(stratum) / design.df(stratum) for stratum in design.strata])
    square = data.products.reshape(len(even), design.conditions * variables, -1)
    for pattern, own in zip(has_products, np.split(values, np.cumsum(lengths)), strict=False):
        if even[pattern]:
            by_stratum = np.zeros((len(units), variables, variables))
            by_stratum[:, *upper] = own.reshape(len(units), -1)
            data.products[pattern] = np.einsum("suv,sij->iujv", _symmetric(by_stratum), units)
        else:
            data.products[pattern][_triangle(data.counts[pattern], variables)] = own
            square[pattern] = _symmetric(square[pattern])
    _check_products(square[has_products], "products")


def _check_products(products: Floats, name: str) -> Floats:
    roots = np.linalg.eigvalsh(products)
    if (roots[..., 0] < -1e-10 * roots[..., -1]).any():
        raise InputError(f"{name} are not the cross-products of any data.", name)
    return products
