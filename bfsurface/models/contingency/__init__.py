"""Association in a two-way table of counts."""
