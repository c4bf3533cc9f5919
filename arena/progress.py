"""What long work tells its caller as it goes. `str` of an event is a line for a person, or empty."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from arena.text import quote


class ProgressEvent:
    def __str__(self) -> str:
        return ""


OnProgress = Callable[[ProgressEvent], None]


def ignore(event: object) -> None:
    """For a caller that wants no progress."""


@dataclass(frozen=True)
class Notice(ProgressEvent):
    """Something that only a person can act on."""

    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class BuildStarted(ProgressEvent):
    bot: str
    command: str
    machine: str = ""  # On a cluster.

    def __str__(self) -> str:
        return f"{self.machine}{': ' * bool(self.machine)}Building {self.bot}: {self.command}"


@dataclass(frozen=True)
class BotSkipped(ProgressEvent):
    reason: str

    def __str__(self) -> str:
        return f"{self.reason} Playing without it."


@dataclass(frozen=True)
class FolderOpened(ProgressEvent):
    """From here on, the work can be resumed from this folder."""

    folder: Path


@dataclass(frozen=True)
class RoundStarted(ProgressEvent):
    """Comes before play, so that anyone can later see that the seed wasn't changed."""

    number: int | None  # None if it is the only one.
    size: str
    seed_sha256: str
    commitment: str

    def __str__(self) -> str:
        title = "" if self.number is None else f"Round {self.number}: "
        commitment = self.commitment and f"\nCommitment: {self.commitment}"
        return f"{title}{self.size}\nSHA-256 of the seed: {self.seed_sha256}{commitment}"


@dataclass(frozen=True)
class MatchesPlayed(ProgressEvent):
    done: int
    total: int | None  # It may be an estimate.
    status: str = ""  # Follows the count.


@dataclass(frozen=True)
class PlayEnded(ProgressEvent):
    """No more matches will be counted."""


@dataclass(frozen=True)
class FirstForfeit(ProgressEvent):
    """A bot's first of this kind."""

    bot: str
    match: int
    kind: str
    detail: str

    def __str__(self) -> str:
        return f"{self.bot} forfeits match {self.match} ({self.kind}). {self.detail}"


@dataclass(frozen=True)
class FirstStrayOutput(ProgressEvent):
    bot: str
    line: bytes

    def __str__(self) -> str:
        advice = f"Its log has the rest; debug text belongs on standard error. It began {quote(self.line)}."
        return f"{self.bot} wrote stray text to standard output. {advice}"


@dataclass(frozen=True)
class WorkRetried(ProgressEvent):
    cause: str

    def __str__(self) -> str:
        return f"{self.cause}. Trying again."
