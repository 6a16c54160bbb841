"""The verdict as the rows of a table."""

from collections.abc import Iterator

from bfsurface.sensitivity.extremes import Extreme
from bfsurface.sensitivity.findings import Findings
from bfsurface.text.grammar import capital, join_words
from bfsurface.verdict.influence_view import influence_sentence
from bfsurface.verdict.phrases import SCALES, Phrases, conclusion_percents, partial_percent, percent

Rows = Iterator[tuple[str, str]]
AREAS = {
    "h1": "for H₁",
    "inconclusive": "inconclusive",
    "h0": "for H₀",
    "open": "too uncertain to tell",
    "masked": "masked",
}


def facts(verdict: Findings) -> tuple[tuple[str, str], ...]:
    """A label and a text for each row of the verdict's table."""
    phrases = Phrases(verdict.analysis, brief=True)
    parts = _at_prior, _range, _tipping, _areas, _region, _probability, _box, _cautions
    return tuple(row for rows in parts for row in rows(verdict, phrases))


def _at_prior(verdict: Findings, phrases: Phrases) -> Rows:
    label = f"At your {phrases.noun}"
    if verdict.conclusion is None:
        yield label, f"Masked, because {verdict.masking[0]}"
    else:
        if verdict.doubt == "own error":
            outcome = "too close to the threshold to tell"
        elif verdict.conclusion == "inconclusive":
            outcome = "inconclusive"
        else:
            outcome = f"{phrases.strength(verdict.log_bf, verdict.error)} {phrases.outcome(verdict.conclusion)}"
        yield label, f"{capital(outcome)} ({phrases.estimate(verdict.log_bf, verdict.error)})"
    yield "Threshold", f"{phrases.rule('h1')} for H₁, {phrases.rule('h0')} for H₀"


def _extremes(phrases: Phrases, smallest: Extreme, largest: Extreme, where: str) -> Rows:
    if largest.log_bf - smallest.log_bf < 1e-9:
        yield f"Range {where}", f"The same throughout ({phrases.estimate(largest.log_bf, largest.error)})"
        return
    for word, extreme in zip(("Smallest", "Largest"), phrases.ordered(smallest, largest), strict=True):
        value = phrases.estimate(extreme.log_bf, extreme.error)
        yield f"{word} {where}", f"{value} (at {phrases.place(extreme.at)}{phrases.edge(extreme)})"


def _range(verdict: Findings, phrases: Phrases) -> Rows:
    if verdict.smallest and verdict.largest:
        yield from _extremes(phrases, verdict.smallest, verdict.largest, "shown")


def _tipping(verdict: Findings, phrases: Phrases) -> Rows:
    digits = 3 if verdict.interpolated else 6
    outside = ", outside masked cells" if verdict.shares["masked"] else ""
    none = f"None found along this axis through your {phrases.noun}{outside}"
    for name, points in verdict.tipping_points.items():
        text = f"{phrases.display.factor_name} crosses {phrases.tipping(name, points, digits, 6)}"
        yield f"Tipping points in {phrases.sign(name)}", text if points else none
    if (nearest := verdict.nearest) and verdict.doubt != "own error":
        outcome = phrases.outcome(nearest.conclusion)
        if verdict.holds is None:
            outcome = f"possibly {outcome}"
        where = f"{phrases.place(nearest.at)} ({phrases.distance(nearest.distance)})"
        yield "Nearest change", f"{capital(outcome)} at {where}"


def _areas(verdict: Findings, phrases: Phrases) -> Rows:
    conclusions = conclusion_percents(verdict)
    text = ", ".join(f"{share} {AREAS[name]}" for name, share in conclusions.items())
    yield "Share of the area", f"{capital(text)} (on {phrases.scales(verdict.analysis.axes)})"
    share = partial_percent if len(conclusions) > 1 else percent
    text = ", ".join(f"{share(value)} {name}" for name, value in verdict.shares.items() if value)
    text = text.replace("H1", "H₁").replace("H0", "H₀")
    yield "Evidence classes", f"{capital(text)} (after {SCALES[phrases.display.evidence]})"


def _region(verdict: Findings, phrases: Phrases) -> Rows:
    if verdict.doubt in ("own mask", "own error"):
        return
    if verdict.region.any():
        size = (percent if verdict.holds else partial_percent)(verdict.region_share)
        start = f"your {phrases.noun}" if verdict.prior_in_range else f"the edge nearest your {phrases.noun}"
        text = f"{capital(size)} of the area can be reached from {start} without changing the conclusion"
    else:
        text = "Smaller than a cell of the grid" if verdict.prior_in_range else "None in the range shown"
    yield "Robustness region", text


def _probability(verdict: Findings, phrases: Phrases) -> Rows:
    clauses = [phrases.needed(verdict.log_bf, verdict.error, f" at your {phrases.noun}")] if verdict.conclusion else []
    if worst := verdict.smallest:
        everywhere = f" to cover every {'unmasked ' if verdict.shares['masked'] else ''}{phrases.noun} shown"
        clauses.append(phrases.needed(worst.log_bf, worst.error, everywhere))
    if clauses:
        yield "Prior P(H₁) needed", f"For a posterior probability of 0.95: {join_words(clauses)}"


def _box(verdict: Findings, phrases: Phrases) -> Rows:
    if box := verdict.box:
        yield from _extremes(phrases, box.smallest, box.largest, "over all ranges")
    if verdict.influence:
        yield "Influence", influence_sentence(verdict.influence).removesuffix(".")


def _cautions(verdict: Findings, phrases: Phrases) -> Rows:
    if not verdict.prior_in_range:
        yield "Range", f"Your {phrases.noun} lies outside the range shown"
    if verdict.shares["masked"]:
        yield "Masked", f"{capital('; '.join(verdict.masking))}. Masked cells never count as support"
    if verdict.interpolated:
        yield "Interpolation", "This is a saved surface: values between its grid points are interpolated"
