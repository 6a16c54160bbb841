"""Numbers as text: rounded for people, or exact for links and files."""

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def format_number(value: float, digits: int = 3) -> str:
    """A number for people to read: 0.0123, −4.5, 1,230 or 1.23 × 10⁸."""
    mantissa, exponent = f"{value + 0.0:.{digits - 1}e}".split("e")
    if not -5 < int(exponent) < max(6, digits):
        return format_scientific(float(mantissa), int(exponent), digits)
    text = f"{float(f'{mantissa}e{exponent}'):,.{max(0, digits - 1 - int(exponent))}f}"
    return (text.rstrip("0").rstrip(".") if "." in text else text).replace("-", "−")


def format_scientific(mantissa: float, exponent: int, digits: int) -> str:
    """Such as 1.23 × 10⁸, for an exponent of any size."""
    power = "10" + str(exponent).translate(_SUPERSCRIPTS)
    return power if mantissa == 1 else f"{format_number(mantissa, digits)} × {power}"


def format_exact(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(value) + 0.0).removesuffix(".0").replace("e+", "e")
