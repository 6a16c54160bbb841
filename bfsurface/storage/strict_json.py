"""Records as strict JSON."""

import sys
from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np


def strict(value: Any, largest: float = sys.float_info.max) -> Any:
    """Dicts, lists and plain values, with None in place of NaN and of any float beyond ±`largest`."""
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind == "f":
            return np.where(np.abs(value, dtype=float) <= largest, value, np.array(None)).tolist()
        value = value.tolist()
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {name: strict(item, largest) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item, largest) for item in value]
    return None if isinstance(value, float) and not abs(value) <= largest else value
