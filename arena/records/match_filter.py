"""Choosing matches by who played and how they did."""

from dataclasses import dataclass
from typing import Literal

from arena.errors import InputError
from arena.records.exported import MatchSummary

Result = Literal["won", "lost", "fault"]
RESULTS: tuple[Result, ...] = ("won", "lost", "fault")


@dataclass(frozen=True)
class MatchFilter:
    """Matches in which `bot`, or else any bot, had `result` with `against` on another side. A forfeit is a loss."""

    bot: str | None = None
    against: str | None = None
    result: Result | None = None

    def __post_init__(self) -> None:
        if self.result in ("won", "lost") and self.bot is None:
            raise InputError(f"The result {self.result} needs a bot: say whose result it is.")
        if self.bot is not None and self.bot == self.against:
            raise InputError(f"A bot doesn't play against itself. Name an opponent of {self.bot}.")

    def accepts(self, match: MatchSummary) -> bool:
        names = match.bots[: match.rules.sides]
        sides = [side for side, name in enumerate(names) if self.bot in (None, name) and name != self.against]
        return self.against in (None, *names) and any(self._has_result(match, side) for side in sides)

    def _has_result(self, match: MatchSummary, side: int) -> bool:
        forfeited = match.forfeited(side)
        won = match.ranks[side] == 1 and not forfeited
        return {None: True, "won": won, "lost": not won, "fault": forfeited}[self.result]
