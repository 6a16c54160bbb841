"""Four classic Monte Carlo estimators of a Bayes factor."""
