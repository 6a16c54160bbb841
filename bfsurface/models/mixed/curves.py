"""The effect's likelihood curve at every `sd_scale`, and how a link holds it."""

import base64
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bfsurface.arrays import Floats, Integers
from bfsurface.errors import InputError
from bfsurface.models._shared.curve import CURVE_INPUTS, check_breaks, pack_sources, unpack_sources
from bfsurface.models.base import Text
from bfsurface.numerics.effect.curve import DEGREE, TO_CHEBYSHEV, Curve, by_panel, nodes_between, panel_misfits
from bfsurface.numerics.effect.likelihood_table import Likelihood
from bfsurface.numerics.lagrange import lagrange_weights

# Links rely on all of these. The curves are polynomials in log sd_scale between the breaks.
SCALE_BREAKS = (0.05, 0.15, 0.4, 2.5, 20)
LOG_SCALES = nodes_between(np.log(SCALE_BREAKS))
ERROR_NODES = [0, 5, 10, 15, 20, 23, 25, 27, 30, 40]  # The scales at which the sampling error is kept.
QUANTUM = 2.0**-14  # of a Chebyshev coefficient, which is also about the error that rounding leaves
_FROM_CHEBYSHEV = np.linalg.inv(TO_CHEBYSHEV)
_UNIT, _BREAKS, _, _ERROR = CURVE_INPUTS
CURVES_INPUTS = (
    _UNIT,
    _BREAKS,
    Text("curves", "Log likelihood ratios, packed", limit=100_000),
    replace(_ERROR, optional=False, limit=40_000),
)


@dataclass(frozen=True, eq=False)
class Curves:
    """`log_ratio` is `LOG_SCALES` × nodes of the effect; `sources` is sources × `ERROR_NODES` × every second node."""

    breaks: Floats
    log_ratio: Floats
    sources: Floats

    def inputs(self, unit: float) -> dict[str, Any]:
        """The values of `CURVES_INPUTS`, for curves of the effect over `unit`.

        Most coefficients are small or 0, so like bytes are put together and compressed.
        """
        squares = by_panel(np.moveaxis(by_panel(self.log_ratio), 0, -1))
        coefficients = np.einsum("ai,bj,pisj->abps", TO_CHEBYSHEV, TO_CHEBYSHEV, squares, optimize=True)
        steps = np.round(coefficients / QUANTUM).astype(np.int64).ravel()
        planes = ((steps << 1) ^ (steps >> 63)).astype("<i8").view(np.uint8).reshape(-1, 8).T
        packed = base64.urlsafe_b64encode(zlib.compress(planes.tobytes(), 9)).decode().rstrip("=")
        errors = pack_sources(self.sources.reshape(len(self.sources), -1))
        return {"curve_unit": unit, "breaks": self.breaks, "curves": packed, "curve_error": errors}

    @classmethod
    def read(cls, inputs: Mapping[str, Any]) -> "Curves":
        """The curves that `inputs` packed, in the effect's own units."""
        breaks, order = inputs["breaks"] * inputs["curve_unit"] + 0.0, -1 if inputs["curve_unit"] < 0 else 1
        check_breaks(breaks[::order])
        shape = DEGREE + 1, DEGREE + 1, breaks.size - 1, len(SCALE_BREAKS) - 1
        try:
            raw = zlib.decompressobj().decompress(
                base64.urlsafe_b64decode(inputs["curves"] + "=="), 8 * np.prod(shape) + 1
            )
            folded = np.frombuffer(raw, np.uint8).reshape(8, -1).T.copy().view("<i8").reshape(shape)
        except (ValueError, zlib.error):
            raise InputError("curves does not go with these breaks.", "curves") from None
        coefficients = QUANTUM * ((folded >> 1) ^ -(folded & 1))
        squares = np.einsum("ia,jb,abps->pisj", _FROM_CHEBYSHEV, _FROM_CHEBYSHEV, coefficients, optimize=True)
        log_ratio = _joined(np.moveaxis(_joined(squares), -1, 0))
        log_ratio -= log_ratio[:, [np.flatnonzero(breaks == 0)[0] * DEGREE]]
        size = log_ratio.shape[1] // 2 + 1
        sources = unpack_sources(inputs["curve_error"], len(ERROR_NODES) * size).reshape(-1, len(ERROR_NODES), size)
        return cls(breaks[::order], log_ratio[:, ::order], sources[..., ::order])

    def at(self, sd_scale: float) -> Curve:
        """The curve at one scale."""
        stacked = self._stacked(_log_within(np.array([sd_scale])))
        return Curve(self.breaks, stacked.log_ratio[0], stacked.sources[:, 0])

    def likelihood(self, sd_scales: Floats) -> Likelihood:
        """With `Curve.errors` tracked, and the error of interpolating between the scales added to theirs."""
        logs = _log_within(sd_scales)
        stacked, misfits = self._stacked(logs), self._misfits[:, _panel(logs)]

        def errors(x: Floats, setting: Integers) -> Floats:
            found = stacked.errors(x, setting)
            found[1] += misfits[stacked.nodes[1:-1].searchsorted(x), setting]
            return found

        peaks, widths = (np.interp(logs, LOG_SCALES[ERROR_NODES], each) for each in self._peaks)
        return replace(stacked.likelihoods(peaks, widths), tracked=errors)

    def _stacked(self, logs: Floats) -> Curve:
        own = _panel(logs) * DEGREE + np.arange(DEGREE + 1)[:, None]
        log_ratio = np.einsum("js,jsn->sn", lagrange_weights(LOG_SCALES[own], logs), self.log_ratio[own])
        # The sources at different scales are not comparable, so the nearest are taken and only their size interpolated.
        place = np.interp(logs, LOG_SCALES[ERROR_NODES], np.arange(len(ERROR_NODES)))
        sizes, nearest = np.maximum(np.linalg.norm(self.sources, axis=0), 1e-300), place.round().astype(int)
        other = (nearest + np.sign(place - nearest)).astype(int)
        growth = (sizes[other] / sizes[nearest]) ** np.abs(place - nearest)[:, None]
        return Curve(self.breaks, log_ratio, self.sources[:, nearest] * growth)

    @cached_property
    def _misfits(self) -> Floats:
        """For each stretch between two effects, and each panel of scales."""
        misfits = panel_misfits(self.log_ratio.T)
        return np.maximum(misfits[1:], misfits[:-1]) + QUANTUM

    @cached_property
    def _peaks(self) -> Floats:
        """The peak and the width at each of `ERROR_NODES`."""
        curves = (Curve(self.breaks, self.log_ratio[node], self.sources[:0, 0]) for node in ERROR_NODES)
        return np.transpose([(curve.peak, curve.width) for curve in curves])


def _log_within(sd_scales: Floats) -> Floats:
    return np.log(sd_scales.clip(SCALE_BREAKS[0], SCALE_BREAKS[-1]))


def _panel(logs: Floats) -> Integers:
    return np.log(SCALE_BREAKS[1:-1]).searchsorted(logs)


def _joined(panels: Floats) -> Floats:
    """The reverse of `by_panel`."""
    return np.concatenate([panels[..., :-1].reshape(*panels.shape[:-2], -1), panels[..., -1, -1:]], axis=-1)
