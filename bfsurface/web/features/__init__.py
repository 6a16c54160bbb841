"""The page's features besides the sliders. Each module has a `register(app, pool)`, which `create_app` finds."""
