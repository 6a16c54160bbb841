"""The verdict as Python users, the page and the report see it."""

from dataclasses import asdict
from functools import cached_property
from typing import Any

from bfsurface.analysis.attribution import author_fields, remarks
from bfsurface.analysis.surface import Surface
from bfsurface.sensitivity.criterion import Status
from bfsurface.sensitivity.findings import Findings
from bfsurface.storage.strict_json import strict
from bfsurface.text.latex import to_latex
from bfsurface.verdict.details import details
from bfsurface.verdict.facts import essentials, further_facts
from bfsurface.verdict.headline import headline
from bfsurface.verdict.influence_view import Influence, influence
from bfsurface.verdict.paragraph import paragraph
from bfsurface.verdict.statements import Statements
from bfsurface.version import VERSION

EXPORTED = """status conclusion holds doubt log_bf error min_log_bf max_log_bf crossings smallest largest tipping_points
nearest reaches shares conclusion_shares region_share prior_probability prior_probability_everywhere prior_in_range
masking plausible margins ceiling narrowed cautions headline paragraph latex details"""


class Verdict(Findings):
    """Whether the conclusion at your prior survives other plausible priors: the findings, and their wording."""

    @cached_property
    def influence(self) -> Influence | None:
        """With more than two hyperparameters, which of them matter over the ranges drawn."""
        return influence(self.analysis) if len(self.analysis.model.hyperparameters) > 2 else None

    @property
    def badge(self) -> tuple[Status, str]:
        """The status to colour it by, and its label. "Robust" stands alone only if the defaults agree."""
        if self.status == "robust" and self.cautions:
            return "uncertain", "Robust, with a caution"
        if self.status == "robust" and Statements(self).baseline_differs:
            return "uncertain", "Robust here only"
        return self.status, self.status.capitalize()

    @cached_property
    def headline(self) -> str:
        """The verdict in one sentence."""
        return headline(self)

    @cached_property
    def essentials(self) -> tuple[tuple[str, str], ...]:
        """A label and a text for each row of a table that a reader needs at once."""
        return essentials(self)

    @cached_property
    def facts(self) -> tuple[tuple[str, str], ...]:
        """The `essentials`, and then rows on everything else."""
        return self.essentials + further_facts(self, self.influence)

    @cached_property
    def details(self) -> str:
        """The long account, for a supplement."""
        return details(self, self.influence)

    @cached_property
    def paragraph(self) -> str:
        """Plain text for a paper, of at most 120 words."""
        return paragraph(self)

    @property
    def latex(self) -> str:
        """The paragraph for LaTeX. It needs no package."""
        return to_latex(self.paragraph)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, with None for what is masked."""
        analysis, box, usual = self.analysis, self.box, self.baseline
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
            | {"baseline": usual and {name: getattr(usual, name) for name in ("log_bf", "conclusion", "status")}}
            | author_fields(analysis)
            | {"version": VERSION}
        )

    def __str__(self) -> str:
        width = max(len(label) for label, _ in self.facts)
        rows = (f"{label:{width}}  {text}" for label, text in self.facts)
        return "\n".join([*remarks(self.analysis), self.headline, "", *rows])

    def __repr__(self) -> str:
        return f"<Verdict, {self.status}: {self.headline}>"


def judge(surface: Surface) -> Verdict:
    """The verdict on a surface, at the threshold of its analysis."""
    return Verdict(surface)
