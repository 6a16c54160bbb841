"""Several predictors, tested together."""
