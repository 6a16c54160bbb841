"""The summaries that can stand for a factorial design's rows, and the limits on their size."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.errors import InputError
from bfsurface.models.anova.design import FactorialDesign
from bfsurface.models.base import Domain, Number, Numbers, Source, Text, whole
from bfsurface.text.grammar import counted

MAX_CELLS = 200
MAX_ROWS = 10**8
MAX_VALUES = 100_000  # In one list of a link.
MAX_PRODUCTS = 200 * MAX_VALUES
MAX_COVARIATES = 10
IRREGULAR = (
    "The design is too large for one so irregular. Average each subject's rows within a cell, "
    "leave out subjects who lack a cell, or use fewer levels or covariates."
)
SQUARES = Domain(0)
FACTORS = Text("factors", "Factors", "Their names, with commas between. By default A, B, C.", many=True, optional=True)
LEVELS = Numbers("levels", "Levels", "How many each factor has, such as 2,3.", whole(2, MAX_CELLS), limit=3)
WITHIN = Text("within", "Within subjects", "The factors that each subject meets in full.", many=True, default=())
SIZES = Numbers("sizes", "Group sizes", "One for each group, or one for all.", whole(1, MAX_ROWS), limit=MAX_CELLS)
Y_NAME = Text("y_name", "Name of the outcome", optional=True, hidden=True)


CELLS = Source(
    "cells",
    "Means and SDs",
    (
        Numbers("means", "Means", "Of independent groups. The last factor changes fastest.", limit=MAX_CELLS),
        Numbers("sds", "Standard deviations", "In the same order, or one for all.", SQUARES, limit=MAX_CELLS),
        SIZES,
        replace(LEVELS, help="For two or three factors: how many each has, such as 2,3.", optional=True),
        FACTORS,
    ),
    contains="each group's mean, standard deviation and size, and no rows of data",
)
F_VALUE = Source(
    "f",
    "One-way F",
    (
        Number("f", "F", "For independent groups of one size.", Domain(0, 1e12)),
        replace(SIZES, help="One for each group, such as 20,20,20."),
    ),
    contains="the F value and the groups' sizes, and no rows of data",
)
SUMS = Source(
    "sums",
    "ANOVA table",
    (
        FACTORS,
        LEVELS,
        WITHIN,
        Number("subjects", "Subjects", "In all. The design must be balanced.", whole(2, MAX_ROWS)),
        Number("replicates", "Replicates", "Rows for each subject in each cell.", whole(1, MAX_ROWS), default=1),
        Numbers("squares", "Sums of squares", "In the order A, B, C, A:B, A:C, B:C, A:B:C.", SQUARES, limit=7),
        Numbers(
            "error_squares",
            "Error sums of squares",
            "Between subjects, then of each within-subject term, then of any replicates.",
            SQUARES,
            limit=9,
        ),
        Y_NAME,
    ),
    contains="the columns' names, the design's size and its ANOVA table's sums of squares, and no rows of data",
)
PATTERNS = Source(
    "patterns",
    "Patterns",
    (
        FACTORS,
        LEVELS,
        WITHIN,
        Text("covariates", "Covariates", many=True, optional=True),
        Numbers("counts", "Rows in each condition, by pattern", domain=whole(0, MAX_ROWS), limit=MAX_VALUES),
        Numbers("sizes", "Subjects in each group, by pattern", domain=whole(0, MAX_ROWS), limit=MAX_VALUES),
        Numbers("means", "Means about the overall mean", limit=MAX_VALUES),
        Numbers("products", "Cross-products", default=(), limit=10 * MAX_VALUES),
        Number("residual_squares", "Sum of squares between replicates", domain=SQUARES, default=0),
        Numbers("residual_products", "The covariates' products between replicates", optional=True, limit=99),
        Y_NAME,
    ),
    hidden=True,
    contains="the columns' names, and counts, centred means and cross-products for each set of subjects who have the "
    "same numbers of rows in the same cells. Where such a set has only one or two subjects, these reveal their own "
    "cell means, less the overall mean, and their covariates in standard units, without their names",
)


def check_size(design: FactorialDesign, patterns: int, variables: int, name: str) -> None:
    """Refuse patterns whose means or products are too many to hold."""
    width = design.conditions * variables
    if patterns * width * design.groups > MAX_VALUES or patterns * width**2 > MAX_PRODUCTS:
        raise InputError(IRREGULAR, name)


def read_list(inputs: Mapping[str, Any], name: str, count: int, what: str, shared: bool = False) -> Floats:
    """An input that must hold `count` values or, if it may be `shared`, one for all."""
    values = np.empty(0) if inputs[name] is None else inputs[name]
    if values.size != count and not (shared and values.size == 1):
        raise InputError(f"{name} must list {counted(count, 'value')}, {what}, not {values.size:,}.", name)
    return np.broadcast_to(values, count)
