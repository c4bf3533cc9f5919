"""A bot as a program: plain values that are stored with a tournament and sent to workers."""

import sys
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Bot:
    name: str
    folder: str  # The working directory, as an absolute path.
    run: tuple[str, ...]
    build: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict, hash=False)
    author: str = ""
    house: str = ""  # Which house bot it is, if any.
    # A script or a command shares its folder with strangers, and owns only these files. None: all of it.
    files: tuple[str, ...] | None = None
    tune: dict[str, tuple[float, float]] = field(default_factory=dict, hash=False)  # Ranges for `arena tune`.
    browser_play: bool = True
    accepted: bool = False  # A league's: its folder holds only sources, and it is known to have worked.


def expand(command: tuple[str, ...]) -> list[str]:
    return [word.replace("{python}", sys.executable) for word in command]
