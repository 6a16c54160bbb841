"""Where data lives, and how it is written so that a crash leaves either the whole file or none."""

import os
import secrets
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """The folder for uploads, shared data and jobs: BFSURFACE_DATA, or else the system's place for user data."""
    return Path(os.environ.get("BFSURFACE_DATA") or platformdirs.user_data_dir("bfsurface"))


def private_folder(name: str) -> Path:
    """A subfolder of the data folder that only this user can open, created if need be."""
    folder = data_folder() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write_atomically(path: Path, content: bytes) -> None:
    """Write a temporary file beside `path`, sync it, and rename it to `path`."""
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
