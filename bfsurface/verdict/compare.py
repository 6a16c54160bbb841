"""Your prior beside the priors that readers know by name, and the Bayes factors that need no prior."""

import math
from dataclasses import dataclass
from functools import partial

from bfsurface.analysis import Analysis
from bfsurface.verdict.outcome import format_error, named_priors, named_priors_context
from bfsurface.verdict.phrases import Phrases


@dataclass(frozen=True)
class Comparison:
    """A row of the Compare table. `value` goes with the display's label.

    `note` says whose default the row is or, where there is no value and `log_bf` is NaN, what is missing.
    """

    label: str
    log_bf: float
    value: str
    reading: str
    note: str = ""


def compare_row(analysis: Analysis, label: str, log_bf: float, error: float = 0, note: str = "") -> Comparison:
    """A Bayes factor as a row, in the analysis's form of number and at its threshold."""
    if not math.isfinite(log_bf):
        return Comparison(label, math.nan, "–", "", note or "no reliable value")
    phrases = Phrases(analysis)
    spread = f"SE {format_error(analysis, error)} in {analysis.display.logarithmic.label}" if error > 0 else ""
    remarks = "; ".join(filter(None, [note, spread]))
    return Comparison(label, log_bf, phrases.number(log_bf), phrases.reading(log_bf), remarks)


def compare_table(analysis: Analysis) -> tuple[Comparison, ...]:
    """Your prior first, then each named prior and each automatic Bayes factor, all in one form of number."""
    model, context, row = analysis.model, named_priors_context(analysis), partial(compare_row, analysis)
    rows: list[Comparison] = []
    usual = not context and all(
        model.inputs[o.name] == o.default for o in model.options if o.name in model.prior_options
    )
    for label, found in {"Your prior": analysis.own, **named_priors(analysis)}.items():
        origin = model.mark_origins.get(label.partition(":")[0], "") if found.reliable and usual else ""
        label += context if rows else ""
        rows.append(row(label, float(found.masked), float(found.error) if model.noisy else 0, origin))
    rows += [row(label, float(value)) for label, value in analysis.rivals().items()]
    return (*rows, *(row(label, math.nan, note=need) for label, need in model.missing_rivals().items()))
