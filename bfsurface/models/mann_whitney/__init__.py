"""Two independent groups, compared by the order of their values alone."""
