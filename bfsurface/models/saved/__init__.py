"""A saved surface: its file format, the gallery's folders, and the model that interpolates it."""
