"""Searches over priors: extremes, tipping points and Sobol indices. They give numbers; `verdict` words them."""
