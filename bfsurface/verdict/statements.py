"""What every form of the verdict says in the same words: its spread, margins, ceiling, and the default prior."""

import math
from dataclasses import dataclass
from functools import cached_property

from bfsurface.analysis.plausible import FACTORS
from bfsurface.sensitivity.box import Box
from bfsurface.sensitivity.findings import Findings
from bfsurface.sensitivity.margins import End
from bfsurface.text.grammar import join_words, plural
from bfsurface.text.numbers import format_number
from bfsurface.verdict.phrases import Phrases

MILLION = 1e6  # Margins and Bayes factors beyond this are not spelled out: nobody needs their digits.
STANDING = {"robust": "robust", "fragile": "fragile", "uncertain": "not confirmed as robust"}


def _inwards(value: float, towards: float) -> float:
    """Two significant digits of the distance from `towards`, rounded so that what is claimed is true."""
    if value == towards:
        return value
    step = 10.0 ** (math.floor(math.log10(abs(value - towards))) - 1)
    return (math.floor if value > towards else math.ceil)(round(value / step, 9)) * step


@dataclass(frozen=True, eq=False)
class Statements:
    """Clauses about one verdict, in lower case and without a full stop. One that does not apply is empty."""

    verdict: Findings
    brief: bool = False

    @cached_property
    def phrases(self) -> Phrases:
        """The smaller pieces."""
        return Phrases(self.verdict.analysis, self.brief)

    @property
    def settled(self) -> bool:
        """Whether your prior has a conclusion that its error leaves in no doubt."""
        return self.verdict.doubt not in ("own mask", "own error")

    def _size(self, log_bf: float) -> tuple[str, str]:
        """A relation and a number. Plain factors stop at a million, and their reciprocals at a millionth."""
        display = self.phrases.display
        if display.log_base != "none" or abs(log_bf) < math.log(MILLION):
            return "=", self.phrases.number(log_bf)
        return (">", "10⁶") if display.sign * log_bf > 0 else ("<", "10⁻⁶")

    def value(self, log_bf: float) -> str:
        """Such as "BF₁₀ = 5.13" or "BF₁₀ > 10⁶"."""
        return " ".join([self.phrases.display.label, *self._size(log_bf)])

    def spread(self, box: Box) -> str:
        """Such as "BF₁₀ from 2.1 to 6.4"."""
        low, high = (self._size(end.log_bf) for end in self.phrases.ordered(box.smallest, box.largest))
        if low == high:
            return f"{self.value(box.min_log_bf)} throughout"
        words = {"=": "", ">": "over ", "<": "under "}
        return f"{self.phrases.display.label} from {words[low[0]]}{low[1]} to {words[high[0]]}{high[1]}"

    def ranges(self) -> str:
        """Each plausible range, and then what is held fixed."""
        axes = self.verdict.judgement.ranges.values()
        spans = join_words(self.phrases.span(axis) for axis in axes if not axis.fixed)
        held = self.phrases.place({axis.name: axis.low for axis in axes if axis.fixed})
        return f"{spans}, with {held}" if spans and held else spans or f"only {held}"

    def rule(self) -> str:
        """The default rule in a few words, if that is what was judged."""
        kinds = {axis.parameter.kind for axis in self.verdict.judgement.ranges.values()}
        if self.verdict.analysis.chosen_plausible or self.verdict.narrowed or "unknown" in kinds:
            return ""
        moves = {
            "half to twice each scale": kinds & {*FACTORS, "probability"},
            "locations within half a scale": "location" in kinds,
            "correlations within 0.25": "correlation" in kinds,
        }
        return ", ".join(move for move, applies in moves.items() if applies)

    def narrowed(self, named: bool = True) -> str:
        """That some ranges are narrower than the default rule's."""
        if not (names := self.verdict.narrowed):
            return ""
        if not named or len(names) > 3:
            return "some ranges are narrower than the default rule"
        subject = f"the {plural('range', len(names))} of {join_words(map(self.phrases.sign, names))}"
        return f"{subject} {'is' if len(names) == 1 else 'are'} narrower than the default rule"

    @property
    def baseline_differs(self) -> bool:
        """Whether the defaults would not have given this conclusion with this status."""
        usual = self.verdict.baseline
        return usual is not None and (usual.conclusion, usual.status) != (self.verdict.conclusion, self.verdict.status)

    @property
    def baseline_name(self) -> str:
        """What the result is compared with. An older saved surface knows no default but the prior saved in it."""
        recorded, usual = self.verdict.analysis.model.recorded, self.verdict.baseline
        kept = f" (keeping {join_words(map(self.phrases.sign, usual.kept))})" if usual and usual.kept else ""
        return "the saved prior" if recorded and not recorded.verdict else f"the default prior{kept}"

    def baseline(self) -> str:
        """The result at the default prior, such as "inconclusive (BF₁₀ = 1.89)"."""
        if not (usual := self.verdict.baseline):
            return ""
        if usual.conclusion is None:
            return "not computable"
        if usual.status == "inconclusive" or usual.conclusion == "inconclusive":
            return f"inconclusive ({self.value(usual.log_bf)})"
        outcome = Phrases(self.verdict.analysis, brief=True).outcome(usual.conclusion)
        return f"{outcome} ({self.value(usual.log_bf)}), {STANDING[usual.status]} by the default rule"

    def ceiling(self) -> str:
        """The ceiling, where it decides the matter and no plausible prior on the rest of the model breaks it."""
        verdict, judgement = self.verdict, self.verdict.judgement
        if verdict.ceiling is None or judgement.criterion.conclusion(verdict.ceiling) == "h1" or not verdict.box:
            return ""
        if judgement.criterion.conclusion(verdict.box.max_log_bf) == "h1" or self.phrases.noun != "prior":
            return ""
        display = self.phrases.display
        limit = (
            f"{'more' if display.sign > 0 else 'less'} than {display.label} = {self.phrases.number(verdict.ceiling)}"
        )
        if judgement.shared:
            same = join_words(map(self.phrases.sign, judgement.shared))
            return f"with {same} unchanged, no prior on the effect gives {limit}"
        return f"no prior at all gives {limit}"

    @property
    def main_scale(self) -> str | None:
        """The first hyperparameter that says how wide a prior is."""
        names = (name for name in self.verdict.judgement.movable if self.phrases.axis(name).parameter.kind in FACTORS)
        return next(names, None)

    def margin(self, name: str, whose: str = "that of your prior") -> str:
        """Such as "for any r from 1/40 to 300 times that of your prior", or with values for what is no scale."""
        (low, high), value = self.verdict.judgement.margin(name), self.verdict.judgement.prior[name]
        number = self.phrases.axis(name).parameter
        relative = number.kind in FACTORS and value > 0 and not number.domain.integer
        times = f" times {whose}" if relative else ""
        first, last = (self._ratio(end, value) if relative else self._limit(name, end, value) for end in (low, high))
        if first and last:
            text = f"from {first} to {last}{times}"
        else:
            text = f"from {first}{times} upwards" if first else f"up to {last}{times}" if last else "at all"
        masked = " (as far as it could be computed)" if low.masked or high.masked else ""
        return f"for any {number.sign} {text}{masked}"

    @staticmethod
    def _ratio(end: End, value: float) -> str:
        if end.value is None:
            return ""
        if end.value >= value:
            ratio = min(end.value / value, MILLION)
            return "a million" if ratio == MILLION else format_number(_inwards(ratio, 1 if ratio < 2 else 0), 6)
        if (ratio := end.value / value) > 0.5:
            return format_number(_inwards(ratio, 1), 6)
        return f"1/{format_number(_inwards(1 / ratio, 0), 6)}" if ratio > 1 / MILLION else "a millionth"

    def _limit(self, name: str, end: End, value: float) -> str:
        if end.value is None:
            return ""
        axis = self.phrases.axis(name)
        reach = MILLION * ((axis.high - axis.low) or 1)
        limit = min(max(end.value, value - reach), value + reach)
        return format_number(limit if axis.parameter.domain.integer else _inwards(limit, value), 10)
