"""The parts of the page that are text."""

import math
from typing import Any

from dash import html

from bfsurface import models, report
from bfsurface.analysis import Analysis, gallery, links
from bfsurface.plots.theme import Theme
from bfsurface.report.captions import reworded
from bfsurface.text.grammar import capital
from bfsurface.verdict import Verdict
from bfsurface.verdict.outcome import Outcome, named_priors, named_priors_context
from bfsurface.verdict.phrases import Phrases
from bfsurface.web.controls import aria, button, marked
from bfsurface.web.form import link
from bfsurface.web.jobs import Unfinished
from bfsurface.web.opening import AuthorComparison


def heading(analysis: Analysis) -> list[Any]:
    about = analysis.model.describe()
    tested = capital(f"{about.h1} (H₁) against {about.h0} (H₀)")
    subject = f"{tested}, on {about.data}." if analysis.title else f"On {about.data}."
    note = [html.P(analysis.note, className="note")] if analysis.note else []
    return [html.H1(analysis.title or tested), html.P(subject, className="subject"), *note]


def notice(standing: AuthorComparison | None, altered: bool) -> list[Any]:
    if altered:
        text = f"{links.ALTERED} What you see may not be what its author saw."
        return [html.P([text, button("Use it as my own", "own")], className="banner warning")]
    if standing and standing.author and not standing.unchanged:
        whose = f" “{standing.author.title}”" if standing.author.title else ""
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


def outcome(standing: AuthorComparison, theme: Theme) -> list[Any]:
    analysis = standing.analysis
    found = Outcome.of(analysis)
    whose = html.H2("At the author's prior" if standing.unchanged else "At your prior")
    if found.doubt:
        body = [html.P("No reliable value", className="factor"), html.P(f"This prior is masked: {found.doubt}.")]
    else:
        factor = readout(analysis)
        chance = f"Posterior probability of H₁: {found.percentage}, from even odds"
        body = [
            html.P([_swatch(found.log_bf, theme), html.B(factor), html.Small(found.logged())], className="factor"),
            html.P(f"{found.words}.", className="words"),
            html.P(chance, className="help"),
        ]
    if standing.author:  # A reader has not seen the form.
        body.append(html.P(f"Prior: {Phrases(analysis).prior}.", className="help"))
    others = dict(found.rivals)
    if standing.theirs is not None:
        others = {"Author's prior" if standing.marker else "Author's result": standing.theirs} | others
    return [whose, *body, *_rows("Compare", others, analysis, theme)]


def marks(analysis: Analysis, theme: Theme) -> list[Any]:
    values = {name: float(found.masked) for name, found in named_priors(analysis).items()}
    return _rows("Named priors" + named_priors_context(analysis), values, analysis, theme)


def readout(analysis: Analysis) -> str:
    """The Bayes factor at your prior. A narrow screen repeats it beside the sliders."""
    display, log_bf = analysis.display, float(analysis.own.masked)
    return f"{display.factor_name} = {display.factor(log_bf)}" if math.isfinite(log_bf) else "Masked"


def _addressed(text: str, to_reader: bool) -> str:
    return reworded(text, "the author's") if to_reader else text


def headline(verdict: Verdict, to_reader: bool) -> list[Any]:
    tone, label = verdict.badge
    return [html.Span(label, className=f"status {tone}"), _addressed(verdict.headline, to_reader)]


def facts(verdict: Verdict, to_reader: bool) -> html.Dl:
    rows = ((_addressed(label, to_reader), _addressed(text, to_reader)) for label, text in verdict.facts)
    return html.Dl([part for label, text in rows for part in (html.Dt(label), html.Dd(text))])


def quotable(label: str, text: str) -> html.Div:
    """Code with a button that copies it."""
    top = html.Div([html.H3(label), button("Copy", "copy", text=text)], className="top")
    return html.Div([top, html.P(text, className="code", tabIndex=0)], className="quotable")


def recipes(analysis: Analysis) -> list[Any]:
    python, command = report.recipes(analysis)
    holds = html.P(
        f"The report, the saved surface and this code hold {analysis.model.source.contains}.", className="help"
    )
    return [holds, quotable("Python", python), quotable("Command line", command)]


def paragraph(verdict: Verdict) -> list[Any]:
    buttons = [button("Copy text", "copy", text=verdict.paragraph), button("Copy LaTeX", "copy", text=verdict.latex)]
    top = html.Div([html.H3("To paste into your paper"), *buttons], className="top")
    return [top, html.P(verdict.paragraph, className="prose")]


def about(analysis: Analysis) -> list[Any]:
    model, described = analysis.model, analysis.model.describe()
    references = html.Ul([html.Li(text) for text in model.references], className="notes")
    return [html.P([html.B("Prior: "), f"{described.prior}."]), references]


def sharing(analysis: Analysis, ready: bool) -> list[Any]:
    text = f"The link holds your prior, the view and {analysis.model.source.contains}."
    if links.fits(analysis):
        return [html.P(f"{text} Nothing is stored on this server, and it opens on any deployment of bfsurface.")]
    if ready:
        return [html.P(f"{text} The data part is stored on this server for good; anyone with the link can read it.")]
    warning = (
        "The data part is too long for a link. If you go on, it is stored on this server for good, under an "
        "unguessable id, and anyone with the link can read it."
    )
    return [html.P(text), html.P(warning), button("Store it and copy the link", "store", "primary")]


def progress(unfinished: Unfinished) -> list[Any]:
    bar = html.Progress(value=f"{unfinished.fraction:.3f}", max="1", **aria(label="Progress of the fit"))
    return [html.P(f"{unfinished.stage}…"), bar, button("Cancel", "cancel")]


def readings(text: str) -> list[Any]:
    found = [(kind, reading) for kind in map(models.find, models.names()) for reading in kind.readings(text)]
    if not found:
        hint = "Not recognised. Try t(38) = 2.41, r(62) = -.86, b = 0.4, SE = 0.1 or 9/10."
        return [html.P(hint, className="help")] if text.strip() else []
    items = [
        html.Li(link(f"{kind.title}: {reading.label}", links.typed(kind.name, reading.inputs)))
        for kind, reading in found
    ]
    return [
        html.P("Which is it?" if len(items) > 1 else "Open it as:", className="help"),
        html.Ul(items, className="links"),
    ]


def gallery_page() -> list[Any]:
    entries, damaged = gallery.entries()
    cards = [
        link(
            [html.Small(entry.model), html.H2(entry.title), html.P(entry.summary)],
            links.typed(links.GALLERY, {"entry": entry.slug}),
            "card",
        )
        for entry in entries
    ]
    label = [html.B("Open a saved surface of your own"), html.Small("Drop a .json file from Export here, or browse")]
    problem = html.P(className="problem", role="alert")
    return [
        html.H1("Gallery"),
        html.P("Surfaces computed beforehand. They open at once, with no sampling.", className="subject"),
        html.Div(cards, className="cards"),
        *(html.P(text, className="banner warning") for text in damaged),
        html.Div([button(label, "browse", "drop"), problem], className="field", **marked(name="upload")),
    ]
