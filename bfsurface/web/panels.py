"""The parts of the page that are text."""

import math
from typing import Any

from dash import html

from bfsurface.analysis import Analysis, links
from bfsurface.plots.theme import Theme
from bfsurface.report.captions import reworded
from bfsurface.text.grammar import capital
from bfsurface.verdict import Verdict
from bfsurface.verdict.outcome import Outcome, named_priors, named_priors_context
from bfsurface.verdict.phrases import Phrases
from bfsurface.web.context import AuthorComparison
from bfsurface.web.controls import aria, button
from bfsurface.web.jobs import Unfinished


def heading(analysis: Analysis) -> list[Any]:
    """The title, what was tested on which data, and the author's note."""
    about = analysis.model.describe()
    tested = capital(f"{about.h1} (H₁) against {about.h0} (H₀)")
    subject = f"{tested}, on {about.data}." if analysis.title else f"On {about.data}."
    note = [html.P(analysis.note, className="note")] if analysis.note else []
    return [html.H1(analysis.title or tested), html.P(subject, className="subject"), *note]


def notice(comparison: AuthorComparison | None, altered: bool) -> list[Any]:
    """The banner for an altered link, or for a view that a reader has changed."""
    if altered:
        text = f"{links.ALTERED} What you see may not be what its author saw."
        return [html.P([text, button("Use it as my own", "own")], className="banner warning")]
    if comparison and comparison.author and not comparison.unchanged:
        whose = f" “{comparison.author.title}”" if comparison.author.title else ""
        text = f"You have changed the author's view{whose}."
        return [html.P([html.Span(text), button("Back to the author's view", "author")], className="banner floating")]
    return []


def _swatch(log_bf: float, theme: Theme) -> html.Span:
    return html.Span(
        className="swatch", style={"background": theme.colour(log_bf) if math.isfinite(log_bf) else theme.masked}
    )


def _rows(title: str, values: dict[str, float], analysis: Analysis, theme: Theme) -> list[Any]:
    """Named Bayes factors on the surface's colour scale, each with what it concludes."""
    display, rows = analysis.display, []
    for name, value in values.items():
        known = math.isfinite(value)
        reads = display.evidence_class(value).replace(" for", ",") if known else "masked"
        cells = [html.Td(reads, className="reads"), html.Td(display.text(value) if known else "–")]
        rows.append(html.Tr([html.Th(html.Div([_swatch(value, theme), name]), scope="row"), *cells]))
    head = html.Thead(html.Tr([html.Th(title, scope="col"), html.Th(display.label, scope="col", colSpan=2)]))
    return [html.Table([head, html.Tbody(rows)], className="rivals")] if rows else []


def outcome(comparison: AuthorComparison, theme: Theme) -> list[Any]:
    """The Bayes factor at your prior, in numbers and words, beside its rivals."""
    analysis = comparison.analysis
    found = Outcome.of(analysis)
    whose = html.H2("At the author's prior" if comparison.unchanged else "At your prior")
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
    others = dict(found.rivals)
    if comparison.log_bf is not None:
        others = {"Author's prior" if comparison.marker else "Author's result": comparison.log_bf} | others
    return [whose, *body, *_rows("Compare", others, analysis, theme)]


def marks(analysis: Analysis, theme: Theme) -> list[Any]:
    """The table of named priors."""
    values = {name: float(found.masked) for name, found in named_priors(analysis).items()}
    return _rows("Named priors" + named_priors_context(analysis), values, analysis, theme)


def readout(analysis: Analysis) -> str:
    """The Bayes factor at your prior. A narrow screen repeats it beside the sliders."""
    display, log_bf = analysis.display, float(analysis.own.masked)
    return f"{display.factor_name} = {display.factor(log_bf)}" if math.isfinite(log_bf) else "Masked"


def _addressed(text: str, to_reader: bool) -> str:
    return reworded(text, "the author's") if to_reader else text


def headline(verdict: Verdict, to_reader: bool) -> list[Any]:
    """The verdict's badge and sentence. `to_reader` calls the prior the author's."""
    tone, label = verdict.badge
    return [html.Span(label, className=f"status {tone}"), _addressed(verdict.headline, to_reader)]


def facts(verdict: Verdict, to_reader: bool) -> html.Dl:
    """The verdict's facts as a list of terms."""
    rows = ((_addressed(label, to_reader), _addressed(text, to_reader)) for label, text in verdict.facts)
    return html.Dl([part for label, text in rows for part in (html.Dt(label), html.Dd(text))])


def paragraph(verdict: Verdict) -> list[Any]:
    """The paragraph for a paper, with buttons that copy it."""
    buttons = [button("Copy text", "copy", text=verdict.paragraph), button("Copy LaTeX", "copy", text=verdict.latex)]
    top = html.Div([html.H3("To paste into your paper"), *buttons], className="top")
    return [top, html.P(verdict.paragraph, className="prose")]


def about(analysis: Analysis) -> list[Any]:
    """The prior in words, and the model's references."""
    model, described = analysis.model, analysis.model.describe()
    references = html.Ul([html.Li(text) for text in model.references], className="notes")
    return [html.P([html.B("Prior: "), f"{described.prior}."]), references]


def progress(unfinished: Unfinished) -> list[Any]:
    """A slow fit's stage, progress bar and Cancel button."""
    bar = html.Progress(value=f"{unfinished.fraction:.3f}", max="1", **aria(label="Progress of the fit"))
    return [html.P(f"{unfinished.stage}…"), bar, button("Cancel", "cancel")]
