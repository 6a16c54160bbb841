"""Meta-analysis of several estimates of one effect."""
