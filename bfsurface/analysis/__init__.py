"""What is asked and what comes of it: the request, the analysis that it resolves to, its surface, link and file."""

from bfsurface.analysis.analysis import Analysis
from bfsurface.analysis.axis import Axis
from bfsurface.analysis.request import Request

__all__ = ["Analysis", "Axis", "Request"]
