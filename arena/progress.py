"""Long work reports these events to its caller as it goes. `str` of an event is a line for a person, or empty."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from arena.text import quote


class ProgressEvent:
    def __str__(self) -> str:
        return ""


OnProgress = Callable[[ProgressEvent], None]


def ignore(event: object) -> None:
    """Drop the event, for a caller that wants no progress."""


@dataclass(frozen=True)
class Notice(ProgressEvent):
    """A notice tells of something that only a person can act on."""

    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class BuildStarted(ProgressEvent):
    bot: str
    command: str
    machine: str = ""  # The machine is named only on a cluster.

    def __str__(self) -> str:
        prefix = f"{self.machine}: " if self.machine else ""
        return f"{prefix}Building {self.bot}: {self.command}"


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
    """This event comes before play, so that anyone can later see that the seed wasn't changed."""

    number: int | None  # The number is None if this is the only round.
    size: str
    seed_sha256: str
    commitment: str

    def __str__(self) -> str:
        title = "" if self.number is None else f"Round {self.number}: "
        commitment = f"\nCommitment: {self.commitment}" if self.commitment else ""
        return f"{title}{self.size}\nSHA-256 of the seed: {self.seed_sha256}{commitment}"


@dataclass(frozen=True)
class MatchesPlayed(ProgressEvent):
    done: int
    total: int | None  # The total may be an estimate.
    status: str = ""  # This text follows the count.


@dataclass(frozen=True)
class PlayEnded(ProgressEvent):
    """No more matches will be counted."""


@dataclass(frozen=True)
class FirstForfeit(ProgressEvent):
    """A bot has forfeited by this kind of fault for the first time."""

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
