"""The parts of the page that are text."""

import math
from collections.abc import Iterable
from typing import Any

from dash import html

from bfsurface.analysis import Analysis, links
from bfsurface.analysis.attribution import whose_sentence
from bfsurface.plots.theme import Theme
from bfsurface.report.captions import label_for, reworded
from bfsurface.text.grammar import capital
from bfsurface.verdict import Verdict
from bfsurface.verdict.compare import Comparison, compare_row, compare_table
from bfsurface.verdict.outcome import Outcome
from bfsurface.verdict.phrases import Phrases
from bfsurface.web.authorship import AuthorComparison
from bfsurface.web.controls import aria, button, quotable, top
from bfsurface.web.jobs import Unfinished


def heading(comparison: AuthorComparison) -> list[Any]:
    """The title, what was tested on which data, and the notes. In someone's link, each says whose it is."""
    analysis = comparison.analysis
    about = analysis.model.describe()
    tested = capital(f"{about.h1} (H₁) against {about.h0} (H₀)")
    subject = f"{tested}, on {about.data}." if analysis.title else f"On {about.data}."
    texts = {"Author's note: " if comparison.author else "": analysis.note, "Reader's note: ": analysis.reader_note}
    notes = [html.P([html.B(label), text], className="note") for label, text in texts.items() if text]
    return [html.H1(analysis.title or tested), html.P(subject, className="subject"), *notes]


def notice(comparison: AuthorComparison | None, altered: bool) -> list[Any]:
    """The banner for an altered link, for a reader's link, or for a view that this visitor has changed."""
    if altered:
        text = f"{links.ALTERED} What you see may not be what its author saw."
        return [html.P([text, button("Use it as my own", "own")], className="banner warning")]
    if not comparison or not comparison.author or comparison.unchanged:
        return []
    if comparison.passed_on and (text := whose_sentence(comparison.analysis)):
        return [html.P([html.Span(text), button("See the author's view", "author")], className="banner passed-on")]
    text = "You have changed the author's view."
    return [html.P([html.Span(text), button("Back to the author's view", "author")], className="banner floating")]


def _swatch(log_bf: float, theme: Theme) -> html.Span:
    colour = theme.colour(log_bf) if math.isfinite(log_bf) else theme.masked
    return html.Span(className="swatch", style={"background": colour})


def outcome(comparison: AuthorComparison, theme: Theme) -> list[Any]:
    """The Bayes factor at your prior, in numbers and words, with the model's cautions."""
    analysis = comparison.analysis
    found = Outcome.of(analysis)
    whose = html.H2(f"At {comparison.whose} prior")
    if found.ratio:
        body = [
            html.P("Bayes factor unknown", className="factor"),
            html.P(f"Here {found.ratio}. That is not evidence."),
        ]
    elif found.doubt:
        body = [html.P("No reliable value", className="factor"), html.P(f"This prior is masked: {found.doubt}.")]
    else:
        factor = readout(analysis)
        chance = f"Posterior probability of H₁: {found.percentage}, from even odds"
        body = [
            html.P([_swatch(found.log_bf, theme), html.B(factor), html.Small(found.logged())], className="factor"),
            html.P(f"{found.words}.", className="words"),
            html.P(chance, className="help"),
        ]
    if comparison.author:  # A reader has not seen the form.
        body.append(html.P(f"Prior: {Phrases(analysis).prior}.", className="help"))
    return [whose, *body, *(html.P(text, className="banner warning") for text in analysis.model.cautions)]


def compare(comparison: AuthorComparison, theme: Theme) -> list[Any]:
    """The prior on show beside the author's, the named priors and the automatic Bayes factors."""
    analysis = comparison.analysis
    own, *others = compare_table(analysis)
    if (log_bf := comparison.log_bf) is not None:
        others.insert(0, compare_row(analysis, "Author's prior" if comparison.marker else "Author's result", log_bf))

    def row(found: Comparison, style: str = "") -> list[html.Tr]:
        name = html.Div([_swatch(found.log_bf, theme), label_for(found.label, comparison.whose)])
        reads = html.Td(found.reading.replace(" for", ","), className="reads")
        note = [html.Tr(html.Td(found.note, colSpan=3), className="remark")] if found.note else []
        return [html.Tr([html.Th(name, scope="row"), reads, html.Td(found.value)], className=style), *note]

    head = html.Tr([html.Th("Compare", scope="col"), html.Th(analysis.display.label, scope="col", colSpan=2)])
    body = html.Tbody([*row(own, "own"), *(part for other in others for part in row(other))])
    return [html.Table([html.Thead(head), body], className="rivals")] if others else []


def readout(analysis: Analysis) -> str:
    """The Bayes factor at your prior. A narrow screen repeats it beside the sliders."""
    log_bf = float(analysis.own.masked)
    return f"{analysis.display.factor_name} = {Phrases(analysis).factor(log_bf)}" if math.isfinite(log_bf) else "Masked"


def headline(verdict: Verdict, whose: str) -> list[Any]:
    """The verdict's badge and sentence. `whose` is what it calls the prior."""
    tone, label = verdict.badge
    return [html.Span(label, className=f"status {tone}"), reworded(verdict.headline, whose)]


def facts(rows: Iterable[tuple[str, str]], whose: str) -> html.Dl:
    """Facts of a verdict as a list of terms."""
    pairs = ((html.Dt(reworded(label, whose)), html.Dd(reworded(text, whose))) for label, text in rows)
    return html.Dl([part for pair in pairs for part in pair])


def long_account(verdict: Verdict) -> html.Div:
    """The account for a supplement, with a button that copies it."""
    return html.Div(quotable(html.H3("For a supplement"), verdict.details), className="quotable")


def paragraph(verdict: Verdict) -> list[Any]:
    """The paragraph for a paper, with buttons that copy it."""
    buttons = [button("Copy text", "copy", text=verdict.paragraph), button("Copy LaTeX", "copy", text=verdict.latex)]
    return [top(html.H3("To paste into your paper"), *buttons), html.P(verdict.paragraph, className="prose")]


def about(analysis: Analysis) -> list[Any]:
    """The prior in words, and the model's references."""
    model, described = analysis.model, analysis.model.describe()
    references = html.Ul([html.Li(text) for text in model.references], className="notes")
    return [html.P([html.B("Prior: "), f"{described.prior}."]), references]


def downloads(analysis: Analysis) -> list[Any]:
    """A button for each table that the model offers."""
    titles = analysis.model.downloads(analysis.prior, analysis.threshold)
    return [button(f"{title} (CSV)", "export", format="csv", text=title) for title in titles]


def progress(unfinished: Unfinished) -> list[Any]:
    """A slow fit's stage, progress bar and Cancel button."""
    bar = html.Progress(value=f"{unfinished.fraction:.3f}", max="1", **aria(label="Progress of the fit"))
    return [html.P(f"{unfinished.stage}…"), bar, button("Cancel", "cancel")]
