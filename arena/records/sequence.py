"""Checks on a run of exported matches: each against the rules and the one before it."""

from arena.dominoes import Deal
from arena.records.exported import ExportedMatch, Mismatch
from arena.records.replay import replay
from arena.settings.limits import Limits


class SequenceCheck:
    """All that can be checked with no schedule. Give it the matches in order."""

    def __init__(self) -> None:
        self.count = 0
        self._last: ExportedMatch | None = None
        self._longest: ExportedMatch | None = None  # Of the deal under way.

    @property
    def gaps(self) -> int:
        """How many numbers below the last have no match."""
        return self._last.match + 1 - self.count if self._last else 0

    def check_order(self, record: ExportedMatch) -> None:
        if self._last and record.match <= self._last.match:
            problem = "appears twice" if record.match == self._last.match else "is repeated or out of order"
            raise Mismatch(f"Match {record.match} {problem}.")

    def add(self, record: ExportedMatch, deal: Deal | None = None) -> None:
        self.check_order(record)
        replay(record, deal)
        check_times(record, record.limits)
        if self._last and record.rules != self._last.rules:
            raise Mismatch(f"Match {record.match} has other rules than match {self._last.match}.")
        if self._longest and self._longest.deal == record.deal:
            _check_same_deal(record, self._longest)
            self._longest = max(self._longest, record, key=lambda match: len(match.hands))
        else:
            self._longest = record
        self._last = record
        self.count += 1


def check_times(record: ExportedMatch, limits: Limits | None) -> None:
    """A move that overdraws the bank is a timeout, so no record has one."""
    if limits is None:
        return
    banks = [limits.bank_ms] * record.rules.players
    for number, hand in enumerate(record.hands, 1):
        for event in hand.events:
            if event.ms and event.ms > limits.move_ms:
                banks[event.seat] -= int(event.ms) - limits.move_ms  # Rounded in the bot's favour.
                if banks[event.seat] < 0:
                    raise Mismatch(
                        f"Match {record.match}, hand {number}: seat {event.seat} ran out of time unpunished."
                    )


def _check_same_deal(record: ExportedMatch, earlier: ExportedMatch) -> None:
    moved, versions = record.match - earlier.match, earlier.versions or []
    if (record.bots, record.versions or []) != tuple(row[-moved:] + row[:-moved] for row in (earlier.bots, versions)):
        raise Mismatch(f"Match {record.match}: its seating doesn't follow from match {earlier.match}, of its deal.")
    for number, (hand, twin) in enumerate(zip(record.hands, earlier.hands, strict=False), 1):
        same_tiles = list(map(set, hand.dealt)) == list(map(set, twin.dealt)) and hand.boneyard == twin.boneyard
        if not same_tiles or (number == 1 and hand.leader != twin.leader):
            raise Mismatch(
                f"Match {record.match}, hand {number}: it is dealt or led otherwise than in match {earlier.match}, "
                "of the same deal."
            )
    if (record.round, record.limits, record.seeds) != (earlier.round, earlier.limits, earlier.seeds):
        raise Mismatch(f"Match {record.match}: its round, limits or seeds aren't match {earlier.match}'s, of its deal.")
