"""The user's cache: unpacked archives, house bots that need building, and what builds fetch."""

import hashlib
import os
from pathlib import Path

PACKAGES = "packages"  # In a bot's own cache.


def cache_root() -> Path:
    return Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache", "domino-arena")


def cache_for(kind: str, *key: object) -> Path:
    """The same folder for the same key. It may not exist yet."""
    return cache_root() / kind / hashlib.sha256(ascii(key).encode()).hexdigest()[:20]
