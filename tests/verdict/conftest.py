from tests.formula import analysis_of, verdict_of

__all__ = ["analysis_of", "verdict_of"]
