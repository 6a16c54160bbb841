"""Numbers, Bayes factors and sentences as text. Nothing here knows of models."""
