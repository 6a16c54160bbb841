"""Does the conclusion survive other priors, and which hyperparameter decides it?"""

from bfsurface.sensitivity.judging import judge
from bfsurface.sensitivity.sobol import Influence, influence
from bfsurface.verdict.record import Verdict

__all__ = ["Influence", "Verdict", "influence", "judge"]
