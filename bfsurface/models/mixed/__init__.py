"""A fixed effect in a linear mixed model."""
