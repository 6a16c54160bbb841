"""The within-subject factors that the columns of a file with a row for each subject stand for."""

import itertools
import math
import re
from collections.abc import Sequence

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.errors import Answer, InputError, Question, quoted

Levels = list[tuple[str, ...]]  # The labels of each factor.
_PART = re.compile(r"\d+|[^\W\d_]+")


def read_factors(measures: Sequence[str], names: Sequence[str], counts: Floats | None) -> dict[str, tuple[str, ...]]:
    """Each factor's levels, the last factor changing fastest along `measures`. Their names label them, if they can."""
    from bfsurface.tables.message_lists import list_text

    crossed, order = _crossed_parts(measures)
    in_order = order == list(measures)
    as_named = {"measures": list_text(order), "levels": ",".join(str(len(own)) for own in crossed)}
    shape = " × ".join(f"({', '.join(own)})" for own in crossed)
    if counts is not None:
        sizes = [int(count) for count in counts]
    elif len(names) > 1:
        if len(names) != len(crossed):
            raise InputError(f"levels is needed: how many each of {quoted(', '.join(names))} has, as in 2,3.", "levels")
        sizes = [len(own) for own in crossed]
    elif crossed and not names:
        answers = [Answer(shape, as_named), Answer("One factor", {"levels": str(len(measures))})]
        raise Question(f"Are the measures one factor, or {len(crossed)} crossed ones: {shape}?", "levels", answers)
    else:
        sizes = [len(measures)]
    if math.prod(sizes) != len(measures):
        raise InputError(f"levels make {math.prod(sizes):,} conditions, but measures has {len(measures)}.", "levels")
    names = names or (["condition"] if len(sizes) == 1 else ["A", "B", "C"][: len(sizes)])
    if not len(set(names)) == len(names) == len(sizes):
        raise InputError(f"repeated_name must give each of levels, {len(sizes)} in all, its own name.", "repeated_name")
    if len(sizes) == 1:
        return {names[0]: tuple(measures)}
    if len(crossed) != len(sizes):
        return {name: tuple(map(str, range(1, size + 1))) for name, size in zip(names, sizes, strict=True)}
    if not in_order or sizes != [len(own) for own in crossed]:
        text = (
            f"The last factor changes fastest along measures, but their names say {shape}, which does not fit their "
            "order and levels. Go by the names? If they mislead, rename the columns."
        )
        raise Question(text, "measures", [Answer(shape, as_named)])
    return dict(zip(names, crossed, strict=True))


def _crossed_parts(measures: Sequence[str]) -> tuple[Levels, list[str]]:
    """For names such as low_pre or A1B2 that cross two or three parts in full: the parts, slowest first, and the
    names in that order."""
    parts = [_PART.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)) for name in measures]
    if len({len(own) for own in parts}) > 1:
        return [], []
    columns = [own for own in zip(*parts, strict=True) if len(set(own)) > 1]
    columns.sort(key=lambda own: np.count_nonzero(np.array(own[1:]) != np.array(own[:-1])))
    levels, named = [tuple(dict.fromkeys(own)) for own in columns], dict(zip(zip(*columns, strict=True), measures))  # noqa: B905
    if not (2 <= len(levels) <= 3 and len(named) == len(measures) == math.prod(map(len, levels))):
        return [], []
    return levels, [named[cell] for cell in itertools.product(*levels)]
