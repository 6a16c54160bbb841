"""What a model's file needs."""

from bfsurface.models.base.cost import Budget, Cost
from bfsurface.models.base.declarations import (
    DATA,
    FILE,
    POSITIVE,
    PROBABILITY,
    REAL,
    UNITS,
    Choice,
    Column,
    Domain,
    Flag,
    Input,
    Number,
    Numbers,
    Text,
    whole,
)
from bfsurface.models.base.evaluation import Evaluation, exact
from bfsurface.models.base.hooks import Mark
from bfsurface.models.base.model import Description, Model
from bfsurface.models.base.sources import Example, Reading, Reduction, Source

__all__ = [
    "DATA",
    "FILE",
    "POSITIVE",
    "PROBABILITY",
    "REAL",
    "UNITS",
    "Budget",
    "Choice",
    "Column",
    "Cost",
    "Description",
    "Domain",
    "Evaluation",
    "Example",
    "Flag",
    "Input",
    "Mark",
    "Model",
    "Number",
    "Numbers",
    "Reading",
    "Reduction",
    "Source",
    "Text",
    "exact",
    "whole",
]
