"""Do one group's values tend to be higher than another's? The Bayesian rank sum test (van Doorn et al. 2020).

Each case has a latent score, N(−δ/2, 1) in the baseline and N(δ/2, 1) in the other group. The data say only how those
are ordered, with tied values in any order.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from bfsurface.arrays import Floats
from bfsurface.charts import Chart
from bfsurface.errors import InputError
from bfsurface.models._shared.curve import CurveEffect
from bfsurface.models._shared.effect import CONVENTIONS, SDS, Effect, difference, effect_options
from bfsurface.models.base import Description, Example
from bfsurface.models.mann_whitney.charts import distributions_chart
from bfsurface.models.mann_whitney.sources import CURVE, TABLE
from bfsurface.numerics.effect.likelihood_table import Likelihood
from bfsurface.text.numbers import format_number


class MannWhitney(CurveEffect):
    """The test of a shift δ between two groups' latent normal scores, from their ranks."""

    name = "mann-whitney"
    title = "Mann–Whitney rank test"
    question = "Do means differ?"
    sources = (TABLE, CURVE)
    options = effect_options(unit=SDS)
    conventions = CONVENTIONS
    mark_origins = {"medium": "JASP's default"}  # noqa: RUF012
    examples = (
        Example(
            "teeth",
            "Does orange juice grow teeth better than vitamin C alone?",
            "Lengths of odontoblasts in 60 guinea pigs (Crampton 1947; ToothGrowth in R).",
            {"y": "length", "group": "supplement", "baseline": "ascorbic acid"},
            "tooth_growth.csv",
        ),
        Example(
            "arthritis",
            "Does a treatment relieve arthritis? Ordered labels",
            "Improvement of 84 patients in a double-blind trial (Koch and Edwards 1988).",
            {"y": "improvement", "group": "arm", "baseline": "placebo", "order": "none,some,marked"},
            "arthritis.csv",
        ),
    )
    references = (
        "van Doorn, Ly, Marsman and Wagenmakers (2020). Bayesian rank-based hypothesis testing for the rank sum test, "
        "the signed rank test, and Spearman's ρ. Journal of Applied Statistics 47, 2984–3006.",
    )

    def check(self) -> None:
        super().check()
        if self.inputs["recursion_error"].size != (panels := self.inputs["breaks"].size - 1):
            raise InputError(f"recursion_error must have {panels} values for these breaks.", "recursion_error")
        if self.inputs["curve_unit"] != 1:
            raise InputError("curve_unit must be 1, since the effect is in SDs.", "curve_unit")

    @cached_property
    def effect(self) -> Effect:
        direction = difference(self.inputs["name2"], self.inputs["name1"])
        return replace(super().effect, name="shift", label="Latent shift (δ)", direction=direction)

    def likelihood(self, *shared: Floats) -> Likelihood:
        """The recursion's error adds to that of interpolation."""

        def errors(x: Floats, _: Any) -> Floats:
            found = self.curve.errors(x)
            found[1] += self.inputs["recursion_error"][self.curve.breaks[1:-1].searchsorted(x)]
            return found

        return replace(self.curve.likelihood, tracked=errors)

    def describe(self) -> Description:
        given = self.inputs
        y, baseline, other, correlation = (given[name] for name in ("y_name", "name1", "name2", "rank_biserial"))
        data = f"the ranks of {y} in {other} (n = {given['n2']:,}) and {baseline} (n = {given['n1']:,}), "
        data += f"with a rank-biserial correlation of {format_number(correlation)}"
        notes = [
            f"δ is the shift of a latent normal score that has the order of {y}, in that score's SDs. "
            f"A positive δ means that {y} tends to be higher in {other} than in {baseline}."
        ]
        if self.curve.log_ratio[[0, -1]].max() > self.curve.log_ratio.max() - 1:
            notes.append("The groups are separated, so the data bound the shift on one side only.")
        higher, lower = (f"{way} {y} in {other} than in {baseline}" for way in ("higher", "lower"))
        h1 = f"a difference in {y} between {other} and {baseline}", higher, lower
        return self.reworded(self.description(data, notes=tuple(notes)), h1, "no difference")

    def data_charts(self, prior: Mapping[str, float]) -> tuple[Chart, ...]:
        groups = self.inputs["name1"], self.inputs["name2"]
        return (distributions_chart(self.rows, self.inputs["y_name"], groups),) if self.rows else ()
