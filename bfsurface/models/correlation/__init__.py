"""Pearson's correlation."""
