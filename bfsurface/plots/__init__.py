"""A result in, a figure out: `views` makes chart records, which `interactive` and `printed` draw."""
