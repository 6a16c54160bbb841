"""Whether a column of results holds Bayes factors or their logs, and of which hypothesis over which."""

import re
from collections.abc import Mapping

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.errors import Answer, Question
from bfsurface.tables.message_lists import name_list

SCALES = {
    "log": "ln BF₁₀",
    "log10": "log₁₀ BF₁₀",
    "bf": "BF₁₀",
    "log_bf01": "ln BF₀₁",
    "log10_bf01": "log₁₀ BF₀₁",
    "bf01": "BF₀₁",
}
RAW = ("bf", "bf01")
_INVERSE = {"log": "log_bf01", "log10": "log10_bf01", "bf": "bf01"}
_FACTOR = re.compile(r"(?:bf|bayes ?fa[ck]tor|facteur de bayes|factor de bayes)s?|(?<![a-z])b(?= ?(?:10|01))")
_LOG = re.compile(
    r"(?P<other>(?:2|two) ?(?:ln|log)|log ?2|\bdb\b|deciban|\b(?:neg|minus|inv))"
    r"|(?P<log10>log ?10|\blg)|log|ln|^l$"
)


def _named(column: str) -> str | None:
    """The scale that a name such as BF10 or log10(BF01) states: "" for none, and None for one not in `SCALES`."""
    name = column.casefold().translate(str.maketrans("₀₁₂", "012"))
    name = re.sub(r"[\W_]+", " ", re.sub(r"^\s*(?:[-−]|1 ?/)", "inv ", name))
    if not (factor := _FACTOR.search(name) or re.search(r"(?:^|(?<= ))(?=(?:log|ln)(?: ?\d+)?\b)", name)):
        return ""
    before, after = name[: factor.start()].strip(), name[factor.end() :].strip()
    logs = {found.lastgroup or "log" for part in (before, after) for found in _LOG.finditer(part)}
    if "other" in logs or len(logs) > 1:
        return None
    scale = logs.pop() if logs else "bf"
    return _INVERSE[scale] if re.match(r"h?0 ?h?1(?!\d)|null", after) else scale


def read_scale(outputs: Mapping[str, Floats]) -> str:
    """The scale that the columns' names state, or a `Question` if they leave it open or the values say otherwise."""
    values = np.concatenate(list(outputs.values()))
    values = values[np.isfinite(values)]
    named, negative = {_named(name) for name in outputs}, bool((values < 0).any())
    scale = named.pop() if len(named) == 1 else None
    if scale == "" and negative:  # Only logs can be, and those are natural unless something says otherwise.
        return "log"
    if not scale:
        reason = "The name does not say"
    elif scale in RAW and negative:
        reason = "The name says Bayes factors, but some values are negative"
    elif scale not in RAW and _looks_raw(values):
        reason = "The name says logs, but the values look like plain Bayes factors"
    else:
        return scale
    answers = [Answer(label, {"output_scale": own}) for own, label in SCALES.items() if not (negative and own in RAW)]
    raise Question(f"What are the results in {name_list(list(outputs), 3)}? {reason}.", "output_scale", answers)


def _looks_raw(values: Floats) -> bool:
    """Whether they are positive and span so many powers of ten that logs would hardly do so."""
    return bool(values.size and values.min() >= 0 and values.max() > 1000 * np.median(values))


def natural_logs(values: Floats, scale: str) -> Floats:
    """The natural logs of BF10."""
    logs = np.log(values) if scale in RAW else values * np.log(10) if scale.startswith("log10") else values
    return -logs if scale in _INVERSE.values() else logs
