"""Questions about the data: how one is shown, what an answer does to the state, and how it is taken back."""

from typing import Any

from dash import html

from bfsurface import models
from bfsurface.errors import Question
from bfsurface.models.base import Text
from bfsurface.web.controls import aria, edit_button
from bfsurface.web.page import Page, source_of
from bfsurface.web.resets import declared
from bfsurface.web.state import Answered, State

LIST = Text("list", "List", many=True, limit=2**18)


def question(page: Page) -> list[Any]:
    """The open question, with a button for each answer."""
    asked = page.problem
    if not isinstance(asked, Question):
        return []
    replies = (Answered(question=asked.text, label=each.label, words=dict(each.words)) for each in asked.answers)
    buttons = [edit_button(reply.label, name="answer", value=reply.model_dump_json()) for reply in replies]
    hint = "The result depends on it. You can change your answer later, under Data."
    return asking("A question about your data", asked.text, buttons, hint)


def asking(title: str, text: str, buttons: list[Any], hint: str) -> list[Any]:
    """A question as the page puts it, above the buttons that answer it."""
    row = html.Div(buttons, className="answers", role="group", **aria(label="Answers"))
    return [html.H2(title), html.P(text, className="asked"), row, html.P(hint, className="help")]


def given(state: State) -> list[Any]:
    """The answers that still hold, each with a button that brings its question back."""
    holding = ((str(number), answer) for number, answer in enumerate(state.answers) if _holds(state, answer))
    texts = {number: [html.Small(answer.question), html.B(answer.label)] for number, answer in holding}
    return changeable("Your answers", "unanswer", texts)


def changeable(label: str, group: str, texts: dict[str, list[Any]]) -> list[Any]:
    """A list of what the user has said. Each item's Change button sends the edit of this group with the item's name."""
    items = [html.Li([*texts[name], edit_button("Change", "quiet small", group=group, name=name)]) for name in texts]
    return [html.Ul(items, className="answered", **aria(label=label))] if items else []


def accept(state: State, answer: Answered) -> None:
    """Sets the answer's inputs. They may belong to another source, which then opens with what was typed so far."""
    words = state.words()
    answer.before = {name: words.get(name, "") for name in answer.words}
    state.put(answer.words)
    state.answers = [*(earlier for earlier in state.answers if _holds(state, earlier)), answer]
    if answer.words.keys() - declared(state).keys():
        kind, answer.source = state.kind, state.source
        names = state.words().keys() & models.input_names(kind)
        state.source = models.choose_source(kind, names, with_table=bool(source_of(state).reduce)).name


def withdraw(state: State, number: str) -> None:
    """Takes one answer back. In a list, what later answers added stays."""
    for answer in [each for index, each in enumerate(state.answers) if str(index) == number]:
        state.answers.remove(answer)
        for name, text in answer.before.items():
            added = _added(state, answer, name)
            rest = [item for item in LIST.read(state.words().get(name, "")) if item not in added]
            state.put({name: LIST.write(rest) if added else text})
        if answer.source:
            state.source = answer.source


def _added(state: State, answer: Answered, name: str) -> set[str]:
    """The items that the answer added to a list, if that is all it did to this input."""
    old, new = set(LIST.read(answer.before[name])), set(LIST.read(answer.words[name]))
    return new - old if getattr(declared(state).get(name), "many", False) and old < new else set()


def _holds(state: State, answer: Answered) -> bool:
    words = state.words()
    return all(
        words.get(name, "") == text
        or bool((added := _added(state, answer, name)) and added <= set(LIST.read(words.get(name, ""))))
        for name, text in answer.words.items()
    )
