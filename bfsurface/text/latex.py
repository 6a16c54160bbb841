"""Plain text as LaTeX that pdflatex compiles with no package."""

import re
import unicodedata

GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi
omega"""
CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
MATH = {
    **dict(zip("αβγδεζηθικλμνξπρστυφχψω", (f"\\{name}" for name in GREEK.split()), strict=True)),
    **dict(zip("ΓΔΘΛΞΠΣΥΦΨΩ", (f"\\{name}" for name in CAPITALS.split()), strict=True)),
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),
    **{"−": "-", "×": r"\times", "≥": r"\geq", "≤": r"\leq", "≠": r"\neq", "≈": r"\approx", "±": r"\pm", "~": r"\sim"},
    **{"∝": r"\propto", "∞": r"\infty", "√": r"\surd", "·": r"\cdot", "→": r"\to", "∈": r"\in", "°": r"^\circ"},
    **{"<": "<", ">": ">", "|": "|", "\\": r"\backslash", "ς": r"\varsigma", "⁄": "/", "′": "'"},
}
TEXT = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{"^": r"\^{}", '"': "''", "`": "{`}", "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''"},
    **{"ß": r"{\ss}", "æ": r"{\ae}", "Æ": r"{\AE}", "œ": r"{\oe}", "Œ": r"{\OE}", "ø": r"{\o}", "Ø": r"{\O}"},
    **{"ł": r"{\l}", "Ł": r"{\L}", "ı": r"{\i}", "£": r"{\pounds}", "€": "EUR"},
}
ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
PIECES = re.compile(
    r"(?P<low>[₀-₎ₐ-ₜᵢ-ᵪⱼ]+)|(?P<high>[⁰ⁱ⁴-ⁿ¹²³]+)|10\^\((?P<power>[−\d,.]+)\)|(?P<other>.[\u0300-\u036f]*)", re.DOTALL
)


def to_latex(text: str) -> str:
    """A character that the standard fonts lack is written as its code point, such as [U+4E2D]."""
    # Formulas that touch are joined, since $$ would open a display.
    pieces = PIECES.sub(_piece, unicodedata.normalize("NFC", text).replace("\0", " "))
    return pieces.replace("\0\0", "{}").replace("\0", "$")


def _piece(match: re.Match[str]) -> str:
    """With a null character at each end of a formula."""
    if match["other"]:
        return _character(match["other"])
    inner = "".join(
        MATH.get(sign, sign) + (" " if sign.isalpha() else "") for sign in unicodedata.normalize("NFKC", match[0])
    )
    if match["power"]:
        return "\0" + "10^{" + match["power"].replace("−", "-").replace(",", "{,}") + "}\0"
    return "\0" + ("_" if match["low"] else "^") + "{" + inner.encode("ascii", "ignore").decode().strip() + "}\0"


def _character(letter: str) -> str:
    if letter in MATH:
        return "\0{" + MATH[letter] + "}\0" if letter in "−±" else f"\0{MATH[letter]}\0"
    if letter in TEXT:
        return TEXT[letter]
    if letter.isascii():
        return letter if letter.isprintable() else " "
    parts = unicodedata.normalize("NFKD", letter)
    base, rest = parts[0], parts[1:]
    if not rest or not all(map(unicodedata.combining, rest)):
        return "".join(map(_character, parts)) if parts != letter else f"[U+{ord(base):04X}]"
    text = _character(base)
    if base.isascii() and base.isalpha():
        return f"\\{ACCENTS[rest[0]]}{{{text}}}" if rest[0] in ACCENTS else text
    return f"\0\\hat{{{MATH[base]}}}\0" if base in MATH and rest[0] == "\u0302" else text
