"""Does the conclusion survive other priors, and which hyperparameter decides it?"""

from bfsurface.verdict.influence_view import Influence, influence
from bfsurface.verdict.record import Verdict, judge

__all__ = ["Influence", "Verdict", "influence", "judge"]
