"""Who plays next: a pairing is asked for work, and told the results."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from arena.pairing.round import Round
from arena.records.stored import Record

T = TypeVar("T")


@dataclass(frozen=True)
class Calculation(Generic[T]):
    """Arithmetic that is worth sharing among the workers."""

    compute: Callable[[], T]  # It is pickled.
    on_result: Callable[[T], None]


class Pairing(ABC):
    needs_deals_in_order = False  # Otherwise a round's matches are played in whatever order is quickest.

    @abstractmethod
    def next_round(self) -> Round | None:
        """Asked once all earlier work is done, and None ends play. Of a stored round, only what it lacks is played."""

    def add_matches(self, records: Sequence[Record]) -> None:  # noqa: B027
        """Each new match is told once, in the order that they finish."""

    def update_round(self, plan: Round) -> None:  # noqa: B027
        """The round under way has changed, because a bot has withdrawn."""

    def progress(self, plan: Round, played: int) -> tuple[int, int | None]:
        """The matches done and expected in all, given those played in the round under way."""
        return played, sum(map(len, plan.due))

    def next_calculation(self) -> Calculation[Any] | None:
        """Asked whenever a worker is free during a round."""
        return None

    @property
    def decided(self) -> bool:
        """Whether the rest of the round under way is needless."""
        return False

    @property
    def status(self) -> str:
        """Words to follow the count of matches."""
        return ""
