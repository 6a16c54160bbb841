"""The verdict as Python users, the page and the report see it."""

from dataclasses import asdict
from functools import cached_property
from typing import Any

from bfsurface.analysis.surface import Surface
from bfsurface.sensitivity.findings import Findings, Status
from bfsurface.sensitivity.search import search
from bfsurface.storage.strict_json import strict
from bfsurface.text.latex import to_latex
from bfsurface.verdict.facts import facts
from bfsurface.verdict.headline import headline
from bfsurface.verdict.influence_view import Influence
from bfsurface.verdict.paragraph import paragraph
from bfsurface.version import VERSION

EXPORTED = """status conclusion holds doubt log_bf error min_log_bf max_log_bf crossings smallest largest tipping_points
nearest reaches shares conclusion_shares region_share prior_probability prior_probability_everywhere prior_in_range
masking"""


class Verdict(Findings):
    """Whether the conclusion at your prior survives the other priors shown: the findings, and their wording."""

    influence: Influence | None

    @property
    def badge(self) -> tuple[Status, str]:
        """The status to colour it by, and its label: a calm slice is not called robust if other priors overturn it."""
        if self.status == "robust" and self.box and self.box.holds is False:
            return "uncertain", "Robust here only"
        return self.status, self.status.capitalize()

    @cached_property
    def headline(self) -> str:
        """The verdict in one sentence."""
        return headline(self)

    @cached_property
    def facts(self) -> tuple[tuple[str, str], ...]:
        """A label and a text for each row of a table."""
        return facts(self)

    @cached_property
    def paragraph(self) -> str:
        """Plain text for a paper."""
        return paragraph(self)

    @property
    def latex(self) -> str:
        """The paragraph for LaTeX. It needs no package."""
        return to_latex(self.paragraph)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, with None for what is masked."""
        analysis, box = self.analysis, self.box
        ranges = {
            axis.name: {"low": axis.low, "high": axis.high, "scale": "log" if axis.parameter.log else "linear"}
            for axis in analysis.axes
        }
        return strict(
            {name: getattr(self, name) for name in EXPORTED.split()}
            | {"threshold": analysis.threshold, "prior": analysis.prior, "ranges": ranges}
            | {"noisy": analysis.model.noisy, "interpolated": self.interpolated}
            | {"box": box and {"min_log_bf": box.min_log_bf, "max_log_bf": box.max_log_bf, **asdict(box)}}
            | {"influence": self.influence and self.influence.to_dict()}
            | {"headline": self.headline, "paragraph": self.paragraph, "latex": self.latex, "version": VERSION}
        )

    def __str__(self) -> str:
        width = max(len(label) for label, _ in self.facts)
        return "\n".join([self.headline, "", *(f"{label:{width}}  {text}" for label, text in self.facts)])

    def __repr__(self) -> str:
        return f"<Verdict, {self.status}: {self.headline}>"


def judge(surface: Surface) -> Verdict:
    """The verdict on a surface, at the threshold of its analysis."""
    fields = vars(search(surface))
    if indices := fields["influence"]:
        fields["influence"] = Influence(**vars(indices))
    return Verdict(**fields)
