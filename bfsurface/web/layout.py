"""The page's frame. Replies fill the elements that have an id."""

from typing import Any

from dash import html

from bfsurface.analysis.settings import VIEW
from bfsurface.report import FORMATS
from bfsurface.tables import MAX_BYTES
from bfsurface.version import VERSION
from bfsurface.web import controls, form
from bfsurface.web.controls import aria, button, marked

LOCAL = (
    "bfsurface is running on your own computer, so this link opens only here. To reach a reviewer, send the report "
    "from Export, or make the link on a public server."
)


def _parts(*names: str) -> list[html.Div]:
    return [html.Div(id=name) for name in names]


def _figures(name: str) -> html.Div:
    return html.Div(id=name, className="figures")


def _top(title: str, *others: Any) -> html.Div:
    return html.Div([html.H2(title), *others], className="top")


def _header() -> html.Header:
    return html.Header(
        [
            form.link([html.Span(className="logo"), "bfsurface"], "", "brand"),
            html.Span("Does the Bayes factor survive other priors?", className="motto"),
            html.Nav(
                [
                    form.link("Gallery", "gallery", "button quiet"),
                    button(html.Span("Light or dark", className="unseen"), "theme", "quiet theme"),
                    button("Export", "exports", "needs-result"),
                    button("Share", "share", "primary needs-result"),
                ]
            ),
        ]
    )


def _rail() -> html.Aside:
    paste = html.Details(
        [html.Summary("Paste a result from a paper"), controls.text("page", form.PASTE), *_parts("readings")]
    )
    sections: list[list[Any]] = [
        [*_parts("picker"), paste],
        [_top("Data"), *_parts("sources", "file", "inputs", "data-notes")],
        [
            _top("Your prior", html.B(id="readout", **aria(hidden="true")), button("Reset", "reset", "quiet small")),
            *_parts("prior"),
        ],
        [_top("The test"), *_parts("options")],
        [_top("Axes"), *_parts("axes", "ranges")],
        [_top("Display"), *form.display_controls()],
    ]
    return html.Aside([html.Section(section) for section in sections], id="rail", **aria(label="Controls"))


def _results() -> html.Div:
    stage = [
        html.Div([*_parts("tabs"), html.Span("Click to move your prior", className="hint")], className="top"),
        *(_figures(f"stage-{view}") for view in VIEW.options),
    ]
    checks = [html.Summary(html.H2("Check and compare the methods")), *_parts("downloads"), _figures("checks")]
    return html.Div(
        [
            html.Section([*_parts("notice", "heading"), html.P(id="headline", **aria(live="polite"))], id="opening"),
            html.Div([html.P(id="message", role="alert"), *_parts("progress")], id="status"),
            html.Section(stage, id="stage", className="card"),
            html.Section(_parts("outcome"), id="numbers", className="card"),
            html.Section([*_parts("marks"), _figures("charts")], id="beside", className="card"),
            html.Section(
                [_top("One at a time"), html.P(id="slices-caption", className="help"), _figures("slices")],
                className="card row",
            ),
            html.Section(
                [_top("The verdict"), html.Div(_parts("facts", "paragraph"), className="pair")],
                id="verdict",
                className="card row",
            ),
            html.Section(
                [_top("Which hyperparameter matters?"), *_parts("influence-text"), _figures("influence")],
                id="sway",
                className="card row",
            ),
            html.Details(checks, id="checking", className="card row"),
            html.Section([_top("The model"), *_parts("about"), _credit()], className="card row"),
        ],
        id="results",
    )


def _credit() -> html.P:
    text = f"bfsurface {VERSION}. The method is that of Franck and Gramacy (2020), arXiv 1809.05580."
    return html.P(text, className="help")


def _dialog(name: str, title: str, *children: Any) -> html.Dialog:
    problem = html.P(className="problem", role="alert")
    body = [_top(title, button("Close", "close", "quiet")), *children, problem]
    return html.Dialog(body, id=name, **aria(label=title))


def layout() -> html.Div:
    link = html.Div(
        [html.P(id="link", className="code", tabIndex=0), button("Copy link", "copy-link", "primary")], id="link-row"
    )
    local = html.P(LOCAL, id="local", className="banner", hidden=True)
    formats = [button(label, "export", format=extension) for extension, (label, _) in FORMATS.items()]
    failure = [
        html.H1("This link cannot be opened"),
        html.P(id="failure-text"),
        form.link("Start from the example", "", "button primary"),
    ]
    return html.Div(
        [
            _header(),
            html.Main(
                [
                    html.Div([_results(), _rail()], id="workbench"),
                    html.Div(id="gallery"),
                    html.Div(failure, id="failure"),
                    html.P("Loading…", id="loading"),
                ]
            ),
            _dialog("share", "Share this view", *form.share_controls(), *_parts("sharing"), link, local),
            _dialog("exports", "Export", html.Div(formats, className="formats"), *_parts("recipes")),
        ],
        id="page",
        **marked(limit=MAX_BYTES),
    )
