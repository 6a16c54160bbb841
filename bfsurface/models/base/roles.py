"""What part a model's columns play, and what data the model suits. The page leads from model to model by these."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

Role = Literal["outcome", "predictors", "covariates", "groups"]
OutcomeKind = Literal["measurement", "binary", "count"]


@dataclass(frozen=True)
class Suits:
    """The data that a model on the term layer is right for.

    It tests one column, or `several` at once, and takes rows that are independent, or `repeated` within groups. One
    that `selects` weighs each predictor against all the others. An `invitation` is a question that leads to it
    whatever the data. Giving one of `outcome_inputs` says that the outcome is one of its `outcomes`.
    """

    outcomes: tuple[OutcomeKind, ...] = ("measurement",)
    several: bool = False
    repeated: bool = False
    selects: bool = False
    invitation: str = ""
    outcome_inputs: tuple[str, ...] = ()


class RoleHooks:
    """`roles` is by the name of a column input. With `suits`, data that do not fit lead to a model that they do."""

    suits: ClassVar[Suits | None] = None
    compares_repeated_categories: ClassVar[bool] = False  # For a predictor of many categories within groups.
    roles: ClassVar[Mapping[str, Role]] = {
        "y": "outcome",
        "x": "predictors",
        "predictors": "predictors",
        "factors": "predictors",
        "group": "predictors",
        "covariates": "covariates",
        "groups": "groups",
        "subject": "groups",
    }
