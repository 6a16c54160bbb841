"""From the words on a command line to an analysis."""

from collections.abc import Sequence
from pathlib import Path

from bfsurface import progress
from bfsurface.analysis import Analysis, Request, links
from bfsurface.analysis.opening import open_analysis, resolve
from bfsurface.analysis.request import Word
from bfsurface.errors import InputError, quoted
from bfsurface.storage.files import paths_among


def split_words(words: Sequence[str], links_too: bool = False) -> tuple[list[str], tuple[Word, ...]]:
    """The files and perhaps links, which come first, and the name=value pairs."""

    def is_pair(word: str) -> bool:
        link = links_too and links.looks_like_link(word.partition("=")[0])
        return "=" in word and not link and not Path(word[:250]).is_file()

    count = next((i for i, word in enumerate(words) if is_pair(word)), len(words))
    if stray := [word for word in words[count:] if "=" not in word]:
        raise InputError(f"{quoted(stray[0])} is not of the form name=value. Files come before those.")
    pairs = (word.partition("=") for word in words[count:])
    return list(words[:count]), tuple((name.strip(), text) for name, _, text in pairs)


def input_files(model: str, words: Sequence[str]) -> tuple[Path, ...]:
    """The files that `read` would open."""
    return paths_among([model] if model.lower().endswith(".json") else split_words(words)[0])


def read(model: str, words: Sequence[str]) -> Analysis:
    """`model` is a model's name, a link or a saved surface."""
    files, pairs = split_words(words)
    if links.looks_like_link(model) or model.lower().endswith(".json"):
        if files:
            raise InputError(f"A link or saved surface has its data already, so {quoted(files[0])} cannot be used.")
        return open_analysis(model, pairs)
    with progress.bar():
        return resolve(Request(model, pairs), files or None)
