"""Numbers such as -99 and 999, which people type for a missing value."""

import numpy as np

from bfsurface.errors import InputError
from bfsurface.tables.cells import cell_text, is_sure_code
from bfsurface.tables.message_lists import row_list

SENTINELS = {sign * (10**digits - last) for sign in (1, -1) for digits in range(2, 8) for last in (1, 2, 3)} | {-9}
SURELY_FAR = 10  # times the range of the other values
SHOWING_SIGN = 10  # This many values with none below zero show that a column has no negative ones.


def without_codes(name: str, values: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    """The values with NaN for each sure code, and a note on each code. One that could be either is refused."""
    coded = np.isin(values, list(SENTINELS))
    codes, rest = np.unique(values[coded]), values[np.isfinite(values) & ~coded] / 2  # Halves cannot overflow.
    notes = []
    for code in codes if len(rest) > 1 else ():
        gap, found, unsigned = abs(rest - code / 2).min(), values == code, rest.min() >= 0
        far, nines = gap > np.ptp(rest), is_sure_code(cell_text(code)) and -code not in codes
        said, real = (
            f"In {row_list(rows[found])}, {name} is {code:.0f}, which",
            f"If it is real, write {code:.0f}.0001.",
        )
        if nines and (gap / SURELY_FAR > np.ptp(rest) or (unsigned and (far or len(rest) >= SHOWING_SIGN))):
            values = np.where(found, np.nan, values)
            notes.append(f"{said} was taken as a missing-value code. {real}")
        elif nines and far:
            raise InputError(
                f"{said} could be a number or a missing-value code. If it is a code, empty the cell. {real}"
            )
        elif far:
            notes.append(
                f"{said} looks like a missing-value code but was taken as a number. If it is one, empty the cell."
            )
    return values, tuple(notes)
