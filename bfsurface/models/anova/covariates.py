"""An ANOVA's numeric covariates, read from a table in a form that has no units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.errors import InputError, quoted
from bfsurface.models._shared.dependence import find_twins
from bfsurface.models._shared.design import transformed_values
from bfsurface.models._shared.linear import ALIASED
from bfsurface.models.anova.sources import MAX_COVARIATES
from bfsurface.models.base import Column
from bfsurface.terms import CodedVariable, DesignMatrix, Term, TermParser, Variable
from bfsurface.text.grammar import short_name

if TYPE_CHECKING:
    from bfsurface.tables import Selection, Table

COVARIATES = Column(
    "covariates", "Covariates", "Columns of numbers, adjusted for under both hypotheses.", many=True, default=()
)


@dataclass(frozen=True)
class Covariates:
    """Terms of one numeric column each, such as age, log(dose) or age:weight."""

    terms: tuple[Term, ...]

    @classmethod
    def parse(cls, table: "Table", given: Sequence[str], taken: Sequence[str]) -> "Covariates":
        """The covariates that were typed or picked. The columns in `taken` have other roles."""
        found = cls(TermParser(table.columns, table.find).terms(given, "covariates"))
        if len(found.terms) > MAX_COVARIATES:
            raise InputError(f"There can be {MAX_COVARIATES} covariates, not {len(found.terms)}.", "covariates")
        if twice := [name for name in map(table.find, taken) if name in found.columns]:
            raise InputError(f"The column {quoted(twice[0])} is picked twice. Take it out of covariates.", "covariates")
        return found

    @property
    def _variables(self) -> list[Variable]:
        return list(dict.fromkeys(variable for term in self.terms for variable in term.variables))

    @property
    def columns(self) -> list[str]:
        """The table's columns that they need."""
        return list(dict.fromkeys(variable.column for variable in self._variables))

    @property
    def names(self) -> list[str]:
        """Their names as a link holds them."""
        return [short_name(str(term)) for term in self.terms]

    def whitened(self, rows: "Selection") -> Floats:
        """By covariate and row: centred, uncorrelated and with a mean square of 1, so that X'X/N is I."""
        if not self.terms:
            return np.empty((0, rows.count))
        if text := [column for column in self.columns if column in rows.labels]:
            message = f"The covariate {quoted(text[0])} holds categories, not numbers. Give it among the factors."
            raise InputError(message, "covariates")
        coded = {variable: CodedVariable(transformed_values(variable, rows)) for variable in self._variables}
        if rows.count <= len(self.terms) + 1:
            raise InputError(f"{rows.count} rows are too few for these covariates. Leave some out.", "covariates")
        basis, factor = np.linalg.qr(DesignMatrix(coded, rows.count).centred(self.terms))
        plain = {i: coded[term.variables[0]] for i, term in enumerate(self.terms) if term.is_column}
        twins = find_twins(factor, {i: each.values for i, each in plain.items() if each.sd})
        for index, (term, column) in enumerate(zip(self.terms, factor.T, strict=True)):
            constant = not all(coded[variable].sd for variable in term.variables)
            if constant or index in twins or abs(column[index]) <= ALIASED * np.linalg.norm(column):
                problem = "has the same value in every row" if constant else "is a linear function of the others"
                raise InputError(f"The covariate {quoted(term)} {problem}. Leave it out.", "covariates")
        return basis.T * np.sqrt(rows.count)
