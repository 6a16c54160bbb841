"""A surface as a saved-surface file."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, astuple, replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from bfsurface.analysis import gallery
from bfsurface.analysis.analysis import Analysis
from bfsurface.analysis.attribution import FROM_ALTERED, SAVED_BY_READER, is_readers, remarks
from bfsurface.analysis.plausible import spread_of
from bfsurface.analysis.surface import Surface
from bfsurface.charts import Chart
from bfsurface.errors import InputError
from bfsurface.models.base import Evaluation
from bfsurface.models.saved.document import FORMAT, FORMAT_VERSION, LONGEST_WORD, MOST_AXES, MOST_CHARTS, MOST_RUNS
from bfsurface.models.saved.drawings import SavedChart, write_chart
from bfsurface.models.saved.fields import LARGEST, MOST_CELLS, array
from bfsurface.storage.strict_json import strict
from bfsurface.version import VERSION

_CHART = TypeAdapter(SavedChart)


def saved_json(surface: Surface, verdict: Mapping[str, Any], checks: tuple[Chart, ...] | None = None) -> bytes:
    """One line for each field of the document. It is read back first, so that no file is written that will not open."""
    if len(surface.grid) > MOST_AXES:
        raise InputError(f"A saved surface has at most {MOST_AXES} axes, but vary names {len(surface.grid)}.", "vary")
    if (cells := surface.values.log_bf.size) > MOST_CELLS:
        raise InputError(f"A saved surface has at most {MOST_CELLS:,} cells, not {cells:,}. Lower points.", "points")
    document = _document(surface, diagnostics(surface) if checks is None else checks) | {"verdict": strict(verdict)}
    lines = (f'"{name}": {_json(value)}' for name, value in document.items())
    content = ("{\n" + ",\n".join(lines) + "\n}\n").encode(errors="replace")
    try:
        gallery.read(content)
    except InputError as error:
        raise InputError(f"This surface cannot be saved, because the file would not open. {error}", "out") from None
    return content


def diagnostics(surface: Surface) -> tuple[Chart, ...]:
    """The diagnostic charts of a noisy surface of one or two axes. An exact model's concern other methods."""
    analysis, model = surface.analysis, surface.analysis.model
    useful = model.noisy and len(surface.grid) <= 2
    return model.diagnostics(analysis.prior, surface.grid, analysis.threshold) if useful else ()


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=np.generic.item)


def _document(surface: Surface, checks: tuple[Chart, ...]) -> dict[str, Any]:
    analysis, model, values = surface.analysis, surface.analysis.model, surface.values
    origins = {FROM_ALTERED: analysis.altered, SAVED_BY_READER: is_readers(analysis)}
    cautions = [*dict.fromkeys([*(text for text, applies in origins.items() if applies), *model.cautions])]
    view = {"points": analysis.points, "threshold": analysis.threshold, **asdict(analysis.display)}
    rivals = {name: np.unique(value) for name, value in analysis.rivals(surface.mesh).items()}
    return {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "provenance": _provenance(analysis),
        "model": {"title": model.title, **asdict(model.describe())}
        | {"notes": (*remarks(analysis), *model.all_notes), "references": model.references, "cautions": cautions},
        "view": view | {"view": analysis.view, "title": analysis.title, "note": analysis.note},
        "fixed": [_parameter(analysis, name) for name in model.hyperparameters if name not in surface.grid]
        + _absent(analysis),
        "axes": [_parameter(analysis, name) | {"grid": grid.tolist()} for name, grid in surface.grid.items()],
        "noisy": model.noisy,
        "chosen": _chosen(analysis.own),
        "log_bf": strict(values.masked.ravel(), LARGEST),
        "error": strict(np.where(values.reliable, values.error, np.nan).ravel(), LARGEST),
        "masked": [{"reason": why, "cells": np.flatnonzero(cells).tolist()} for why, cells in values.doubts.items()],
        "rivals": [{"name": name, "log_bf": z[0]} for name, z in rivals.items() if z.size == 1 and np.isfinite(z[0])],
        "design": _design(analysis),
        "charts": _saved_charts(model.charts(analysis.prior)),
        "diagnostics": _saved_charts(checks),
    }


def _chosen(own: Evaluation) -> dict[str, Any]:
    if not own.reliable:
        return {"reason": next(iter(own.doubts))}
    return {"log_bf": float(own.log_bf), "error": float(own.error)}


def _provenance(analysis: Analysis) -> dict[str, Any]:
    """The analysis's `Request` without the words that are too long to store, and what wrote the file."""
    request = analysis.request
    kept = replace(request, words=tuple(word for word in request.words if len(word[1]) <= LONGEST_WORD))
    return {
        "software": f"bfsurface {VERSION}",
        **asdict(kept),
        "omitted": [name for name, text in request.words if len(text) > LONGEST_WORD],
        "contains": analysis.model.source.contains,
    }


def _parameter(analysis: Analysis, name: str) -> dict[str, Any]:
    number = analysis.model.parameters[name]
    declared = {field: getattr(number, field) for field in ("name", "label", "symbol", "help", "log")}
    marks = (mark for mark in analysis.model.marks() if mark.name == name)
    named = [{"label": mark.label, "value": mark.value} for mark in marks if number.domain.contains(array(mark.value))]
    domain = dict(zip(("low", "high", "open", "whole"), astuple(number.domain), strict=True))
    judged, kind = analysis.plausible[name], number.kind if name in analysis.model.hyperparameters else "input"
    declared |= {"domain": domain, "value": analysis.prior[name], "marks": named, "kind": kind}
    if kind == "location":
        follows = number.spread in analysis.vary
        declared["spread"] = number.spread if follows else spread_of(analysis.model, analysis.prior, name)
    return declared | {"plausible": (judged.low, judged.high)}


def _absent(analysis: Analysis) -> list[dict[str, Any]]:
    """What else the verdict speaks of: inputs that were judged but not plotted, and what an earlier file lacked."""
    model, judged = analysis.model, analysis.plausible
    unplotted = (name for name in model.variables if name not in analysis.vary)
    inputs = [name for name in unplotted if not judged[name].low == judged[name].high == analysis.prior[name]]
    earlier = [
        {field: getattr(number, field) for field in ("name", "label", "symbol", "log", "kind")}
        | {"value": number.default, "plausible": number.view}
        for number in (model.recorded.absent if model.recorded else ())
    ]
    return [_parameter(analysis, name) for name in inputs] + earlier


def _design(analysis: Analysis) -> dict[str, Any] | None:
    design = analysis.model.design()
    if not design.keys() >= {"log_bf", *analysis.vary}:
        return None
    kept = np.flatnonzero(np.isfinite(design["log_bf"]))[:MOST_RUNS]
    points = {name: strict(array(values)[kept], LARGEST) for name, values in design.items()}
    return {"log_bf": points.pop("log_bf"), "points": points} if kept.size else None


def _saved_charts(charts: tuple[Chart, ...]) -> list[dict[str, Any]]:
    """The charts that the format can hold. One that is too large must not keep the numbers from being saved."""
    kept = []
    for fields in map(write_chart, charts[:MOST_CHARTS]):
        with suppress(ValueError):
            _CHART.validate_json(_json(fields))
            kept.append(fields)
    return kept
