"""Messages name inputs as Python and the command line do. On the page, they name the controls by their labels."""

import re
from collections.abc import Mapping

from bfsurface.errors import InputError, Question
from bfsurface.models.base import Choice, Input, Number
from bfsurface.text.grammar import capital

# What a message quotes is the user's own text, and stays as it is.
_TOKEN = re.compile(
    r"(?<!\w)'[^']*'(?!\w)"
    r"|(?<![\w“-])(?P<name>[a-z][a-z0-9_]*)(?![\w-])(?:=(?P<value>[\w.-]*\w)|(?P<gloss> \([^()]*\)))?"
)
_CLAUSE = re.compile(r"(^|[.:] |, so )$")
_VERB = re.compile(r" (must|may|needs|takes|has no default|is needed) ")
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
        before, after = text[: found.start()], text[found.end() :]
        as_subject = (name == about and not before) or (_CLAUSE.search(before) and _VERB.match(after))
        as_code = value or after.startswith(" = ") or not name.isalpha()
        if not (glossed or as_subject or as_code or _AS_OBJECT.search(before)):
            return f"{name}{by_label(gloss, items)}"
        label = _short_label(item)
        if value:
            return f"{label} set to {item.options.get(value, value) if isinstance(item, Choice) else value}"
        return label if glossed else label + by_label(gloss, items)

    return _TOKEN.sub(replaced, text)


def _short_label(item: Input) -> str:
    """Without its unit, or the "Or" that ties it to the control above."""
    label = (item.title if isinstance(item, Number) else item.label).partition(", in ")[0]
    return f"“{capital(re.sub('^(Or|And) ', '', label))}”"


def relabelled(error: InputError, items: Mapping[str, Input]) -> InputError:
    """The same error in the page's words."""
    if isinstance(error, Question):
        error.text = by_label(error.text, items, error.name)
    else:
        error.args = (by_label(str(error), items, error.name),)
    return error
