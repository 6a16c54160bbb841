"""Logistic, Poisson and negative binomial regression: a test of one effect."""
