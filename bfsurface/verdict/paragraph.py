"""The verdict as a paragraph for a paper."""

from collections.abc import Iterator

from bfsurface.sensitivity.extremes import Extreme
from bfsurface.sensitivity.findings import Findings
from bfsurface.text.grammar import capital, join_words
from bfsurface.verdict.influence_view import influence_sentence
from bfsurface.verdict.phrases import SCALES, Phrases, conclusion_percents, percent
from bfsurface.version import VERSION

Sentences = Iterator[str]
VERBS = {
    "h1": "gave evidence for H₁",
    "inconclusive": "was inconclusive",
    "h0": "gave evidence for H₀",
    "open": "was within numerical error of a threshold",
    "masked": "could not be computed reliably",
}


def paragraph(verdict: Findings) -> str:
    """The methods and the result, as plain text for a paper."""
    phrases = Phrases(verdict.analysis)
    parts = _setting, _result, _range, _robustness, _tipping, _box, _closing
    return " ".join(f"{sentence}." for sentences in parts for sentence in sentences(verdict, phrases))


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


def _span(phrases: Phrases, smallest: Extreme, largest: Extreme, places: bool) -> str:
    if largest.log_bf - smallest.log_bf < 1e-9:
        return f"the Bayes factor did not change ({phrases.estimate(largest.log_bf, largest.error)})"

    def end(extreme: Extreme) -> str:
        details = phrases.details(extreme.log_bf, extreme.error)
        details += [f"at {phrases.place(extreme.at)}{phrases.edge(extreme)}"] if places else []
        return phrases.number(extreme.log_bf) + (f" ({'; '.join(details)})" if details else "")

    low, high = map(end, phrases.ordered(smallest, largest))
    return f"{phrases.display.label} ranged from {low} to {high}"


def _range(verdict: Findings, phrases: Phrases) -> Sentences:
    analysis = verdict.analysis
    fixed = set(analysis.model.hyperparameters) - set(analysis.vary)
    rest = ", keeping the rest of the prior fixed" if fixed else ""
    outside = "" if verdict.prior_in_range else f"; this region does not include our own {phrases.noun}"
    yield f"We then varied {join_words(map(phrases.span, analysis.axes))}{rest}{outside}"
    if not (verdict.smallest and verdict.largest):
        yield f"The Bayes factor could not be computed reliably anywhere in it ({'; '.join(verdict.masking)})"
        return
    where = "Where it could be computed" if verdict.shares["masked"] else "Over this region"
    yield f"{where}, {_span(phrases, verdict.smallest, verdict.largest, places=True)}"


def _robustness(verdict: Findings, phrases: Phrases) -> Sentences:
    inconclusive, noun = verdict.conclusion == "inconclusive", phrases.noun
    if verdict.smallest is None:
        return
    if verdict.holds:
        yield f"The {'result was inconclusive' if inconclusive else 'conclusion held'} throughout the region"
        return
    shares = conclusion_percents(verdict)
    names = sorted(shares, key=lambda name: name != verdict.conclusion)
    clauses = [f"{shares[name]}{'' if i else ' of the region'} {VERBS[name]}" for i, name in enumerate(names)]
    if "masked" in names and verdict.masking:
        clauses[-1] += f" ({'; '.join(verdict.masking)})"
    opening = ""
    if verdict.holds is False:
        opening = f"Some {noun}s were conclusive: " if inconclusive else f"The conclusion depended on the {noun}: "
    elif verdict.doubt in ("mask", "error"):
        opening = f"No {noun} clearly changed the conclusion, but we could not confirm it throughout: "
    yield capital(f"{opening}measured on {phrases.scales(verdict.analysis.axes)}, {join_words(clauses)}")


def _tipping(verdict: Findings, phrases: Phrases) -> Sentences:
    found = {name: points for name, points in verdict.tipping_points.items() if points}
    if found:
        clauses = "; it crossed ".join(phrases.tipping(name, points, 3, 3) for name, points in found.items())
        start = "With one value changed at a time, " if len(verdict.tipping_points) > 1 else ""
        yield f"{start}{phrases.display.factor_name} crossed {clauses}"
    if verdict.nearest and verdict.holds is False and len(verdict.tipping_points) > 1:
        usable = "computable " if verdict.shares["masked"] else ""
        yield f"The nearest {usable}{phrases.noun} that changed the conclusion had {phrases.place(verdict.nearest.at)}"


def _box(verdict: Findings, phrases: Phrases) -> Sentences:
    analysis, box = verdict.analysis, verdict.box
    hidden = [analysis.ranges[name] for name in analysis.model.hyperparameters if name not in analysis.vary]
    if box and hidden:
        count = len(analysis.model.hyperparameters)
        text = f"In a search over {'both' if count == 2 else f'all {count}'} hyperparameters at once, "
        span = _span(phrases, box.smallest, box.largest, places=False)
        text += f"with {join_words(map(phrases.span, hidden))}, {span}"
        text += f", leaving out {percent(box.masked)} that could not be computed reliably" if box.masked > 0 else ""
        if box.holds is False and verdict.holds is not False:
            reverses = verdict.conclusion != "inconclusive" and {"h1", "h0"} - {verdict.conclusion} & set(box.reaches)
            text += f", so priors outside the plotted region {'reverse' if reverses else 'do change'} the conclusion"
        elif verdict.holds:
            text += ", so the conclusion held there too" if box.holds else ", which leaves open whether it holds there"
        yield text
    if verdict.influence and verdict.influence.varies:
        sentence = influence_sentence(verdict.influence).removesuffix(".")
        yield sentence.replace("depends", "depended").replace(" are left", " were left")


def _closing(verdict: Findings, phrases: Phrases) -> Sentences:
    if verdict.conclusion == "h1" and verdict.doubt != "own error" and 0.001 <= verdict.prior_probability <= 0.999:
        needed = phrases.needed(verdict.log_bf, verdict.error)
        yield f"Under our prior, a posterior probability of 0.95 for H₁ needs a prior probability of at least {needed}"
    if verdict.interpolated:
        yield "Values between the grid points of the saved surface were interpolated"
    yield f"The analysis used bfsurface {VERSION}"
