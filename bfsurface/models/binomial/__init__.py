"""One rate against a given value."""
