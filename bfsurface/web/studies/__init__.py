"""Studies on the page: a visitor's own, a link's, every term of a model, and a manuscript's tests."""
