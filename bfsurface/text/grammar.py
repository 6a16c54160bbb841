"""Lists, capitals and plurals in English sentences."""

from collections.abc import Iterable


def join_words(items: Iterable[str], last: str = "and") -> str:
    """As in "a, b and c"."""
    *most, final = list(items) or [""]
    return f"{', '.join(most)} {last} {final}" if most else final


def capital(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the rest as it is."""
    return text[:1].upper() + text[1:]


def plural(noun: str, count: float) -> str:
    """The noun, with an s unless the count is 1."""
    return noun if count == 1 else f"{noun}s"


def counted(count: int, noun: str) -> str:
    """As in "1 row" or "1,200 rows"."""
    return f"{count:,} {plural(noun, count)}"
