"""A fault is something that a bot did wrong, for which it forfeits the match."""

from typing import NamedTuple

from arena.text import quote

# Stored matches refer to a kind by its place here, so only ever append.
FAULT_KINDS = ("start", "timeout", "crash", "illegal", "protocol", "memory", "benched")
BENCH_AFTER = 10
BENCHED_CAUSE = f"It faulted in each of its first {BENCH_AFTER} matches at this table"


class FaultError(Exception):
    """A bot broke a rule. The referee records it as a Fault."""

    def __init__(self, kind: str, cause: str, evidence: str = "") -> None:
        super().__init__(kind, cause, evidence)
        self.kind = kind
        self.cause = cause
        self.evidence = evidence

    @classmethod
    def quoting(cls, kind: str, cause: str, output: bytes) -> "FaultError":
        return cls(kind, cause, f"it wrote {quote(output)}")

    def __str__(self) -> str:
        return _sentence(self.cause, self.evidence)


class Fault(NamedTuple):
    seat: int
    kind: str
    cause: str  # The cause is fit to publish.
    evidence: str  # The evidence quotes the bot's log, output or command, so it is never published.
    hand: int  # This many hands had been finished.
    event: int  # The hand under way had this many events.

    def detail(self, public: bool = False) -> str:
        return _sentence(self.cause, "" if public else self.evidence)


def _sentence(cause: str, evidence: str) -> str:
    return f"{cause}; {evidence}." if evidence else f"{cause}."
