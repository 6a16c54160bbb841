"""What `bfsurface models` prints."""

from collections.abc import Iterable, Iterator

from bfsurface import models
from bfsurface.analysis.loading import load
from bfsurface.models.base import Choice, Input, Model, Number
from bfsurface.text.numbers import format_number


def overview() -> Iterator[str]:
    for question, kinds in models.by_question().items():
        yield question
        yield from (f"  {kind.name:<17}{kind.title}" for kind in kinds)
    yield "\nFor a model's inputs, hyperparameters and defaults: bfsurface models MODEL"


def details(kind: type[Model]) -> Iterator[str]:
    yield f"{kind.name}: {kind.title}"
    for source in kind.sources:
        if not source.hidden:
            yield f"\nInputs: {source.label}{' (give FILE)' * bool(source.reduce)}"
            yield from _lines(source.inputs)
    if kind.options:
        yield "\nInputs that choose the test"
        yield from _lines(kind.options)
    if given := models.starting_inputs(kind):
        yield f"\nHyperparameters (defaults for example={given['example']}; they may follow your data and options)"
    elif kind.question:
        yield "\nHyperparameters (defaults for the default inputs; they may follow your data)"
    if kind.question:
        yield from _lines(load(kind.name, None, given)[0].hyperparameters.values())
    if kind.examples:
        yield "\nExamples"
        yield from (f"  example={example.name}: {example.title}\n      {example.credit}" for example in kind.examples)


def _lines(declarations: Iterable[Input]) -> Iterator[str]:
    for item in declarations:
        if item.hidden:
            continue
        default = item.default
        text = (
            format_number(default, 6)
            if isinstance(default, float)
            else item.write(item.read(default))
            if default is not None
            else ""
        )
        facts = [f"default {text}" if text else "required" if item.required else "optional"]
        if isinstance(item, Choice):
            facts.insert(0, item.allowed)
        if isinstance(item, Number) and item.view:
            facts.append(
                f"viewed from {format_number(item.view[0])} to {format_number(item.view[1])}{', log axis' * item.log}"
            )
        yield f"  {item.name:<17}{item.label}. {item.help}".rstrip() + f" [{'; '.join(facts)}]"
