"""The verdict as the rows of a table."""

from collections.abc import Iterator

from bfsurface.sensitivity.extremes import Extreme
from bfsurface.sensitivity.findings import Findings
from bfsurface.text.grammar import capital, join_words
from bfsurface.verdict.influence_view import influence_sentence
from bfsurface.verdict.phrases import SCALES, Phrases, conclusion_percents, part, percent

Rows = Iterator[tuple[str, str]]
AREAS = {
    "h1": "for H₁",
    "inconclusive": "inconclusive",
    "h0": "for H₀",
    "open": "too uncertain to tell",
    "masked": "masked",
}


def facts(verdict: Findings) -> tuple[tuple[str, str], ...]:
    say = Phrases(verdict.analysis, brief=True)
    parts = _own, _range, _tipping, _areas, _region, _probability, _box, _cautions
    return tuple(row for rows in parts for row in rows(verdict, say))


def _own(verdict: Findings, say: Phrases) -> Rows:
    label = f"At your {say.noun}"
    if verdict.conclusion is None:
        yield label, f"Masked, because {verdict.masking[0]}"
    elif verdict.doubt == "own error":
        yield label, f"Too close to the threshold to tell ({say.estimate(verdict.log_bf, verdict.error)})"
    elif verdict.conclusion == "inconclusive":
        yield label, f"Inconclusive ({say.estimate(verdict.log_bf, verdict.error)})"
    else:
        outcome = f"{say.strength(verdict.log_bf, verdict.error).capitalize()} {say.outcome(verdict.conclusion)}"
        yield label, f"{outcome} ({say.estimate(verdict.log_bf, verdict.error)})"
    yield "Threshold", f"{say.rule('h1')} for H₁, {say.rule('h0')} for H₀"


def _extremes(say: Phrases, smallest: Extreme, largest: Extreme, where: str) -> Rows:
    if largest.log_bf - smallest.log_bf < 1e-9:
        yield f"Range {where}", f"The same throughout ({say.estimate(largest.log_bf, largest.error)})"
        return
    for word, extreme in zip(("Smallest", "Largest"), say.ordered(smallest, largest), strict=True):
        value = say.estimate(extreme.log_bf, extreme.error)
        yield f"{word} {where}", f"{value} (at {say.place(extreme.at)}{say.edge(extreme)})"


def _range(verdict: Findings, say: Phrases) -> Rows:
    if verdict.smallest and verdict.largest:
        yield from _extremes(say, verdict.smallest, verdict.largest, "shown")


def _tipping(verdict: Findings, say: Phrases) -> Rows:
    digits = 3 if verdict.interpolated else 6
    none = f"None found along this axis through your {say.noun}" + ", outside masked cells" * bool(
        verdict.shares["masked"]
    )
    for name, points in verdict.tipping_points.items():
        text = f"{say.display.factor_name} crosses {say.tipping(name, points, digits, 6)}"
        yield f"Tipping points in {say.sign(name)}", text if points else none
    if (nearest := verdict.nearest) and verdict.doubt != "own error":
        outcome = say.outcome(nearest.conclusion)
        if verdict.holds is None:
            outcome = f"possibly {outcome}"
        yield "Nearest change", f"{capital(outcome)} at {say.place(nearest.at)} ({say.distance(nearest.distance)})"


def _areas(verdict: Findings, say: Phrases) -> Rows:
    conclusions = conclusion_percents(verdict)
    text = ", ".join(f"{share} {AREAS[name]}" for name, share in conclusions.items())
    yield "Share of the area", f"{capital(text)} (on {say.scales(verdict.analysis.axes)})"
    share = part if len(conclusions) > 1 else percent
    text = ", ".join(f"{share(value)} {name}" for name, value in verdict.shares.items() if value)
    text = text.replace("H1", "H₁").replace("H0", "H₀")
    yield "Evidence classes", f"{capital(text)} (after {SCALES[say.display.evidence]})"


def _region(verdict: Findings, say: Phrases) -> Rows:
    if verdict.doubt in ("own mask", "own error"):
        return
    if verdict.region.any():
        size = (percent if verdict.holds else part)(verdict.region_share)
        start = f"your {say.noun}" if verdict.prior_in_range else f"the edge nearest your {say.noun}"
        text = f"{capital(size)} of the area can be reached from {start} without changing the conclusion"
    else:
        text = "Smaller than a cell of the grid" if verdict.prior_in_range else "None in the range shown"
    yield "Robustness region", text


def _probability(verdict: Findings, say: Phrases) -> Rows:
    clauses = [say.needed(verdict.log_bf, verdict.error, f" at your {say.noun}")] if verdict.conclusion else []
    if worst := verdict.smallest:
        everywhere = f" to cover every {'unmasked ' * bool(verdict.shares['masked'])}{say.noun} shown"
        clauses.append(say.needed(worst.log_bf, worst.error, everywhere))
    if clauses:
        yield "Prior P(H₁) needed", f"For a posterior probability of 0.95: {join_words(clauses)}"


def _box(verdict: Findings, say: Phrases) -> Rows:
    if box := verdict.box:
        yield from _extremes(say, box.smallest, box.largest, "over all ranges")
    if verdict.influence:
        yield "Influence", influence_sentence(verdict.influence).removesuffix(".")


def _cautions(verdict: Findings, say: Phrases) -> Rows:
    if not verdict.prior_in_range:
        yield "Range", f"Your {say.noun} lies outside the range shown"
    if verdict.shares["masked"]:
        yield "Masked", f"{capital('; '.join(verdict.masking))}. Masked cells never count as support"
    if verdict.interpolated:
        yield "Interpolation", "This is a saved surface: values between its grid points are interpolated"
