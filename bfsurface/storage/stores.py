"""Bytes under unguessable ids: uploads, which expire, and the data behind shared links, which never does."""

import contextlib
import hashlib
import os
import re
import secrets
import time
from dataclasses import dataclass
from pathlib import Path

from bfsurface.errors import InputError
from bfsurface.storage.files import data_folder, private_folder, write_atomically

BLOCK = 4096  # The least that a file takes on disk, and so the least it counts against a quota.


@dataclass(frozen=True)
class Store:
    """A folder of files, each the SHA-256 of its content and then the content, kept for `hours` or for ever.

    `missing` tells a user why an id may be unknown.
    """

    name: str
    missing: str
    hours: float | None = None

    @property
    def quota(self) -> float:
        """The most bytes that the store may hold."""
        return float(os.environ.get(f"BFSURFACE_{self.name.upper()}_MB", 2048)) * 2**20

    def put(self, content: bytes) -> str:
        """Store `content` and return its new id."""
        key = secrets.token_hex(16)
        try:
            folder = private_folder(self.name)
            if self.sweep() + len(content) > self.quota:
                raise InputError(
                    f"The server's space for {self.name} data is full ({self.quota / 2**20:,.4g} MB), so nothing was "
                    "stored. Ask whoever runs it for more, or run bfsurface on your own computer."
                )
            write_atomically(folder / key, hashlib.sha256(content).digest() + content)
        except OSError as error:
            raise InputError(f"The server could not store the data: {error.strerror}.") from None
        return key

    def find(self, key: str) -> Path:
        """The file with this id. Raises InputError if there is none, or it has expired."""
        path = data_folder() / self.name / key
        with contextlib.suppress(OSError):
            if re.fullmatch("[0-9a-f]{32}", key) and not self._expired(path.stat()):
                return path
        raise InputError(self.missing)

    def get(self, key: str) -> bytes:
        """The content with this id, checked against its digest."""
        stored = self.find(key).read_bytes()
        if hashlib.sha256(stored[32:]).digest() != stored[:32]:
            raise InputError(f"The {self.name} data is damaged on the server's disk.")
        return stored[32:]

    def sweep(self) -> int:
        """Delete what has expired, and count the bytes that remain."""
        used = 0
        for path in (data_folder() / self.name).glob("*"):
            with contextlib.suppress(FileNotFoundError):  # Another process may be sweeping too.
                if self._expired(status := path.stat()):
                    path.unlink()
                else:
                    used += max(status.st_size, BLOCK)
        return used

    def _expired(self, status: os.stat_result) -> bool:
        return self.hours is not None and time.time() - status.st_mtime > 3600 * self.hours


UPLOADS = Store("uploaded", "The uploaded file has expired: uploads are kept for 12 hours. Upload it again.", hours=12)
SHARED = Store("shared", "This link's data is not on this server. It opens only on the server that made it.")
