"""A surface as a saved-surface file."""

import json
from dataclasses import asdict, astuple
from typing import Any

import numpy as np

from bfsurface.analysis import gallery
from bfsurface.analysis.analysis import Analysis
from bfsurface.analysis.surface import Surface
from bfsurface.charts import Chart
from bfsurface.errors import InputError
from bfsurface.models.base import Evaluation
from bfsurface.models.saved.document import FORMAT, FORMAT_VERSION, LONGEST_WORD, MOST_AXES, MOST_CHARTS, MOST_RUNS
from bfsurface.models.saved.drawings import Drawing, drawing
from bfsurface.models.saved.fields import MOST_CELLS, nullable_list
from bfsurface.version import VERSION


def saved_json(surface: Surface, checks: tuple[Chart, ...] | None = None) -> bytes:
    """One line for each field of the document. It is read back first, so that no file is written that will not open."""
    if len(surface.grid) > MOST_AXES:
        raise InputError(f"A saved surface has at most {MOST_AXES} axes, but vary names {len(surface.grid)}.", "vary")
    if (cells := surface.values.log_bf.size) > MOST_CELLS:
        raise InputError(f"A saved surface has at most {MOST_CELLS:,} cells, not {cells:,}. Lower points.", "points")
    document = _document(surface, diagnostics(surface) if checks is None else checks)
    lines = (f'"{name}": {_json(value)}' for name, value in document.items())
    content = ("{\n" + ",\n".join(lines) + "\n}\n").encode(errors="replace")
    try:
        gallery.read(content)
    except InputError as error:
        raise InputError(f"This surface cannot be saved, because the file would not open. {error}", "out") from None
    return content


def diagnostics(surface: Surface) -> tuple[Chart, ...]:
    """The checks that bear on these numbers. An exact model's are about methods that it did not use."""
    analysis, model = surface.analysis, surface.analysis.model
    useful = model.noisy and len(surface.grid) <= 2
    return model.diagnostics(analysis.prior, surface.grid, analysis.threshold) if useful else ()


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=np.generic.item)


def _document(surface: Surface, checks: tuple[Chart, ...]) -> dict[str, Any]:
    analysis, model, values = surface.analysis, surface.analysis.model, surface.values
    about = model.describe()
    view = {"points": analysis.points, "threshold": analysis.threshold, **asdict(analysis.display)}
    rivals = {name: np.unique(value) for name, value in analysis.rivals(surface.mesh).items()}
    return {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "provenance": _provenance(analysis),
        "model": {"title": model.title, **asdict(about)} | {"notes": model.all_notes, "references": model.references},
        "view": view | {"view": analysis.view, "title": analysis.title, "note": analysis.note},
        "fixed": [_parameter(analysis, name) for name in model.hyperparameters if name not in surface.grid],
        "axes": [_parameter(analysis, name) | {"grid": grid.tolist()} for name, grid in surface.grid.items()],
        "noisy": model.noisy,
        "chosen": _chosen(analysis.own),
        "log_bf": nullable_list(values.masked),
        "error": nullable_list(np.where(values.reliable, values.error, np.nan)),
        "masked": [{"reason": why, "cells": np.flatnonzero(cells).tolist()} for why, cells in values.doubts.items()],
        "rivals": [{"name": name, "log_bf": z[0]} for name, z in rivals.items() if z.size == 1 and np.isfinite(z[0])],
        "design": _design(analysis),
        "charts": _drawings(model.charts(analysis.prior)),
        "diagnostics": _drawings(checks),
    }


def _chosen(own: Evaluation) -> dict[str, Any]:
    return (
        {"log_bf": float(own.log_bf), "error": float(own.error)} if own.reliable else {"reason": next(iter(own.doubts))}
    )


def _provenance(analysis: Analysis) -> dict[str, Any]:
    words = analysis.request.words
    return {
        "software": f"bfsurface {VERSION}",
        "model": analysis.model.name,
        "words": [(name, text) for name, text in words if len(text) <= LONGEST_WORD],
        "omitted": [name for name, text in words if len(text) > LONGEST_WORD],
        "contains": analysis.model.source.contains,
    }


def _parameter(analysis: Analysis, name: str) -> dict[str, Any]:
    number = analysis.model.parameters[name]
    declared = {field: getattr(number, field) for field in ("name", "label", "symbol", "help", "log")}
    marks = (
        mark for mark in analysis.model.marks() if mark.name == name and number.domain.contains(np.array(mark.value))
    )
    named = [{"label": mark.label, "value": mark.value} for mark in marks]
    domain = dict(zip(("low", "high", "open", "whole"), astuple(number.domain), strict=True))
    return declared | {"domain": domain, "value": analysis.prior[name], "marks": named}


def _design(analysis: Analysis) -> dict[str, Any] | None:
    design = analysis.model.design()
    if not design.keys() >= {"log_bf", *analysis.vary}:
        return None
    kept = np.flatnonzero(np.isfinite(design["log_bf"]))[:MOST_RUNS]
    points = {name: nullable_list(np.asarray(values)[kept]) for name, values in design.items()}
    return {"log_bf": points.pop("log_bf"), "points": points} if kept.size else None


def _drawings(charts: tuple[Chart, ...]) -> list[dict[str, Any]]:
    """The charts that the format can hold. One that is too large must not keep the numbers from being saved."""
    kept = []
    for fields in map(drawing, charts[:MOST_CHARTS]):
        try:
            Drawing.model_validate_json(_json(fields))
        except ValueError:
            continue
        kept.append(fields)
    return kept
