"""Is a published estimate more than noise? A normal likelihood with a known standard error (Dienes 2014)."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from bfsurface.arrays import Floats
from bfsurface.errors import Answer, InputError, Question
from bfsurface.models._shared import reported_results
from bfsurface.models._shared.effect import Effect, effect_options
from bfsurface.models._shared.integrated import IntegratedEffect
from bfsurface.models._shared.intervals import DIFFERENCE, LEVEL, RATIO_CLAIMS, RATIOS, Interval
from bfsurface.models._shared.reported_results import DIFFERENCES, SLOPES
from bfsurface.models.base import DATA, Description, Domain, Example, Input, Number, Reading, Source
from bfsurface.numerics.effect.likelihood_table import Likelihood
from bfsurface.numerics.effect.likelihoods import normal_likelihood
from bfsurface.text.numbers import format_exact, format_number

SIGNED, SIZE = Domain(-1e40, 1e40), Domain(1e-40, 1e40)
RATIO_SCALE = math.log(2)  # A ratio has no units, so its prior can have a default: ratios of ½ to 2.
LARGEST_Z = 1e9

ESTIMATE = Number("estimate", "Estimate", "A slope or a difference, for which 0 means no effect.", SIGNED)
STANDARD_ERROR = Source(
    "se",
    "Standard error",
    (ESTIMATE, Number("se", "Standard error", "In the estimate's units.", SIZE)),
    contains="the estimate and its standard error",
)


def _interval_source(name: str, label: str, estimate: Number, *more: Input) -> Source:
    low = Number("ci_low", "Lower limit", "Of the confidence interval.", estimate.domain)
    high = Number("ci_high", "Upper limit", "", estimate.domain)
    return Source(name, label, (estimate, low, high, LEVEL, *more), contains="the estimate and its confidence interval")


INTERVAL = _interval_source("interval", "Interval", ESTIMATE, DIFFERENCE)
RATIO = _interval_source(
    "ratio", "Ratio", Number("ratio", "Ratio", "An odds, hazard or risk ratio, for which 1 means no effect.", SIZE)
)


class Coefficient(IntegratedEffect):
    """The test of a reported estimate against 0, with the likelihood Normal(estimate | θ, se²)."""

    name = "coefficient"
    title = "Any estimate or ratio"
    question = "Is a reported effect real?"
    units_from = (DATA,)
    sources = (STANDARD_ERROR, INTERVAL, RATIO)
    options = effect_options(unit="the estimate's units or log ratios")
    examples = (
        Example(
            "minimum-wage",
            "Did a higher minimum wage change employment?",
            "Full-time-equivalent jobs per restaurant, New Jersey against Pennsylvania (Card and Krueger 1994, "
            "Table 3). The prior's scale, a tenth of a restaurant's staff, is an illustration.",
            {"estimate": 2.76, "se": 1.36, "scale": 2},
        ),
        Example(
            "hormone-therapy",
            "Does hormone therapy change the risk of heart disease?",
            "A hazard ratio from the Women's Health Initiative (Rossouw et al. 2002, JAMA 288, 321–333). "
            "The prior, which expects a ratio between ½ and 2, is an illustration.",
            {"ratio": 1.29, "ci_low": 1.02, "ci_high": 1.63, "prior": "normal", "scale": 0.35},
        ),
    )
    references = (
        "Dienes (2014). Using Bayes to get the most out of non-significant results. Frontiers in Psychology 5, 781.",
    )

    @classmethod
    def readings(cls, text: str) -> tuple[Reading, ...]:
        found = reported_results.results(text, f"{SLOPES}|{DIFFERENCES}|{RATIOS}")
        readings = reported_results.distinct(x for result in found for x in _readings(result))
        tested = any(test.df for test in reported_results.results(text, "t", 1))  # That needs no standard error.
        return tuple(reading for reading in readings if not (tested and reading.needs))

    @classmethod
    def version_1_defaults(cls, words: Mapping[str, str]) -> Mapping[str, str]:
        """Version 1 took an estimate with an interval for a difference."""
        return {DIFFERENCE.name: "true"} if "estimate" in words and "ci_low" in words else {}

    def check(self) -> None:
        if self.source != STANDARD_ERROR:
            self._check_interval()
        super().check()
        estimate, se = self.estimate_and_se
        if not SIZE.low <= se >= abs(estimate) / LARGEST_Z:
            problem = f"The standard error of {format_number(se)} is too small"
            name = "se" if self.source == STANDARD_ERROR else "ci_high"
            raise InputError(f"{problem}: {name} must make it at least 10⁻⁹ of the estimate, and not next to 0.", name)

    def _check_interval(self) -> None:
        (value, low, high), name = self.printed_interval, self.source.inputs[0].name
        shown, lower, upper = map(format_exact, self.printed_interval)
        if low >= high:
            raise InputError(f"ci_high must be above ci_low = {lower}, not {upper}.", "ci_high")
        if not low <= value <= high:
            raise InputError(f"{name} must lie within its interval, {lower} to {upper}, not at {shown}.", name)
        interval, ratio = Interval(value, low, high), self.source == RATIO
        if not ratio and interval.could_be_ratio and not self.inputs["difference"]:
            answers = [
                Answer("A ratio: 1 means no effect", {"estimate": "", "ratio": shown}),
                Answer("A difference: 0 means no effect", {"difference": "true"}),
            ]
            text = (
                f"{shown} from {lower} to {upper} could be an odds, risk or hazard ratio. Is it one, or a difference?"
            )
            raise Question(text, name, answers)
        if not interval.is_centred(ratio):
            estimate, se = map(format_number, self.estimate_and_se)
            where, given = (" on the log scale", f"estimate = {estimate}") if ratio else ("", "estimate")
            raise InputError(
                f"{name} = {shown} is far from the middle of {lower} to {upper}{where}, so a normal "
                f"likelihood does not fit. Check the numbers; to use them anyway, give {given} and se = {se}.",
                name,
            )

    @property
    def printed_interval(self) -> tuple[float, float, float]:
        """The estimate or ratio and the ends of its interval, as given."""
        return self.inputs[self.source.inputs[0].name], self.inputs["ci_low"], self.inputs["ci_high"]

    @cached_property
    def estimate_and_se(self) -> tuple[float, float]:
        """On the scale of the test, which for a ratio is its logarithm."""
        if self.source == STANDARD_ERROR:
            return self.inputs["estimate"], self.inputs["se"]
        return Interval(*self.printed_interval).estimate_and_se(self.inputs["ci_level"], self.source == RATIO)

    @property
    def effect(self) -> Effect:
        estimate, se = self.estimate_and_se
        size = max(abs(estimate), 2 * se)
        reach, scales = 1.5 * size, (size / 30, size * 30)
        if self.source != RATIO:
            help = "Give the size of effect that H₁ expects, in the estimate's units."
            return Effect("effect", "θ", "Effect (θ)", None, (-reach, reach), scales, help, unit="the estimate's units")
        reach, scales = max(reach, RATIO_SCALE), (min(scales[0], RATIO_SCALE / 10), max(scales[1], RATIO_SCALE * 10))
        help = "The size of log ratio that H₁ expects: 0.69 for a ratio of 2 or ½."
        return Effect("log ratio", "θ", "Log ratio (θ)", RATIO_SCALE, (-reach, reach), scales, help, unit="log ratios")

    @property
    def null_text(self) -> str:
        """For a ratio, also as the ratios themselves."""
        if self.source != RATIO or self.null_width > math.log(SIZE.high):
            return super().null_text
        return f"{super().null_text} (a factor of {format_number(math.exp(self.null_width), 4)})"

    def likelihood(self, *shared: Floats) -> Likelihood:
        return normal_likelihood(*self.estimate_and_se, self.inputs["null_width"])

    def describe(self) -> Description:
        estimate, se = self.estimate_and_se
        data, notes = f"an estimate of {format_number(estimate)} (SE {format_number(se)})", []
        if self.source != STANDARD_ERROR:
            value, low, high = self.printed_interval
            interval = (
                f"{format_number(self.inputs['ci_level'], 6)}% CI {format_number(low, 4)} to {format_number(high, 4)}"
            )
            data = f"{'a ratio' if self.source == RATIO else 'an estimate'} of {format_number(value, 4)} ({interval})"
            if self.source == RATIO:
                notes.append(
                    f"The test and its prior are on the log ratio, {format_number(estimate)} (SE {format_number(se)})."
                )
            else:
                notes.append(f"The interval is read as a normal one, with a standard error of {format_number(se)}.")
        description = self.description(data, notes=tuple(notes))
        return self.reworded(description, RATIO_CLAIMS, "a ratio of 1") if self.source == RATIO else description


def _readings(result: reported_results.ReportedResult) -> Iterator[Reading]:
    beside, is_ratio = result.beside, re.fullmatch(RATIOS, result.name)
    name = "ratio" if is_ratio else "estimate"
    caveat = "a Bayes factor from the model that was fitted cannot be computed from one of its estimates"
    if "se" in beside and not is_ratio:
        label = f"{result} with SE {format_number(beside['se'], 6)}"
        yield result.reading(label, lambda at: {name: at.value, "se": at.beside["se"]}, caveat)
    elif "low" in beside:
        level = beside.get("level", 95)
        ends = f"{format_number(beside['low'], 6)} to {format_number(beside['high'], 6)}"
        label = f"{result}, {format_number(level, 4)}% CI {ends}"
        label += "" if "level" in beside else " (the level is assumed)"
        interval, more = Interval(result.value, beside["low"], beside["high"]), {"ci_level": level}
        if not is_ratio and result.name.lower() != "estimate" and interval.could_be_ratio:
            more[DIFFERENCE.name] = True
        yield result.reading(
            label, lambda at: {name: at.value, "ci_low": at.beside["low"], "ci_high": at.beside["high"]} | more, caveat
        )
    elif result.name not in ("d", "g"):
        needs = f"its {'confidence interval' if is_ratio else 'standard error'}"
        yield Reading(f"{result}: enter {needs}", {name: result.value}, needs)
