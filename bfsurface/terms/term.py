"""What a formula is made of, and which of its terms H0 holds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Variable:
    """A table's column, perhaps under a `function` (log or sqrt) or raised to a `power`."""

    column: str
    function: str = ""
    power: int = 1

    @property
    def transformed(self) -> bool:
        """Whether it is anything but the column itself."""
        return bool(self.function) or self.power != 1

    def written(self, quote: bool = False) -> str:
        """As in a formula; with `quote`, the column's name stands between backticks."""
        text = "`" + self.column.replace("`", "``") + "`" if quote else self.column
        text = f"{self.function}({text})" if self.function else text
        return text if self.power == 1 else f"{text}^{self.power}"

    def __str__(self) -> str:
        return self.written()


@dataclass(frozen=True)
class Term:
    """One variable, or the interaction of several. Their order is kept for display alone: a:b equals b:a."""

    variables: tuple[Variable, ...] = field(compare=False)
    members: frozenset[Variable] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "variables", tuple(dict.fromkeys(self.variables)))
        object.__setattr__(self, "members", frozenset(self.variables))

    @property
    def is_column(self) -> bool:
        """Whether it is one column as it stands in the table."""
        return len(self.variables) == 1 and not self.variables[0].transformed

    def contains(self, other: "Term") -> bool:
        """Whether it has every variable of the other. As in R, a^2 and log(a) are variables of their own."""
        return self.members >= other.members

    def written(self, quote: bool = False) -> str:
        """As in a formula; with `quote`, the columns' names stand between backticks."""
        return ":".join(variable.written(quote) for variable in self.variables)

    def __str__(self) -> str:
        return self.written()


@dataclass(frozen=True)
class RandomPart:
    """lme4's `(1 + slopes | groups)`. Several `groups` mean their combinations; `||` is not `correlated`."""

    groups: tuple[str, ...]
    slopes: tuple[Term, ...] = ()
    intercept: bool = True
    correlated: bool = True


@dataclass(frozen=True)
class Formula:
    """An outcome, the fixed terms with main effects first, and the random parts. There is always an intercept."""

    outcome: Variable
    terms: tuple[Term, ...]
    random: tuple[RandomPart, ...] = ()


def null_terms(terms: Iterable[Term], tested: Sequence[Term]) -> tuple[Term, ...]:
    """The terms of H0: all that contain no tested one. H1 has these and the tested terms."""
    return tuple(term for term in terms if not any(map(term.contains, tested)))
