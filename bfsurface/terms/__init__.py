"""Terms, formulas, contrasts and design matrices, for regressions and ANOVA alike. No text is ever evaluated."""

from bfsurface.terms.coding import MAX_DESIGN_COLUMNS, CodedVariable, DesignMatrix, contrasts
from bfsurface.terms.parser import MAX_FORMULA_LENGTH, TermParser
from bfsurface.terms.term import Formula, RandomPart, Term, Variable, null_terms

__all__ = [
    "MAX_DESIGN_COLUMNS",
    "MAX_FORMULA_LENGTH",
    "CodedVariable",
    "DesignMatrix",
    "Formula",
    "RandomPart",
    "Term",
    "TermParser",
    "Variable",
    "contrasts",
    "null_terms",
]
