"""The long account of the verdict, for a supplement."""

from collections.abc import Iterator

from bfsurface.sensitivity.extremes import Extreme
from bfsurface.sensitivity.findings import Findings
from bfsurface.text.grammar import capital, join_words
from bfsurface.verdict.influence_view import Influence
from bfsurface.verdict.phrases import SCALES, Phrases, conclusion_percents, percent
from bfsurface.verdict.statements import Statements
from bfsurface.version import VERSION

Sentences = Iterator[str]
VERBS = {
    "h1": "gave evidence for H₁",
    "inconclusive": "was inconclusive",
    "h0": "gave evidence for H₀",
    "open": "was within numerical error of a threshold",
    "masked": "could not be computed reliably",
}


def details(verdict: Findings, influence: Influence | None) -> str:
    """The methods and every finding, as plain text."""
    phrases = Phrases(verdict.analysis)
    parts = _setting, _result, _plausible, _beyond_ranges, _shown, _tipping
    sentences = [sentence for part in parts for sentence in part(verdict, phrases)]
    sentences += [*_influence(influence), *_closing(verdict, phrases)]
    return " ".join(f"{capital(sentence)}." for sentence in sentences)


def _setting(verdict: Findings, phrases: Phrases) -> Sentences:
    about = phrases.description
    yield f"We compared {about.h1} (H₁) with {about.h0} (H₀), given {about.data}"
    yield f"The prior was {phrases.prior}"
    numbers, prior = verdict.analysis.model.hyperparameters.values(), verdict.analysis.prior
    if taken := [number.sign for number in numbers if number.empirical and prior[number.name] == number.default]:
        yield f"We took {join_words(taken)} from the data, by bfsurface's default"
    yield f"We counted {phrases.rule('h1')} as evidence for H₁ and {phrases.rule('h0')} as evidence for H₀"


def _result(verdict: Findings, phrases: Phrases) -> Sentences:
    if verdict.conclusion is None:
        yield f"Under this prior we draw no conclusion: the Bayes factor is unreliable, because {verdict.masking[0]}"
        return
    value = phrases.estimate(verdict.log_bf, verdict.error)
    if verdict.doubt == "own error":
        yield f"Under this prior the result was open: it lay within numerical error of the threshold ({value})"
    elif verdict.conclusion == "inconclusive":
        yield f"Under this prior the result was inconclusive ({value})"
    else:
        outcome, strength = phrases.outcome(verdict.conclusion), phrases.strength(verdict.log_bf, verdict.error)
        scale = SCALES[phrases.display.evidence]
        yield f"Under this prior the data gave {outcome} ({value}), which is {strength} on the scale of {scale}"


def _span(phrases: Phrases, smallest: Extreme, largest: Extreme) -> str:
    if largest.log_bf - smallest.log_bf < 1e-9:
        return f"the Bayes factor did not change ({phrases.estimate(largest.log_bf, largest.error)})"

    def end(extreme: Extreme) -> str:
        details = phrases.details(extreme.log_bf, extreme.error)
        details += [f"at {phrases.place(extreme.at)}{phrases.edge(extreme)}"]
        return phrases.number(extreme.log_bf) + (f" ({'; '.join(details)})" if details else "")

    low, high = map(end, phrases.ordered(smallest, largest))
    return f"{phrases.display.label} ranged from {low} to {high}"


def _plausible(verdict: Findings, phrases: Phrases) -> Sentences:
    box, noun = verdict.box, phrases.noun
    outside = "" if verdict.prior_is_plausible else f"; this does not include our own {noun}"
    yield f"As plausible {noun}s we took {Statements(verdict).ranges()}{outside}"
    if not box:
        yield "The Bayes factor could not be computed reliably for any of them"
        return
    where = f"Leaving out {percent(box.masked)} that could not be computed reliably" if box.masked else "Over these"
    yield f"{where}, {_span(phrases, box.smallest, box.largest)}"
    inconclusive = verdict.conclusion == "inconclusive"
    if verdict.holds:
        yield f"The {'result was inconclusive' if inconclusive else 'conclusion held'} throughout"
    elif verdict.holds is False:
        reverses = {"h1", "h0"} - {verdict.conclusion} & set(box.reaches)
        change = "reversed the conclusion" if reverses else "were inconclusive"
        yield f"Some of them {'were conclusive' if inconclusive else change}"
    elif verdict.doubt in ("mask", "error", "unsaved"):
        yield f"No {noun} clearly changed the conclusion, but we could not confirm it throughout"


def _beyond_ranges(verdict: Findings, phrases: Phrases) -> Sentences:
    say = Statements(verdict)
    if say.settled and verdict.margins:
        claim = "result stayed inconclusive" if verdict.conclusion == "inconclusive" else "conclusion held"
        margins = "; ".join(say.margin(name, "ours") for name in verdict.margins)
        yield f"With one value changed at a time, the {claim} {margins}"
    yield from filter(None, [say.ceiling(), say.narrowed()])
    if verdict.baseline:
        yield f"At {say.baseline_name} the result was {say.baseline()}"


def _shown(verdict: Findings, phrases: Phrases) -> Sentences:
    axes, shares = verdict.analysis.axes, conclusion_percents(verdict)
    names = sorted(shares, key=lambda name: name != verdict.conclusion)
    clauses = [f"{shares[name]}{'' if i else ' of the area'} {VERBS[name]}" for i, name in enumerate(names)]
    if "masked" in names and verdict.masking:
        clauses[names.index("masked")] += f" ({'; '.join(verdict.masking)})"
    yield f"We drew {join_words(map(phrases.span, axes))}; measured on {phrases.scales(axes)}, {join_words(clauses)}"


def _tipping(verdict: Findings, phrases: Phrases) -> Sentences:
    found = {name: points for name, points in verdict.tipping_points.items() if points}
    if found:
        clauses = "; it crossed ".join(phrases.tipping(name, points, 3, 3) for name, points in found.items())
        start = "With one value changed at a time, " if len(verdict.tipping_points) > 1 else ""
        yield f"{start}{phrases.display.factor_name} crossed {clauses}"
    if verdict.nearest and verdict.doubt != "own error" and len(verdict.tipping_points) > 1:
        usable = "computable " if verdict.shares["masked"] else ""
        yield f"The nearest {usable}point drawn that changed the conclusion had {phrases.place(verdict.nearest.at)}"


def _influence(influence: Influence | None) -> Sentences:
    if influence and influence.varies:
        sentence = influence.sentence.removesuffix(".").replace("depends", "depended")
        yield f"Over the ranges drawn, t{sentence[1:].replace(' are left', ' were left')}"


def _closing(verdict: Findings, phrases: Phrases) -> Sentences:
    if verdict.conclusion == "h1" and verdict.doubt != "own error" and 0.001 <= verdict.prior_probability <= 0.999:
        needed = phrases.needed(verdict.log_bf, verdict.error)
        yield f"Under our prior, a posterior probability of 0.95 for H₁ needs a prior probability of at least {needed}"
    yield from (caution.removesuffix(".") for caution in verdict.cautions)
    if verdict.interpolated:
        yield "Values between the grid points of the saved surface were interpolated"
    yield f"The analysis used bfsurface {VERSION}"
