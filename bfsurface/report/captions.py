"""What a figure or a report says about a surface, to a reader who has nothing else."""

from collections.abc import Iterable
from dataclasses import replace

from bfsurface.analysis import Analysis
from bfsurface.analysis.settings import SWITCHES
from bfsurface.analysis.surface import Surface
from bfsurface.charts import Chart, Tag
from bfsurface.plots.views import REGION, REGION_EDGE
from bfsurface.text.grammar import capital
from bfsurface.text.numbers import format_number
from bfsurface.verdict.outcome import format_error, format_values

LABELS = {"Your prior": "Chosen prior", "your prior": "chosen"}


def reworded(text: str, whose: str = "the chosen") -> str:
    """A text with "your prior" replaced, since an export addresses the author's readers."""
    return text.replace("Your prior", f"{capital(whose)} prior").replace("your prior", f"{whose} prior")


def for_readers(chart: Chart) -> Chart:
    """A chart whose texts address the author's readers."""
    layers = (
        layer if isinstance(layer, Tag) else replace(layer, label=LABELS.get(layer.label, reworded(layer.label)))
        for layer in chart.layers
    )
    return replace(chart, title=reworded(chart.title), layers=tuple(layers), caption=reworded(chart.caption))


def settings(analysis: Analysis, names: Iterable[str]) -> str:
    """The values that your prior gives these parameters, such as "m = 0, r = 0.7071"."""
    return format_values(analysis, {name: analysis.prior[name] for name in names}, " = ")


def surface_caption(surface: Surface, chart: Chart) -> str:
    """The fixed hyperparameters, the value at the marker, what the lines mean, and why cells are masked."""
    analysis, model, display = surface.analysis, surface.analysis.model, surface.analysis.display
    sentences = []
    if fixed := [name for name in model.hyperparameters if name not in analysis.vary]:
        sentences.append(f"Held fixed: {settings(analysis, fixed)}.")
    chosen, value = analysis.own, "no reliable value"
    if chosen.reliable:
        error = f"SE {format_error(analysis, float(chosen.error))} in {display.logarithmic.label}"
        value = f"{display.label} = {display.text(float(chosen.log_bf))}" + (f" ({error})" if model.noisy else "")
    sentences.append(f"The choice of {settings(analysis, analysis.vary)} gives {value}.")
    if any(getattr(layer, "label", "") in (REGION, REGION_EDGE) for layer in chart.layers):
        threshold = format_number(analysis.threshold) + (", allowing for error" if model.noisy else "")
        sentences.append(f"The heavy line marks the region that shares its conclusion at a threshold of {threshold}.")
    sentences.append(f"Evidence classes: {SWITCHES[2].options[display.evidence]}.")
    if model.interpolated:
        sentences.append("Interpolated from a saved grid.")
    return " ".join([*sentences, *surface.notes])
