"""One predictor, averaged over all subsets of the others."""
