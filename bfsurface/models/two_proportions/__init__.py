"""The log odds ratio of two rates."""
