"""A Gaussian-process surrogate of Bayes factors that were computed elsewhere."""
