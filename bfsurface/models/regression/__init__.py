"""One slope in a linear regression."""
