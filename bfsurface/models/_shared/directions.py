"""A test that has a direction never takes it from the alphabet."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from bfsurface.errors import Answer, Question, quoted
from bfsurface.models.base.declarations import is_given

if TYPE_CHECKING:
    from bfsurface.tables import Understanding

# Outcomes that say for themselves which is the success.
FAILURE_AND_SUCCESS = (("0", "1"), ("no", "yes"), ("false", "true"), ("n", "y"), ("failure", "success"))
_CHOSEN_BY = "chosen by"
_ASKED = {
    "success": ("Which value of {} counts as a success", "Count {0}"),
    "baseline": ("Which value of {} is the baseline, to be subtracted", "{1} minus {0}"),
}


def note_alphabet(understood: "Understanding", inputs: Mapping[str, Any]) -> None:
    """Mark each `success` or `baseline` that a model noted as its choice, where only the alphabet made it."""
    for use in understood.columns.values():
        if use.order == "alphabetical" and use.levels == 2:
            evident = tuple(label.casefold() for label in use.counts) in FAILURE_AND_SUCCESS
            for name in _ASKED.keys() & use.choices.keys():
                if not (is_given(inputs.get(name)) or (evident and name == "success")):
                    use.choices[_CHOSEN_BY] = "the alphabet"


def check_direction(understood: "Understanding") -> None:
    """Ask for the first choice that `note_alphabet` marked."""
    for name, (question, label) in _ASKED.items():
        for column, use in understood.columns.items():
            if name in use.choices and _CHOSEN_BY in use.choices:
                labels = list(use.counts)
                answers = [Answer(label.format(*pair), {name: pair[0]}) for pair in (labels, labels[::-1])]
                reason = "This test has a direction, and the file gives these values no order."
                error = Question(f"{question.format(quoted(column))}? {reason}", name, answers)
                error.understood = understood
                raise error
