"""The verdict in one sentence."""

from bfsurface.sensitivity.findings import Findings
from bfsurface.text.grammar import join_words
from bfsurface.verdict.phrases import Phrases, partial_percent, percent

LONGEST = 160


def headline(verdict: Findings) -> str:
    """The verdict in one sentence, with the hypotheses in words if they fit, and by their symbols if not."""
    text = _sentence(verdict, Phrases(verdict.analysis))
    return text if len(text) <= LONGEST else _sentence(verdict, Phrases(verdict.analysis, brief=True))


def _sentence(verdict: Findings, phrases: Phrases) -> str:
    noun = phrases.noun
    if verdict.doubt == "own mask":
        text = f"No conclusion can be drawn: the Bayes factor cannot be computed reliably at your {noun}"
    elif verdict.doubt == "own error":
        text = f"The conclusion is open: the Bayes factor at your {noun} is within numerical error of the threshold"
    elif verdict.conclusion == "inconclusive":
        text = _inconclusive(verdict, phrases)
    else:
        text = _evidence(verdict, phrases)
    return f"{text} (interpolated)." if verdict.interpolated else f"{text}."


def _evidence(verdict: Findings, phrases: Phrases) -> str:
    subject, shares = f"The {phrases.outcome(verdict.conclusion)}", verdict.conclusion_shares
    opposite = "h0" if verdict.conclusion == "h1" else "h1"
    share, noun = shares[str(verdict.conclusion)], phrases.noun
    if verdict.holds is False:
        if verdict.conclusion not in verdict.reaches and not verdict.prior_in_range:
            return f"{subject} is not found under any {noun} shown; yours lies outside their range"
        text = f"{subject} depends on the {noun}: it holds for {partial_percent(share)} of the {noun}s shown"
        if opposite in verdict.reaches:
            return f"{text}, while {percent(shares[opposite])} give {phrases.outcome(opposite)}"
        return text if shares["masked"] or shares["open"] else f"{text}, and the rest are inconclusive"
    if verdict.smallest is None:
        return f"{subject} cannot be checked: every {noun} shown is masked"
    if verdict.doubt == "error":
        text = f"{subject} holds for {partial_percent(share)} of the {noun}s shown"
        return text + (_beyond_plot(verdict, phrases) or "; for the rest it is too uncertain to tell")
    if verdict.doubt == "mask":
        text = f"{subject} holds wherever it could be computed ({partial_percent(share)} of the {noun}s shown)"
        return text + (_beyond_plot(verdict, phrases) or "; the rest are masked")
    return f"{subject} holds for every {noun} shown{_beyond_plot(verdict, phrases)}"


def _inconclusive(verdict: Findings, phrases: Phrases) -> str:
    shares = verdict.conclusion_shares
    subject = f"The result is inconclusive at your {phrases.noun}"
    if verdict.holds:
        return f"The result is inconclusive for every {phrases.noun} shown{_beyond_plot(verdict, phrases)}"
    if found := [name for name in verdict.reaches if name != "inconclusive"]:
        of = [f" of the {phrases.noun}s shown", ""]
        clauses = (f"{percent(shares[name])}{of[i]} give {phrases.outcome(name)}" for i, name in enumerate(found))
        return f"{subject}, but {join_words(clauses)}"
    if verdict.smallest is None:
        return f"{subject}, and every {phrases.noun} shown is masked"
    rest = "masked" if verdict.doubt == "mask" else "too uncertain to tell"
    text = f"{subject} and for {partial_percent(shares['inconclusive'])} of those shown"
    return text + (_beyond_plot(verdict, phrases) or f"; the rest are {rest}")


def _beyond_plot(verdict: Findings, phrases: Phrases) -> str:
    """What the whole box adds when nothing shown is known to change the conclusion."""
    box = verdict.box
    if box is None or box.holds is not False:
        return ""
    hidden = [name for name in verdict.analysis.model.hyperparameters if name not in verdict.analysis.vary]
    names = join_words(map(phrases.sign, hidden), "or") if hidden else ""
    others = f"other values of {names}" if 0 < len(names) < 16 else "priors not plotted here"
    found = [name for name in box.reaches if name not in ("inconclusive", verdict.conclusion)]
    if verdict.conclusion != "inconclusive":
        return f", but {others} {'reverse it' if found else 'make it inconclusive'}"
    favoured = phrases.hypothesis(found[0]) if len(found) == 1 else "one side or the other"
    return f", but {others} give evidence for {favoured}"
