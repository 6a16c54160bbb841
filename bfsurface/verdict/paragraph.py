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
    say = Phrases(verdict.analysis)
    parts = _setting, _result, _range, _robustness, _tipping, _box, _closing
    return " ".join(f"{sentence}." for sentences in parts for sentence in sentences(verdict, say))


def _setting(verdict: Findings, say: Phrases) -> Sentences:
    about = say.description
    yield f"We compared {about.h1} (H₁) with {about.h0} (H₀), given {about.data}"
    yield f"The prior was {say.prior}"
    numbers, prior = verdict.analysis.model.hyperparameters.values(), verdict.analysis.prior
    if taken := [number.sign for number in numbers if number.empirical and prior[number.name] == number.default]:
        yield f"We took {join_words(taken)} from the data, by bfsurface's default"
    yield f"We counted {say.rule('h1')} as evidence for H₁ and {say.rule('h0')} as evidence for H₀"


def _result(verdict: Findings, say: Phrases) -> Sentences:
    if verdict.conclusion is None:
        yield f"Under this prior we draw no conclusion: the Bayes factor is unreliable, because {verdict.masking[0]}"
        return
    value = say.estimate(verdict.log_bf, verdict.error)
    if verdict.doubt == "own error":
        yield f"Under this prior the result was open: it lay within numerical error of the threshold ({value})"
    elif verdict.conclusion == "inconclusive":
        yield f"Under this prior the result was inconclusive ({value})"
    else:
        strength = f"{say.strength(verdict.log_bf, verdict.error)} on the scale of {SCALES[say.display.evidence]}"
        yield f"Under this prior the data gave {say.outcome(verdict.conclusion)} ({value}), which is {strength}"


def _span(say: Phrases, smallest: Extreme, largest: Extreme, places: bool) -> str:
    if largest.log_bf - smallest.log_bf < 1e-9:
        return f"the Bayes factor did not change ({say.estimate(largest.log_bf, largest.error)})"

    def end(extreme: Extreme) -> str:
        details = say.details(extreme.log_bf, extreme.error)
        details += [f"at {say.place(extreme.at)}{say.edge(extreme)}"] * places
        return say.number(extreme.log_bf) + f" ({'; '.join(details)})" * bool(details)

    low, high = map(end, say.ordered(smallest, largest))
    return f"{say.display.label} ranged from {low} to {high}"


def _range(verdict: Findings, say: Phrases) -> Sentences:
    analysis = verdict.analysis
    fixed = set(analysis.model.hyperparameters) - set(analysis.vary)
    text = (
        f"We then varied {join_words(map(say.span, analysis.axes))}"
        + ", keeping the rest of the prior fixed" * bool(fixed)
    )
    yield text + f"; this region does not include our own {say.noun}" * (not verdict.prior_in_range)
    if not (verdict.smallest and verdict.largest):
        yield f"The Bayes factor could not be computed reliably anywhere in it ({'; '.join(verdict.masking)})"
        return
    where = "Where it could be computed" if verdict.shares["masked"] else "Over this region"
    yield f"{where}, {_span(say, verdict.smallest, verdict.largest, places=True)}"


def _robustness(verdict: Findings, say: Phrases) -> Sentences:
    inconclusive = verdict.conclusion == "inconclusive"
    if verdict.smallest is None:
        return
    if verdict.holds:
        yield f"The {'result was inconclusive' if inconclusive else 'conclusion held'} throughout the region"
        return
    shares = conclusion_percents(verdict)
    names = sorted(shares, key=lambda name: name != verdict.conclusion)
    clauses = [f"{shares[name]}{' of the region' * (not i)} {VERBS[name]}" for i, name in enumerate(names)]
    if "masked" in names and verdict.masking:
        clauses[-1] += f" ({'; '.join(verdict.masking)})"
    opening = ""
    if verdict.holds is False:
        opening = (
            f"Some {say.noun}s were conclusive: " if inconclusive else f"The conclusion depended on the {say.noun}: "
        )
    elif verdict.doubt in ("mask", "error"):
        opening = f"No {say.noun} clearly changed the conclusion, but we could not confirm it throughout: "
    yield capital(f"{opening}measured on {say.scales(verdict.analysis.axes)}, {join_words(clauses)}")


def _tipping(verdict: Findings, say: Phrases) -> Sentences:
    found = {name: points for name, points in verdict.tipping_points.items() if points}
    if found:
        clauses = "; it crossed ".join(say.tipping(name, points, 3, 3) for name, points in found.items())
        start = "With one value changed at a time, " * (len(verdict.tipping_points) > 1)
        yield f"{start}{say.display.factor_name} crossed {clauses}"
    if verdict.nearest and verdict.holds is False and len(verdict.tipping_points) > 1:
        usable = "computable " * bool(verdict.shares["masked"])
        yield f"The nearest {usable}{say.noun} that changed the conclusion had {say.place(verdict.nearest.at)}"


def _box(verdict: Findings, say: Phrases) -> Sentences:
    analysis, box = verdict.analysis, verdict.box
    hidden = [analysis.ranges[name] for name in analysis.model.hyperparameters if name not in analysis.vary]
    if box and hidden:
        count = len(analysis.model.hyperparameters)
        text = f"In a search over {'both' if count == 2 else f'all {count}'} hyperparameters at once, "
        text += f"with {join_words(map(say.span, hidden))}, {_span(say, box.smallest, box.largest, places=False)}"
        text += f", leaving out {percent(box.masked)} that could not be computed reliably" * (box.masked > 0)
        if box.holds is False and verdict.holds is not False:
            reverses = verdict.conclusion != "inconclusive" and {"h1", "h0"} - {verdict.conclusion} & set(box.reaches)
            text += f", so priors outside the plotted region {'reverse' if reverses else 'do change'} the conclusion"
        elif verdict.holds:
            text += ", so the conclusion held there too" if box.holds else ", which leaves open whether it holds there"
        yield text
    if verdict.influence and verdict.influence.varies:
        yield (
            influence_sentence(verdict.influence)
            .removesuffix(".")
            .replace("depends", "depended")
            .replace(" are left", " were left")
        )


def _closing(verdict: Findings, say: Phrases) -> Sentences:
    if verdict.conclusion == "h1" and verdict.doubt != "own error" and 0.001 <= verdict.prior_probability <= 0.999:
        needed = say.needed(verdict.log_bf, verdict.error)
        yield f"Under our prior, a posterior probability of 0.95 for H₁ needs a prior probability of at least {needed}"
    if verdict.interpolated:
        yield "Values between the grid points of the saved surface were interpolated"
    yield f"The analysis used bfsurface {VERSION}"
