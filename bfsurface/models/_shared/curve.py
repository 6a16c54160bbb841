"""A test of one effect whose likelihood was worked out once, as a curve that a link holds in place of the rows."""

import base64
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.errors import InputError
from bfsurface.models._shared.densities import Span
from bfsurface.models._shared.design import MOST_NAMED
from bfsurface.models._shared.integrated import IntegratedEffect
from bfsurface.models.base import Cost, Domain, Evaluation, Number, Numbers, Text, whole
from bfsurface.numerics.effect.curve import DEGREE, FACTORS, MOST_PANELS, Curve
from bfsurface.numerics.effect.integral import mean_likelihoods
from bfsurface.numerics.effect.likelihood_table import Likelihood
from bfsurface.text.grammar import join_words

LARGEST_SHARE_BEYOND = 1e-4  # Of a mean likelihood, from effects past the ends of the curve.
LARGEST_ERROR, LARGEST_RELATIVE_ERROR = 0.1, 1e-3
_NODES = MOST_PANELS * DEGREE + 1
_STEPS, _MIDDLE = 8, -9  # A standard error is one signed byte k, for 2^(k / _STEPS + _MIDDLE). Links rely on these.
CURVE_INPUTS = (
    Number("curve_unit", "The effect for each unit of the breaks", domain=Domain(-1e50, 1e50), default=1),
    Numbers("breaks", "Ends of the curve's panels", domain=Domain(-1e50, 1e50), limit=MOST_PANELS + 1),
    Numbers("curve", "Log likelihood ratio at each node", domain=Domain(-1e18, 1e18), limit=_NODES),
    Text("curve_error", "Its sampling error, packed", optional=True, limit=4 * _NODES),
)
COVARIATE_INPUTS = (
    Number("n_covariates", "Covariates", domain=whole(0, 10**4), default=0),
    Text("covariate_names", f"Their names, if at most {MOST_NAMED}", many=True, optional=True),
)


def curve_inputs(curve: Curve, unit: float = 1) -> dict[str, Any]:
    """The values of `CURVE_INPUTS`, for a curve of the effect over `unit`. Round breaks make a shorter link."""
    packed = pack_sources(curve.sources) if curve.sources.size else None
    return {"curve_unit": unit, "breaks": curve.breaks, "curve": curve.log_ratio, "curve_error": packed}


def pack_sources(sources: Floats) -> str:
    """Bytes in base 64: the standard errors, and then each source's share of them in 127ths."""
    se = np.maximum(np.linalg.norm(sources, axis=0), 1e-300)
    rows = np.vstack([_STEPS * (np.log2(se) - _MIDDLE), 127 * sources / se]).round().clip(-127, 127)
    return base64.urlsafe_b64encode(rows.astype(np.int8).tobytes()).decode().rstrip("=")


def unpack_sources(packed: str, size: int) -> Floats:
    """The sources of error that `pack_sources` packed, at this many nodes."""
    try:
        rows = np.frombuffer(base64.urlsafe_b64decode(packed + "=="), np.int8).reshape(FACTORS + 1, size)
    except ValueError:
        raise InputError("curve_error does not go with this curve.", "curve_error") from None
    return 2 ** (rows[0] / _STEPS + _MIDDLE) * rows[1:] / 127


def check_breaks(breaks: Floats) -> None:
    """Refuse breaks, in the effect's units, that no fit could have laid."""
    if 0 not in breaks[1:-1] or np.any(np.diff(breaks) <= 1e-60 + 1e-12 * np.abs(breaks[1:])):
        raise InputError("breaks must rise from below 0, through 0, to above it.", "breaks")


def curve_evaluation(alternative: Floats, null: Floats) -> Evaluation:
    """The Bayes factor from the two `mean_likelihoods` of a likelihood that tracks `Curve.errors`."""
    log_bf, (quadrature, beyond, between) = alternative[0] - null[0], alternative[1:4] + null[1:4]
    sampling = np.linalg.norm(alternative[4:] - null[4:], axis=0)
    error = np.hypot(sampling, quadrature + between + beyond)
    outside = beyond > LARGEST_SHARE_BEYOND
    uncertain = ~outside & (error > LARGEST_ERROR + LARGEST_RELATIVE_ERROR * np.abs(log_bf))
    doubts = {
        "the prior lies too far out, beyond the fitted likelihood": outside,
        "the fitted likelihood is too uncertain where this prior lies": uncertain,
    }
    return Evaluation(log_bf, error, doubts)


class CurveEffect(IntegratedEffect):
    """A subclass has a hidden source with `CURVE_INPUTS`, and defines `effect` and `describe`."""

    @cached_property
    def curve(self) -> Curve:
        """The effect's log likelihood, in its own units."""
        given, size = self.inputs, self.inputs["curve"].size // 2 + 1
        sources = unpack_sources(given["curve_error"], size) if given["curve_error"] else np.empty((0, size))
        return Curve(given["breaks"], given["curve"], sources).scaled(given["curve_unit"])

    def check(self) -> None:
        super().check()
        self.check_curve()

    def check_lengths(self, **allowed: tuple[int, ...]) -> None:
        """Raise `InputError` unless each of these lists of names has an allowed length."""
        for name, sizes in allowed.items():
            if len(self.inputs[name] or ()) not in sizes:
                raise InputError(f"{name} must have {join_words(map(str, sizes), 'or')} values here.", name)

    def check_curve(self) -> None:
        """Raise `InputError` if the inputs do not make a `curve`."""
        nodes, given = (self.inputs["breaks"].size - 1) * DEGREE + 1, self.inputs["curve"].size
        if given != nodes:
            raise InputError(f"curve must have {nodes} values for these breaks, not {given}.", "curve")
        check_breaks(self.curve.breaks)

    @property
    def noisy(self) -> bool:
        return bool(self.inputs["curve_error"])

    @property
    def cost(self) -> Cost:
        return Cost(8e-6, point=6e-5) if self.null_width else Cost(4e-6, point=3e-5)

    def likelihood(self, *shared: Floats) -> Likelihood:
        return self.curve.likelihood

    def span(self, *shared: Floats) -> Span:
        """A curve that levels off is drawn to a little past where it does."""
        (low, high), (start, end) = self.curve.span(10), self.curve.span(0.5)
        nearest = min(start, end, key=abs)
        reach = 6 * abs(nearest - (low if nearest == start else high))
        return max(low, nearest - reach), min(high, nearest + reach)

    def compute(self, values: Mapping[str, Floats]) -> Evaluation:
        shared = [values[name] for name in self.shared]
        return curve_evaluation(*mean_likelihoods(self.prior_at(values), self.regions, self.likelihood, shared))

    def downloads(self, prior: Mapping[str, float], threshold: float) -> Mapping[str, Mapping[str, Any]]:
        x = self.curve.nodes
        errors = np.linalg.norm(self.curve.errors(x)[2:], axis=0)
        return {"The likelihood curve": {"effect": x, "log_likelihood_ratio": self.curve.log_ratio, "se": errors}}
