"""ArviZ's and xarray's draws as a table."""

import itertools
from typing import Any

from bfsurface.errors import InputError
from bfsurface.tables.limits import MAX_CELLS, MAX_COLUMNS


def posterior_frame(data: Any) -> Any:
    """ArviZ's or xarray's data as a DataFrame with `chain` and a column for each element, named as in `beta[0]`.

    Neither library is imported, and other data is returned as it is.
    Variables are taken smallest first, and those that no longer fit in a table, such as pointwise terms, are left out.
    """
    import pandas as pd

    group = getattr(data, "posterior", data)
    if not hasattr(group, "data_vars"):
        return data
    if "sample" in getattr(group, "dims", ()):  # as `arviz.extract` leaves them
        group = group.unstack("sample")
    variables = {name: values for name, values in group.data_vars.items() if {"chain", "draw"} <= set(values.dims)}
    if not variables:
        raise InputError("The data hold no posterior variable with the dimensions chain and draw.")
    chains, draws = group.sizes["chain"], group.sizes["draw"]
    columns: dict[str, Any] = {"chain": pd.RangeIndex(chains).repeat(draws)}
    if "diverging" in getattr(data, "sample_stats", ()):
        columns["divergent__"] = data.sample_stats["diverging"].transpose("chain", "draw").values.ravel().astype(int)
    for name, values in sorted(variables.items(), key=lambda item: item[1].size):
        values = values.transpose("chain", "draw", ...)
        width = len(columns) + values.size // max(chains * draws, 1)
        if not values.size or width > MAX_COLUMNS or width * (chains * draws + 1) > MAX_CELLS:
            continue
        labels = itertools.product(*(map(str, values[dimension].values) for dimension in values.dims[2:]))
        for label, column in zip(labels, values.values.reshape(chains * draws, -1).T, strict=True):
            columns[f"{name}[{', '.join(label)}]" if label else str(name)] = column
    return pd.DataFrame(columns)
