"""Slopes within groups, against group means alone."""
