"""The report: one HTML file that needs no network, no server and no bfsurface."""

import base64
import hashlib
import json
import platform
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import metadata, resources
from typing import Any

import jinja2
import numpy as np

from bfsurface.analysis import Analysis
from bfsurface.analysis.attribution import author_marker, remarks
from bfsurface.analysis.saving import diagnostics, saved_json
from bfsurface.analysis.surface import Surface
from bfsurface.charts import Chart
from bfsurface.errors import InputError
from bfsurface.models.base import Choice, Input, Number
from bfsurface.plots import interactive, mesh, views
from bfsurface.report.captions import for_readers, reworded, surface_caption
from bfsurface.report.reproduce import SAVED, recipes
from bfsurface.text.numbers import format_number
from bfsurface.verdict import Verdict, judge
from bfsurface.verdict.compare import compare_table
from bfsurface.verdict.outcome import format_error
from bfsurface.version import VERSION

METHOD = (
    "Franck and Gramacy (2020). Assessing Bayes factor surfaces using interactive visualization and computer "
    "surrogate modeling. The American Statistician 74, 359–369."
)
CLASSES = {
    "kass-raftery": "Kass and Raftery (1995). Bayes factors. "
    "Journal of the American Statistical Association 90, 773–795.",
    "jeffreys": "Jeffreys (1961). Theory of Probability, third edition. Oxford University Press. In the form of "
    "Lee and Wagenmakers (2013). Bayesian Cognitive Modeling: A Practical Course. Cambridge University Press.",
}
LONGEST_INPUT = 300  # characters in the table of inputs
MOST_CELLS_ATTACHED = 100_000


@dataclass(frozen=True)
class Panel:
    """One figure of the report."""

    title: str
    caption: str
    figure: interactive.Json


def report_html(surface: Surface) -> bytes:
    """The whole report on a surface, as one HTML file."""
    analysis, model = surface.analysis, surface.analysis.model
    verdict, checks = judge(surface), diagnostics(surface)
    scripts = [_read("plotly", "package_data/plotly.min.js"), _read(__package__, "report.js")]
    page = _template().render(
        **_figures(surface, verdict, checks),
        analysis=analysis,
        model=model,
        about=model.describe(),
        verdict=verdict,
        remarks=remarks(analysis),
        comparisons=compare_table(analysis),
        inputs=list(_inputs(analysis)),
        errors=list(_errors(surface)),
        versions=_versions(),
        seeds=list(_seeds(verdict)),
        references=list(dict.fromkeys([METHOD, CLASSES[analysis.display.evidence], *model.references])),
        recipes=recipes(analysis),
        saved=_attachment(verdict, checks),
        saved_name=SAVED,
        version=VERSION,
        config=interactive.CONFIG,
        style=_read(__package__, "report.css"),
        scripts=scripts,
        hashes=[base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts],
    )
    return page.encode(errors="replace")


def _figures(surface: Surface, verdict: Verdict, checks: tuple[Chart, ...]) -> dict[str, Any]:
    analysis, model, author = surface.analysis, surface.analysis.model, author_marker(surface.analysis)

    def panels(charts: Iterable[Chart]) -> list[Panel]:
        """A caption is given once, not under each of a row of like charts."""
        worded = list(map(for_readers, charts))
        captions = ["", *(chart.caption for chart in worded)]
        return [
            Panel(
                chart.title, "" if chart.caption == before else chart.caption, interactive.draw(chart, analysis.display)
            )
            for chart, before in zip(worded, captions, strict=False)
        ]

    main = []
    if len(surface.grid) <= 2:
        chart = views.main_chart(surface, author)
        main = panels([replace(chart, caption=surface_caption(surface, chart))])
        if views.error_is_visible(surface):
            checks = (views.error_chart(surface), *checks)
    main_is_the_slice = analysis.vary == (*model.hyperparameters,) and len(analysis.vary) == 1
    return {
        "main": main,
        "mesh": Panel("", "", mesh.draw(surface, author=author)) if len(surface.grid) == 2 else None,
        "slices": [] if main_is_the_slice else panels(views.slice_charts(analysis, author)),
        "slices_caption": views.slices_caption(analysis),
        "influence": panels(verdict.influence.charts if verdict.influence else ()),
        "charts": panels(model.charts(analysis.prior)),
        "checks": panels(checks),
    }


def _read(package: str, name: str) -> str:
    return resources.files(package).joinpath(name).read_text(encoding="utf-8")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"figure": format_number, "reworded": reworded}
    environment.policies["json.dumps_function"] = _json
    return environment.from_string(_read(__package__, "report.html"))


def _json(value: Any, **options: Any) -> str:
    """A browser's JSON has no NaN, which a chart may hold where it has nothing to show."""
    lax = json.dumps(value, default=lambda array: array.tolist())
    return json.dumps(json.loads(lax, parse_constant=lambda name: None), separators=(",", ":"))


def _declared(analysis: Analysis) -> list[Input]:
    model, words = analysis.model, analysis.model.words()
    return [item for item in (*model.source.inputs, *model.options) if item.name in words]


def _seeds(verdict: Verdict) -> Iterator[str]:
    for item in _declared(verdict.analysis):
        if isinstance(item, Number) and item.seed:
            yield f"{item.name} = {verdict.analysis.model.inputs[item.name]}"
    if verdict.influence:
        yield f"{verdict.influence.to_dict()['seed']} for the Sobol indices (built in)"


def _inputs(analysis: Analysis) -> Iterator[tuple[str, str, str]]:
    words = analysis.model.words()
    for item in _declared(analysis):
        text = words[item.name]
        if isinstance(item, Choice):
            text = item.options[text]
        elif isinstance(item, Number):
            text = format_number(float(text), 13 if item.domain.integer else 6)
        elif len(text) > LONGEST_INPUT:
            text = f"{len(text):,} characters, not shown"
        yield item.label, item.name, text


def _errors(surface: Surface) -> Iterator[tuple[str, str]]:
    analysis, values, display = surface.analysis, surface.values, surface.analysis.display.logarithmic
    kind = "A standard error" if analysis.model.noisy else "A bound on the numerical error"
    interpolated = ", plus an estimate of the error of interpolating" if analysis.model.interpolated else ""
    yield "Kind", f"{kind} of {display.label}{interpolated}"
    yield "Grid", f"{' × '.join(f'{grid.size:,}' for grid in surface.grid.values())} points"
    if analysis.own.reliable:
        yield "At the chosen prior", format_error(analysis, float(analysis.own.error))
    if (errors := values.error[values.reliable]).size:
        median, largest = format_error(analysis, float(np.median(errors))), format_error(analysis, errors.max())
        yield "Over the grid", f"Median {median}, largest {largest}"
    yield "Masked cells", " ".join(surface.notes) or "None"


def _versions() -> str:
    libraries = (f"{name} {metadata.version(name)}" for name in ("NumPy", "SciPy", "Plotly"))
    return ", ".join([f"bfsurface {VERSION}", f"Python {platform.python_version()}", *libraries])


def _attachment(verdict: Verdict, checks: tuple[Chart, ...]) -> str:
    """The numbers behind the figure, unless they would swell the report or cannot be saved."""
    if verdict.surface.values.log_bf.size <= MOST_CELLS_ATTACHED:
        with suppress(InputError):
            return base64.b64encode(saved_json(verdict.surface, verdict.judgement.fields(), checks)).decode()
    return ""
