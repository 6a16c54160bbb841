"""Text in printed figures: fonts that have every letter, line breaks, and fonts inside an SVG."""

import base64
import html
import io
import re
from functools import cache, lru_cache

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties
from matplotlib.ft2font import LoadFlags

FAMILY = "DejaVu Sans"  # It comes with matplotlib, and has Greek, Cyrillic, subscripts and the mathematical signs.


def _file(family: str) -> str:
    return font_manager.findfont(FontProperties(family=[family], style="normal", weight="normal"))


@cache
def _installed() -> list[str]:
    """The upright fonts. The "Last Resort" font has a box for every letter."""
    fonts = font_manager.fontManager.ttflist
    plain = (font for font in fonts if (font.style, font.weight) == ("normal", 400))
    return sorted({font.name for font in plain if not font.name.startswith(("Last Resort", "cm", "STIXNon"))})


@lru_cache(maxsize=4096)
def _letter(letter: str) -> tuple[str, float] | None:
    """The first font that has a letter, and its width there in ems."""
    for family in (FAMILY, *_installed()):
        font = font_manager.get_font(_file(family))
        if font.get_char_index(ord(letter)) and font.scalable:
            font.set_size(100, 72)
            return family, font.load_char(ord(letter), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100
    return None


def legible(text: str) -> str:
    """A letter that no font here has is written as its code, which says more than an empty box."""
    return "".join(letter if letter == "\n" or _letter(letter) else f"<U+{ord(letter):04X}>" for letter in text)


def families(text: str) -> list[str]:
    """The font families that together have every letter of a text."""
    return list(dict.fromkeys([FAMILY, *(found[0] for found in map(_letter, text.replace("\n", "")) if found)]))


def width(text: str) -> float:
    """In ems, without kerning."""
    return sum(found[1] for found in map(_letter, legible(text)) if found)


def wrapped(text: str, ems: float, most_lines: int = 40) -> str:
    """Broken at spaces, or inside a word that is too long, and never inside "ln BF₁₀ = 2 × 10⁸"."""
    lines, word_length = [""], max(1, int(ems / 1.1))
    for gap, word in re.findall(rf"( *)((?: [=×] | (?=BF)|[^ ]){{1,{word_length}}})", legible(text)):
        if lines[-1] and width(lines[-1] + gap + word) > ems:
            lines.append(word)
        else:
            lines[-1] += gap + word
    return "\n".join(lines[:most_lines]) + ("…" if len(lines) > most_lines else "")


def with_fonts(svg: str) -> str:
    """The SVG with the letters that it uses embedded as TrueType, so that its text stays text and looks the same."""
    text = html.unescape("".join(re.findall(r"<text[^>]*>([^<]*)</text>", svg)))
    faces = (
        f"@font-face{{font-family:'{html.escape(family)}';src:url(data:font/ttf;base64,{_subset(family, text)})}}"
        for family in families(text)
    )
    # Editors ignore embedded fonts, and would fall back on a serif one.
    svg = svg.replace(f"font-family: '{FAMILY}';", f"font-family: '{FAMILY}', Verdana, sans-serif;")
    svg = svg.replace(f"font-family: '{FAMILY}'\"", f"font-family: '{FAMILY}', Verdana, sans-serif\"")
    return svg.replace("</style>", f"{''.join(faces)}</style>", 1)


def _subset(family: str, text: str) -> str:
    from fontTools import subset  # type: ignore[import-untyped]

    path = _file(family)
    options = subset.Options(hinting=False, layout_features=["kern"], font_number=getattr(path, "face_index", 0))
    options.drop_tables += ["FFTM", "MATH", "GSUB", "kern"]
    cutter, buffer = subset.Subsetter(options), io.BytesIO()
    cutter.populate(text=text)
    with subset.load_font(str(path), options, dontLoadGlyphNames=True) as font:
        cutter.subset(font)
        font.save(buffer)
    return base64.b64encode(buffer.getvalue()).decode()
