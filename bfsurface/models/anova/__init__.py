"""Factorial designs: exact by strata if balanced, and corrected by importance sampling if not."""
