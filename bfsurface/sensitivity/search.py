"""Runs the searches over a surface, and decides what they add up to."""

import math

import numpy as np

from bfsurface.analysis.surface import Surface
from bfsurface.arrays import Floats, Mask
from bfsurface.models.base import Budget
from bfsurface.sensitivity.box import search_box
from bfsurface.sensitivity.criterion import CONCLUSIONS, Criterion
from bfsurface.sensitivity.crossings import scan
from bfsurface.sensitivity.extremes import extremes
from bfsurface.sensitivity.findings import Doubt, Findings
from bfsurface.sensitivity.grid import Grid
from bfsurface.sensitivity.nearest import nearest
from bfsurface.sensitivity.sobol import sobol_indices
from bfsurface.sensitivity.space import Point, Sample, Space, inside, join, masked_values

SURVEY_CELLS = 10_000
STARTS = 6


def search(surface: Surface) -> Findings:
    """Run every search on a surface, at the threshold of its analysis."""
    analysis = surface.analysis
    space, criterion = Space(analysis, analysis.axes), Criterion.of(analysis)
    result = analysis.evaluate()
    chosen = Point({}, *map(float, masked_values(result)))
    side, sure_side = float(criterion.side(chosen.log_bf)), float(criterion.sure_side(chosen.log_bf, chosen.error))

    shown = Grid.of(space, surface.grid.values(), surface.values)
    grids = [shown, *_survey(space, shown)]
    scans = [scan(space, axis, surface.grid[axis.name]) for axis in space.axes]
    lines = [line[inside(line.positions)] for line in (found.sample(space) for found in scans)]
    lows, highs = (_starts(grids, lines, sign) for sign in (-1, 1))
    smallest, largest, ends = extremes(space, lows, highs) if len(lows) else (None, None, lows)

    seen: list[Grid | Sample] = [*grids, *lines, ends]
    log_bf = np.concatenate([part.log_bf.ravel() for part in seen])
    error = np.concatenate([part.error.ravel() for part in seen])
    holds, sides = criterion.holds(sure_side, log_bf, error), criterion.sure_side(log_bf, error)
    cells, sure_cells = criterion.side(shown.log_bf), criterion.sure_side(shown.log_bf, shown.error)
    region = shown.connected(sure_cells == sure_side, space.prior_position)
    many = len(analysis.model.hyperparameters) > 2
    beyond = many or not analysis.model.hyperparameters.keys() <= set(analysis.vary)
    return Findings(
        analysis=analysis,
        log_bf=chosen.log_bf,
        error=chosen.error,
        conclusion=CONCLUSIONS.get(side),
        holds=holds,
        doubt=None if holds is not None else _doubt(side, sure_side, np.isnan(sides) & ~np.isnan(log_bf)),
        reaches=tuple(conclusion for value, conclusion in CONCLUSIONS.items() if value in sides),
        smallest=smallest,
        largest=largest,
        tipping_points={found.axis.name: found.crossings() for found in scans},
        shares=shown.class_shares(analysis.display),
        conclusion_shares={name: shown.share(sure_cells == value) for value, name in CONCLUSIONS.items()}
        | {"open": shown.share(np.isnan(sure_cells) & ~np.isnan(cells)), "masked": shown.share(np.isnan(cells))},
        region=region,
        region_share=shown.share(region),
        nearest=nearest(space, side, grids, [*lines, ends]),
        box=search_box(analysis, sure_side, filter(None, (chosen, smallest, largest))) if beyond else None,
        influence=sobol_indices(analysis) if many else None,
        masking=tuple(dict.fromkeys([*result.doubts, *surface.values.doubts])),
    )


def _survey(space: Space, shown: Grid) -> list[Grid]:
    """A finer grid, if the surface's is coarse and the model can afford one. One axis has its scan."""
    cells = min(space.analysis.model.cost.values_within(Budget.SURVEY, space.analysis.vary), SURVEY_CELLS)
    points = int(cells ** (1 / space.size))
    if space.size == 1 or points**space.size < 2 * shown.log_bf.size:
        return []
    values = {axis.name: np.unique(axis.at(np.linspace(0, 1, points))) for axis in space.axes}
    mesh = dict(zip(values, np.ix_(*values.values()), strict=True))
    return [Grid.of(space, values.values(), space.analysis.evaluate(mesh))]


def _starts(grids: list[Grid], lines: list[Sample], sign: int) -> Sample:
    """The grids' highest peaks of sign × log BF and each line's highest point, the best first."""
    found = [grid.peaks(sign * grid.log_bf, STARTS) for grid in grids]
    starts = join(found + [_highest(line, sign * line.log_bf) for line in lines])
    return starts[np.argsort(-sign * starts.log_bf, kind="stable")]


def _highest(sample: Sample, score: Floats) -> Sample:
    return sample[:0] if np.isnan(score).all() else sample[[np.nanargmax(score)]]


def _doubt(side: float, sure_side: float, within_error: Mask) -> Doubt:
    if math.isnan(sure_side):
        return "own mask" if math.isnan(side) else "own error"
    return "error" if within_error.any() else "mask"
