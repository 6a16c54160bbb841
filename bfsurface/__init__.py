"""Does a Bayes factor survive other priors? See it over the prior's hyperparameters."""

from typing import TYPE_CHECKING, Any

from bfsurface.api import Model, Study, Surface, check_manuscript, load, model, study
from bfsurface.errors import InputError
from bfsurface.version import VERSION as __version__

if TYPE_CHECKING:
    from bfsurface.experiment import run

__all__ = [
    "InputError",
    "Model",
    "Study",
    "Surface",
    "__version__",
    "check_manuscript",
    "load",
    "model",
    "run",
    "study",
]


def __getattr__(name: str) -> Any:
    """`run` is imported on first use, so that nothing else waits for it."""
    if name != "run":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from bfsurface.experiment import run

    return run
