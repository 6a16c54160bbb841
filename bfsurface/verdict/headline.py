"""The verdict in one sentence."""

from bfsurface.sensitivity.findings import Findings
from bfsurface.text.grammar import join_words
from bfsurface.verdict.phrases import Phrases, part, percent

LONGEST = 160


def headline(verdict: Findings) -> str:
    """With the hypotheses in words if they fit, and by their symbols if not."""
    text = _sentence(verdict, Phrases(verdict.analysis))
    return text if len(text) <= LONGEST else _sentence(verdict, Phrases(verdict.analysis, brief=True))


def _sentence(verdict: Findings, say: Phrases) -> str:
    if verdict.doubt == "own mask":
        text = f"No conclusion can be drawn: the Bayes factor cannot be computed reliably at your {say.noun}"
    elif verdict.doubt == "own error":
        text = f"The conclusion is open: the Bayes factor at your {say.noun} is within numerical error of the threshold"
    elif verdict.conclusion == "inconclusive":
        text = _inconclusive(verdict, say)
    else:
        text = _evidence(verdict, say)
    return text + " (interpolated)" * verdict.interpolated + "."


def _evidence(verdict: Findings, say: Phrases) -> str:
    subject, shares = f"The {say.outcome(verdict.conclusion)}", verdict.conclusion_shares
    opposite = "h0" if verdict.conclusion == "h1" else "h1"
    share = shares[str(verdict.conclusion)]
    if verdict.holds is False:
        if verdict.conclusion not in verdict.reaches and not verdict.prior_in_range:
            return f"{subject} is not found under any {say.noun} shown; yours lies outside their range"
        text = f"{subject} depends on the {say.noun}: it holds for {part(share)} of the {say.noun}s shown"
        if opposite in verdict.reaches:
            return f"{text}, while {percent(shares[opposite])} give {say.outcome(opposite)}"
        return text + ", and the rest are inconclusive" * (not shares["masked"] and not shares["open"])
    if verdict.smallest is None:
        return f"{subject} cannot be checked: every {say.noun} shown is masked"
    if verdict.doubt == "error":
        text = f"{subject} holds for {part(share)} of the {say.noun}s shown"
        return text + (_elsewhere(verdict, say) or "; for the rest it is too uncertain to tell")
    if verdict.doubt == "mask":
        text = f"{subject} holds wherever it could be computed ({part(share)} of the {say.noun}s shown)"
        return text + (_elsewhere(verdict, say) or "; the rest are masked")
    return f"{subject} holds for every {say.noun} shown{_elsewhere(verdict, say)}"


def _inconclusive(verdict: Findings, say: Phrases) -> str:
    shares = verdict.conclusion_shares
    subject = f"The result is inconclusive at your {say.noun}"
    if verdict.holds:
        return f"The result is inconclusive for every {say.noun} shown{_elsewhere(verdict, say)}"
    if found := [name for name in verdict.reaches if name != "inconclusive"]:
        of = [f" of the {say.noun}s shown", ""]
        clauses = (f"{percent(shares[name])}{of[i]} give {say.outcome(name)}" for i, name in enumerate(found))
        return f"{subject}, but {join_words(clauses)}"
    if verdict.smallest is None:
        return f"{subject}, and every {say.noun} shown is masked"
    rest = "masked" if verdict.doubt == "mask" else "too uncertain to tell"
    text = f"{subject} and for {part(shares['inconclusive'])} of those shown"
    return text + (_elsewhere(verdict, say) or f"; the rest are {rest}")


def _elsewhere(verdict: Findings, say: Phrases) -> str:
    """What the whole box adds when nothing shown is known to change the conclusion."""
    box = verdict.box
    if box is None or box.holds is not False:
        return ""
    hidden = [name for name in verdict.analysis.model.hyperparameters if name not in verdict.analysis.vary]
    names = join_words(map(say.sign, hidden), "or") if hidden else ""
    others = f"other values of {names}" if 0 < len(names) < 16 else "priors not plotted here"
    found = [name for name in box.reaches if name not in ("inconclusive", verdict.conclusion)]
    if verdict.conclusion != "inconclusive":
        return f", but {others} {'reverse it' if found else 'make it inconclusive'}"
    return (
        f", but {others} give evidence for {say.hypothesis(found[0]) if len(found) == 1 else 'one side or the other'}"
    )
