"""What is read off a grid of values: areas, the region around your prior, and where a search should start."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy import ndimage

from bfsurface.arrays import Floats, Mask, mesh
from bfsurface.models.base import Evaluation
from bfsurface.sensitivity.space import Sample, Space, masked_values
from bfsurface.text.display import CLASSES, Display


@dataclass(frozen=True, eq=False)
class Grid:
    """Log Bayes factors on a grid, NaN where masked. `ticks` has the positions along each axis."""

    ticks: tuple[Floats, ...]
    log_bf: Floats
    error: Floats

    @classmethod
    def of(cls, space: Space, values: Iterable[Floats], result: Evaluation) -> "Grid":
        """The grid of a result that was evaluated at these values along each axis."""
        ticks = tuple(axis.position(along) for axis, along in zip(space.axes, values, strict=True))
        return cls(ticks, *masked_values(result))

    @classmethod
    def over(cls, space: Space, points: int) -> "Grid":
        """Evaluate a grid with this many points along each axis."""
        values = {axis.name: axis.grid(points) for axis in space.axes}
        return cls.of(space, values.values(), space.analysis.evaluate(mesh(values)))

    @property
    def sample(self) -> Sample:
        """The cells as a flat list."""
        positions = np.stack(np.meshgrid(*self.ticks, indexing="ij"), axis=-1)
        return Sample(positions.reshape(-1, len(self.ticks)), self.log_bf.ravel(), self.error.ravel())

    @property
    def cell(self) -> float:
        """The longest side of a cell."""
        return max(float(np.diff(tick).max(initial=0)) for tick in self.ticks)

    @cached_property
    def weights(self) -> Floats:
        """The trapezoid rule: each cell stands for the area that is nearer to it than to its neighbours."""
        widths = (np.diff(np.concatenate([[0], (tick[1:] + tick[:-1]) / 2, [1]])) for tick in self.ticks)
        return reduce(np.multiply.outer, widths)

    def share(self, cells: Mask) -> float:
        """The share of the area that these cells cover."""
        return 1.0 if cells.all() else float(self.weights.sum(where=cells))

    def class_shares(self, display: Display) -> dict[str, float]:
        """From the strongest evidence for H1 to the strongest for H0, as "strong for H1", and then "masked"."""
        starts = CLASSES[display.evidence]
        classes = np.digitize(np.abs(self.log_bf), list(starts.values())) - 1
        named = list(enumerate(starts))
        shares = {f"{name} for H1": self.share((classes == i) & (self.log_bf >= 0)) for i, name in named[::-1]}
        shares |= {f"{name} for H0": self.share((classes == i) & (self.log_bf < 0)) for i, name in named}
        return shares | {"masked": self.share(np.isnan(self.log_bf))}

    def connected(self, cells: Mask, prior_position: Floats) -> Mask:
        """The connected component of these cells, side to side, that holds the nearest corner around your prior."""
        around = (
            np.flatnonzero((tick >= tick[tick <= x + 1e-12].max()) & (tick <= tick[tick >= x - 1e-12].min()))
            for tick, x in zip(self.ticks, np.clip(prior_position, 0, 1), strict=True)
        )
        corners = [corner for corner in itertools.product(*around) if cells[corner]]
        if not corners:
            return np.zeros_like(cells)
        distances = self.distances(prior_position)
        labels, _ = ndimage.label(cells)
        return labels == labels[min(corners, key=distances.__getitem__)]

    def distances(self, position: Floats) -> Floats:
        """The Euclidean distance of every cell from a position."""
        return np.sqrt(reduce(np.add.outer, ((tick - x) ** 2 for tick, x in zip(self.ticks, position, strict=True))))

    def peaks(self, score: Floats, count: int) -> Sample:
        """The cells that no neighbour outscores, highest first. Cells with no score are left out."""
        score = np.where(np.isnan(score), -np.inf, score)
        peaks = (score == ndimage.maximum_filter(score, size=3, mode="nearest")) & (score > -np.inf)
        cells = np.flatnonzero(peaks)
        # A plateau or a level ridge needs only one start.
        _, first = np.unique(-score.ravel()[cells], return_index=True)
        index = np.unravel_index(cells[first[:count]], score.shape)
        positions = np.stack([tick[i] for tick, i in zip(self.ticks, index, strict=True)], axis=-1)
        return Sample(positions, self.log_bf[index], self.error[index])
