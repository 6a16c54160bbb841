"""The t-test, for one sample, pairs or two groups."""
