"""The kinds of value that a saved surface is made of, each with its limit."""

import re
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from bfsurface.arrays import Floats

LARGEST = 1e150  # Products of such numbers cannot overflow.
MOST_CELLS = 1_100_000
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ufffe\uffff]")

Item = TypeVar("Item")
Few = Annotated[list[Item], Field(max_length=200, fail_fast=True)]
Many = Annotated[list[Item], Field(max_length=MOST_CELLS, fail_fast=True)]
Real = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Label = Annotated[str, Field(max_length=400), AfterValidator(lambda text: _UNPRINTABLE.sub(" ", text))]
Prose = Annotated[str, Field(max_length=5000), AfterValidator(lambda text: _UNPRINTABLE.sub(" ", text))]


class StrictRecord(BaseModel):
    """A strictly validated, immutable part of a saved surface."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def require(condition: Any, problem: str) -> None:
    """Raise a `ValueError`, which pydantic reports with its location, unless the condition holds."""
    if not condition:
        raise ValueError(problem)


def array(values: Any) -> Floats:
    """A float array, with NaN for each None."""
    return np.array(values, dtype=float)
