"""Lists, capitals and plurals in English sentences."""

from collections.abc import Iterable

NAME_LENGTH = 60


def join_words(items: Iterable[str], last: str = "and") -> str:
    """As in "a, b and c"."""
    *most, final = list(items) or [""]
    return f"{', '.join(most)} {last} {final}" if most else final


def capital(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the rest as it is."""
    return text[:1].upper() + text[1:]


def short_name(name: str, limit: int = NAME_LENGTH) -> str:
    """A name of at most `limit` characters. A longer one ends in "…", after a whole word if one ends late enough."""
    if len(name) <= limit:
        return name
    end = max(name.rfind(gap, limit // 2, limit) for gap in " _")
    return name[: end if end > 0 else limit - 1].rstrip(" ,;:_") + "…"


def plural(noun: str, count: float) -> str:
    """The noun, with an s unless the count is 1."""
    return noun if count == 1 else f"{noun}s"


def counted(count: int, noun: str) -> str:
    """As in "1 row" or "1,200 rows"."""
    return f"{count:,} {plural(noun, count)}"
