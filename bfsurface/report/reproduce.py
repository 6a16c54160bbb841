"""The Python and the shell command that give an analysis again."""

import keyword
import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote, urlencode

from bfsurface.analysis import Analysis
from bfsurface.analysis.attribution import remarks
from bfsurface.analysis.axis import Axis
from bfsurface.analysis.links import DEFAULT_BASE
from bfsurface.analysis.settings import SETTINGS
from bfsurface.models.base import Flag, Input, Number, Numbers
from bfsurface.text.numbers import format_exact

LONGEST_INPUTS = 3000  # characters
WIDTH = 88
_BARE = re.compile(r"\w[\w.:=+/-]*", re.ASCII)
# What sh and PowerShell read differently inside quotes, or what old PowerShell drops on its way to a program.
_UNQUOTABLE = re.compile(r'^-|["\\‘’‚‛“”„\x00-\x1f]|\'.*[$`!]|[$`!].*\'')


def saved_name(analysis: Analysis) -> str:
    """The name under which the page downloads the saved surface."""
    return f"{analysis.model.name}-surface.json"


def needs_saved(analysis: Analysis) -> bool:
    """Whether the inputs are too long to print, so that the recipes start from the saved surface."""
    return sum(map(len, analysis.model.words().values())) > LONGEST_INPUTS


def recipes(analysis: Analysis, saved: str = "") -> tuple[str, str]:
    """Python and a shell command that write the figure (for three axes, the grid), whatever defaults later are."""
    notes, out = list(remarks(analysis)), "surface.pdf" if len(analysis.vary) <= 2 else "surface.csv"
    if needs_saved(analysis):
        saved = saved or saved_name(analysis)
        notes.append(f"The inputs are too long to print. Put the saved surface, {saved}, in this folder first.")
        python = f'import bfsurface\n\nsurface = bfsurface.load("{saved}")\nsurface.save("{out}")\n'
        command = f"bfsurface surface {saved} --out {out}\n"
    else:
        python, command = _python(analysis, out), _command(analysis, out)
    comments = "".join(f"# {note}\n" for note in notes)
    return comments + python, comments + command


def _python(analysis: Analysis, out: str) -> str:
    model = analysis.model
    declared = {item.name: item for item in (*model.source.inputs, *model.options)}
    inputs = {name: _literal(declared[name], text) for name, text in model.words().items()}
    settings = {"vary": _ranges(analysis.axes)}
    settings |= {name: format_exact(analysis.prior[name]) for name in model.hyperparameters}
    if others := [axis for name, axis in analysis.ranges.items() if name not in analysis.vary]:
        settings["range"] = _ranges(others)
    settings["plausible"] = _ranges(analysis.plausible.values())
    words = {name: text for name, text in analysis.settings() if name not in settings}
    settings |= {item.name: _literal(item, words[item.name]) for item in SETTINGS if item.name in words}
    # A model from outside the package is known only once its module has been imported.
    module = type(model).__module__
    plugin = "" if module.split(".")[0] in ("bfsurface", "__main__") else f"import {module}\n"
    return (
        f"import bfsurface\n{plugin}\n{_call('model = bfsurface.model', [_string(model.name), *_keywords(inputs)])}\n"
        f'{_call("surface = model.surface", _keywords(settings))}\nsurface.save("{out}")\n'
    )


def _string(text: str) -> str:
    literal = repr(text)
    return literal if '"' in text else f'"{literal[1:-1]}"'


def _literal(declaration: Input, text: str) -> str:
    if isinstance(declaration, Numbers):
        return "[" + "\n        ".join(_lines(f"{number}," for number in text.split(",")))[:-1] + "]"
    if isinstance(declaration, Flag):
        return text.title()
    return text if isinstance(declaration, Number) else _string(text)


def _ranges(axes: Iterable[Axis]) -> str:
    pairs = [f"{_string(axis.name)}: ({format_exact(axis.low)}, {format_exact(axis.high)})" for axis in axes]
    line = "{" + ", ".join(pairs) + "}"
    return line if len(line) < WIDTH - 12 else "{\n" + "".join(f"        {pair},\n" for pair in pairs) + "    }"


def _keywords(values: Mapping[str, str]) -> list[str]:
    """Python folds the letters of a name that is not ASCII, so those are passed as text, as `lambda` must be."""
    return [
        f"{name}={value}"
        if name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
        else f"**{{{_string(name)}: {value}}}"
        for name, value in values.items()
    ]


def _call(function: str, arguments: list[str]) -> str:
    if len(line := f"{function}({', '.join(arguments)})") <= WIDTH:
        return line
    return f"{function}(\n    " + "\n    ".join(_lines(f"{argument}," for argument in arguments)) + "\n)"


def _command(analysis: Analysis, out: str) -> str:
    """One line that means the same in sh and PowerShell. Words that cannot be quoted for both go in a link."""
    words = [analysis.model.name, *(f"{name}={text}" for name, text in analysis.request.words)]
    if any(map(_UNQUOTABLE.search, words)):
        words = [f"{DEFAULT_BASE}/{analysis.model.name}?{urlencode(analysis.request.words, quote_via=quote)}"]
    quoted = (word if _BARE.fullmatch(word) else f'"{word}"' if "'" in word else f"'{word}'" for word in words)
    return f"bfsurface surface {' '.join(quoted)} --out {out}\n"


def _lines(parts: Iterable[str]) -> list[str]:
    """The parts with spaces between, in lines that never break inside one."""
    lines: list[str] = []
    for part in parts:
        if lines and len(lines[-1]) + len(part) < WIDTH - 6:
            lines[-1] += f" {part}"
        else:
            lines.append(part)
    return lines
