"""The 2 × 2 table behind a χ² that a paper prints after two counts out of totals."""

from bfsurface.models._shared import reported_results
from bfsurface.models.base import Reading

PLANS = {
    "total": "the grand total fixed",
    "rows": "the groups' sizes fixed",
    "columns": "the outcomes' totals fixed",
    "poisson": "nothing fixed",
}


def readings(text: str) -> tuple[Reading, ...]:
    """One for each sampling plan."""
    if not reported_results.results(text, "χ2", 1) or len(found := reported_results.fractions(text)) != 2:
        return ()
    counts = ",".join(f"{part},{total - part}" for part, total in found)
    return tuple(
        Reading(f"A 2 × 2 table with {fixed}", {"counts": counts, "n_rows": 2, "sampling": plan})
        for plan, fixed in PLANS.items()
    )
