"""Where the page's scripts and styles are, which the supplement also uses."""

from pathlib import Path


def assets_folder() -> Path:
    """A wheel has them inside the package, and a checkout at its top."""
    package = Path(__file__).parents[1]
    packaged = package / "web" / "assets"
    return packaged if packaged.is_dir() else package.parent / "assets"
