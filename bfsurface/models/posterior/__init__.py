"""Bayes factors under other priors from one set of posterior draws."""
