"""What a figure or a report says about a surface, to a reader who has nothing else."""

from collections.abc import Iterable
from dataclasses import replace

from bfsurface.analysis import Analysis
from bfsurface.analysis.attribution import is_readers
from bfsurface.analysis.settings import SWITCHES
from bfsurface.analysis.surface import Surface
from bfsurface.charts import Chart, Tag
from bfsurface.text.grammar import capital
from bfsurface.text.numbers import format_number
from bfsurface.verdict.outcome import Outcome, format_error, format_values


def whose(analysis: Analysis | None) -> str:
    """Whose prior an analysis has, to someone who may set another beside it."""
    if not analysis or analysis.altered:
        return "the chosen"
    return "the reader's" if is_readers(analysis) else "the author's"


def reworded(text: str, whose: str = "the chosen") -> str:
    """A text with "your prior" replaced, since an export addresses the author's readers."""
    return text.replace("Your prior", f"{capital(whose)} prior").replace("your prior", f"{whose} prior")


def label_for(label: str, whose: str = "the chosen") -> str:
    """As `reworded`, but without the article where a label needs none."""
    brief = whose.removeprefix("the ")
    return brief if label == "your prior" else reworded(label.replace("Your prior", f"{capital(brief)} prior"), whose)


def for_readers(chart: Chart, whose: str = "the chosen") -> Chart:
    """A chart whose texts address the author's readers, and speak of "the chosen" or "the author's" prior."""
    layers = tuple(
        layer if isinstance(layer, Tag) else replace(layer, label=label_for(layer.label, whose))
        for layer in chart.layers
    )
    return replace(chart, title=label_for(chart.title, whose), layers=layers, caption=reworded(chart.caption, whose))


def settings(analysis: Analysis, names: Iterable[str]) -> str:
    """The values that your prior gives these parameters, such as "m = 0, r = 0.7071"."""
    return format_values(analysis, {name: analysis.prior[name] for name in names}, " = ")


def surface_caption(surface: Surface, chart: Chart, owner: str = "the") -> str:
    """The fixed hyperparameters, the value at the marker, what the lines mean, and why cells are masked."""
    analysis, model, display = surface.analysis, surface.analysis.model, surface.analysis.display
    sentences = []
    if fixed := [name for name in model.hyperparameters if name not in analysis.vary]:
        sentences.append(f"Held fixed: {settings(analysis, fixed)}.")
    chosen, value = analysis.own, "no reliable value"
    if chosen.reliable:
        error = f"SE {format_error(analysis, float(chosen.error))} in {display.logarithmic.label}"
        value = f"{display.label} = {display.text(float(chosen.log_bf))}" + (f" ({error})" if model.noisy else "")
    ratio = Outcome.of(analysis).ratio if surface.relative else ""
    choice = settings(analysis, analysis.vary)
    sentences.append(f"At {choice}, {ratio}." if ratio else f"{capital(owner)} choice of {choice} gives {value}.")
    if chart.region:
        spans = (
            f"{axis.parameter.sign} from {format_number(axis.low)} to {format_number(axis.high)}"
            for name in analysis.vary
            if not (axis := analysis.plausible[name]).fixed
        )
        sentences.append(f"Plausible ranges: {', '.join(spans)}.")
    if not surface.relative:
        sentences.append(f"Evidence classes: {SWITCHES[2].options[display.evidence]}.")
    if model.interpolated:
        sentences.append("Interpolated from a saved grid.")
    return " ".join([*sentences, *surface.notes])
