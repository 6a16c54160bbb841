"""Each summary of a factorial design, checked and read into an ANOVA table or into patterns."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.errors import InputError, quoted
from bfsurface.models.anova.design import AnovaTable, FactorialDesign
from bfsurface.models.anova.packing import unpack
from bfsurface.models.anova.patterns import Patterns
from bfsurface.models.anova.sources import CELLS, F_VALUE, LEVELS, MAX_CELLS, SIZES, SUMS, read_list
from bfsurface.models.base.sources import Source


def read_names(inputs: Mapping[str, Any]) -> tuple[str, ...]:
    """The factors' names: as given, or else A, B, C. A lone factor is "group", unless `within` or `test` names it."""
    count = 1 if inputs.get("levels") is None else len(inputs["levels"])
    lone = (*inputs.get("within", ()), "A" if inputs["test"] in ("A", "a") else "group")[0]
    names = inputs.get("factors") or (lone if count == 1 else "A", "B", "C")[:count]
    if not count:
        raise LEVELS.refuse("an empty list")
    if len(set(names)) != count or len(names) != count:
        given = quoted(", ".join(names))
        raise InputError(f"factors must be {count} different names, one for each of levels, not {given}.", "factors")
    return names


def read_data(source: Source, inputs: Mapping[str, Any]) -> AnovaTable | Patterns:
    """A summary's sufficient statistics. Balanced data without covariates always give an ANOVA table."""
    if source == F_VALUE:
        return _read_f(inputs["f"], inputs["sizes"])
    names, within = read_names(inputs), inputs.get("within", ())
    levels = [len(inputs["means"])] if inputs["levels"] is None else inputs["levels"]
    if min(levels) < 2:
        raise InputError("means must list at least two groups.", "means")
    if math.prod(levels) > MAX_CELLS:
        raise InputError(f"levels must make at most {MAX_CELLS} cells, not {math.prod(levels):,.0f}.", "levels")
    if unknown := [name for name in within if name not in names]:
        raise InputError(f"within must be among {', '.join(map(quoted, names))}, not {quoted(unknown[0])}.", "within")
    design = FactorialDesign(tuple(map(int, levels)), tuple(f for f, name in enumerate(names) if name in within))
    if source == SUMS:
        return _read_sums(design, inputs)
    data = (_read_cells if source == CELLS else unpack)(design, inputs)
    return data.anova_table() or data


def _read_f(f: float, sizes: Floats) -> AnovaTable:
    if sizes.size < 2 or np.ptp(sizes) or sizes[0] < 2:
        raise InputError(
            f"sizes must list two or more equal groups of two or more, not {quoted(SIZES.write(sizes))}. "
            "With unequal groups F is not enough: give their means and SDs.",
            "sizes",
        )
    total, groups = int(sizes.sum()), sizes.size
    return AnovaTable(
        FactorialDesign((groups,)), total, 1, np.array([f * (groups - 1)]), np.array([total - groups], dtype=float)
    )


def _read_sums(design: FactorialDesign, inputs: Mapping[str, Any]) -> AnovaTable:
    subjects, replicates = inputs["subjects"], inputs["replicates"]
    if subjects % design.groups:
        raise InputError(f"subjects must split evenly into {design.groups} groups, not {subjects:,}.", "subjects")
    squares = read_list(inputs, "squares", len(design.terms), "one for each main effect and interaction")
    errors = read_list(inputs, "error_squares", len(design.strata) + (replicates > 1), "one for each error term")
    if subjects == design.groups and errors[: len(design.strata)].any():
        raise InputError("error_squares must be 0 where there is one subject in each group.", "error_squares")
    return AnovaTable(design, subjects, replicates, squares, errors)


def _read_cells(design: FactorialDesign, inputs: Mapping[str, Any]) -> Patterns:
    means = read_list(inputs, "means", design.groups, "one for each cell")
    sds, sizes = (read_list(inputs, name, design.groups, "one for each cell", shared=True) for name in ("sds", "sizes"))
    products = np.full((1, 1, 1, 1, 1), (sizes - 1) @ sds**2)
    return Patterns(
        design, np.ones((1, 1)), sizes[None], means[None, :, None, None] - means[0], products, np.zeros((1, 1))
    )
