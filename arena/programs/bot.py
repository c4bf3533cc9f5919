"""A bot as a program: plain values that are stored with a tournament and sent to workers."""

import sys
from dataclasses import dataclass, field
from itertools import groupby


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
    # The rest isn't stored.
    accepted: bool = False  # A league's: it is built once, from nothing but its sources.
    recipe: str = ""  # What its commands were chosen by, if it has no bot.toml.
    requirements: str = ""  # Its Python packages, as a requirements.txt has them,
    packages: str = ""  # and the folder that they are installed in.
    notes: tuple[str, ...] = ()  # What its author should know of how it was unpacked.
    cache: str = ""  # A folder of its own, for what its builds fetch.
    snapshot: str = ""  # The folder that holds its files as they were when the run began.
    problem: str = ""  # Why it mustn't play.

    def notices(self) -> list[str]:
        """To show before it is built."""
        recipe = [f"It has no bot.toml, so it uses the recipe for {self.recipe}."] if self.recipe else []
        return [f"{self.name}: {note}" for note in (*recipe, *self.notes)]


def expand(command: tuple[str, ...], memory_mb: int = 1024) -> list[str]:
    heap_mb = max(16, (memory_mb - 64) * 3 // 4)
    return [word.replace("{python}", sys.executable).replace("{heap_mb}", str(heap_mb)) for word in command]


def build_steps(build: tuple[str, ...]) -> list[tuple[str, ...]]:
    """The word && separates commands that run one after another."""
    return [tuple(words) for is_separator, words in groupby(build, "&&".__eq__) if not is_separator]
