"""Messages name inputs as Python and the command line do. On the page, they name the controls by their labels."""

import re
from collections.abc import Mapping

from bfsurface.errors import InputError, Question
from bfsurface.models.base import Choice, Input, Number

# What a message quotes is the user's own text, and stays as it is.
_TOKEN = re.compile(
    r"(?<!\w)'[^']*'(?!\w)"
    r"|(?<![\w“-])(?P<name>[a-z][a-z0-9_]*)(?![\w-])(?:=(?P<value>[\w.-]*\w)|(?P<gloss> \([^()]*\)))?"
)
_AS_SUBJECT = re.compile(r" (must|may|needs|takes|has no default|is needed|=) ")
_AS_OBJECT = re.compile(r"\b([Gg]ive( either)?|[Ss]et|[Nn]ame \w+ in|named in|range of|[Ll]eave out|In) $")


def by_label(text: str, items: Mapping[str, Input], about: str | None = None) -> str:
    """The text with labels for the names of these inputs. `about` names the input at fault, if there is one.

    Many names are plain words too, such as test or scale. Those count only where the sentence uses them as names.
    """

    def replaced(found: re.Match[str]) -> str:
        name, value, gloss = found["name"], found["value"], found["gloss"] or ""
        if not (item := items.get(name)):
            return f"{name}{by_label(gloss, items)}" if gloss else found[0]
        glossed = gloss.lower() == f" ({item.label.lower()})"
        as_name = _AS_SUBJECT.match(text, found.end()) or _AS_OBJECT.search(text[: found.start()])
        article = text[: found.start()].lower().endswith(("the ", "a ", "each ", "this ", "one "))
        opens = name == about and not found.start()
        if not (value or glossed or opens or not name.isalpha() or (as_name and not article)):
            return f"{name}{by_label(gloss, items)}"
        label = f"“{item.title if isinstance(item, Number) else item.label}”"
        if value:
            return f"{label} set to {item.options.get(value, value) if isinstance(item, Choice) else value}"
        return label if glossed else label + by_label(gloss, items)

    return _TOKEN.sub(replaced, text)


def relabelled(error: InputError, items: Mapping[str, Input]) -> InputError:
    """The same error in the page's words."""
    if isinstance(error, Question):
        error.text = by_label(error.text, items, error.name)
    else:
        error.args = (by_label(str(error), items, error.name),)
    return error
