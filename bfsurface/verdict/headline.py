"""The verdict in one sentence, followed by whatever a reader must not miss."""

from bfsurface.sensitivity.findings import Findings
from bfsurface.text.grammar import capital, join_words
from bfsurface.verdict.statements import Statements

LONGEST = 160
OPEN = {
    "mask": "some cannot be computed",
    "error": "for some it is too uncertain to tell",
    "unsaved": "the saved surface lacks the other hyperparameters",
}


def headline(verdict: Findings) -> str:
    """The verdict, with the hypotheses in words if they fit, and by their symbols if not."""
    say = Statements(verdict)
    text = _sentence(say)
    text = text if len(text) <= LONGEST else _sentence(Statements(verdict, brief=True))
    sentences = [text, "values are interpolated"] if verdict.interpolated else [text]
    if verdict.conclusion != "h0" and say.ceiling():
        sentences.append(say.ceiling())
    if verdict.holds and verdict.narrowed and (say.baseline_differs or not verdict.baseline):
        sentences.append(say.narrowed())
    if say.baseline_differs:
        sentences.append(f"at {say.baseline_name} the result is {say.baseline()}")
    return " ".join([*(f"{capital(sentence)}." for sentence in sentences), *verdict.cautions])


def _sentence(say: Statements) -> str:
    verdict, phrases, noun = say.verdict, say.phrases, say.phrases.noun
    if whose := verdict.analysis.model.relative_to:
        return f"No conclusion can be drawn: each Bayes factor is known only relative to {whose}"
    if verdict.doubt == "own mask":
        return f"No conclusion can be drawn: the Bayes factor cannot be computed reliably at your {noun}"
    if verdict.doubt == "own error":
        return f"The conclusion is open: the Bayes factor at your {noun} is within numerical error of the threshold"
    inconclusive = verdict.conclusion == "inconclusive"
    subject = f"The {phrases.outcome(verdict.conclusion)}"
    claim = "The result is inconclusive" if inconclusive else f"{subject} holds"
    if verdict.box is None:
        return f"{claim} at your {noun}, but every plausible {noun} is masked"
    spread = say.spread(verdict.box)
    if verdict.holds:
        return f"{claim} for every plausible {noun} ({spread})"
    if verdict.holds is None:
        return f"{claim} for every plausible {noun} that could be checked, but {OPEN[str(verdict.doubt)]}"
    others = [phrases.outcome(name) for name in verdict.reaches if name not in ("inconclusive", verdict.conclusion)]
    if inconclusive:
        found = "evidence for either side" if len(others) > 1 else join_words(others) or "evidence"
        return f"{claim} at your {noun}, but some plausible {noun}s give {found} ({spread})"
    if verdict.conclusion not in verdict.reaches and not verdict.prior_is_plausible:
        return f"{subject} is not found under any plausible {noun}; yours lies outside their ranges"
    change = f"give {others[0]}" if others else "are inconclusive"
    return f"{subject} depends on the {noun}: some plausible {noun}s {change} ({spread})"
