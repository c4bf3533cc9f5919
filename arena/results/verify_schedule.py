"""This module checks a schedule, and checks the matches against it.

The functions check the rounds' shape, their commitments and a knockout's tables. A `ScheduleCheck` then takes the
matches in order, and checks that each was seated and dealt as its round says and that none is missing.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from arena.dominoes import Rules
from arena.dominoes.exported import ExportedMatch, Mismatch, packed_sides
from arena.dominoes.faults import BENCH_AFTER
from arena.dominoes.replay import SequenceCheck, check_times
from arena.results.benching import BenchingRule
from arena.results.bracket import first_lineup, next_lineup, tables_of, ties_of
from arena.results.outcomes import SIDE_DTYPE, Outcomes
from arena.results.rounds import Round, commitment_of, round_of
from arena.results.snapshot import Snapshot
from arena.results.store import CompetitionInfo, Entry, names_by_seat

_PAIRINGS = ("round-robin", "pass", "adaptive", "knockout", "everyday")


def check_rounds(info: CompetitionInfo, entries: Sequence[Entry], rounds: Sequence[Round]) -> None:
    """Check all that the other checks take for granted about the rounds."""
    rules = info.rules
    next_deal = rounds[0].first_deal if info.number and rounds else 0  # One that was part of a ladder starts later.
    for number, round in enumerate(rounds, 1):
        title = f"The schedule of round {round.number}"
        if round.number != number:
            raise Mismatch(f"Round {number} is missing from the schedule, which has round {round.number} there.")
        if not _is_possible(rules, entries, round):
            raise Mismatch(f"{title} has a bot or a table that is repeated or impossible.")
        if round.first_deal != next_deal:
            problem = "overlaps the round before" if round.first_deal < next_deal else "leaves out deals before it"
            raise Mismatch(f"{title} {problem}.")
        if round.matches.stop >= 2**53 or (round.planned_deals or round.deals) < round.deals:
            raise Mismatch(f"{title} has an impossible number of deals.")
        if round.pairing not in _PAIRINGS or (round.stage and round.pairing != "knockout"):
            raise Mismatch(f"{title} has an impossible pairing: {round.pairing!r:.40} at stage {round.stage}.")
        next_deal = round.next_deal


def check_commitments(snapshot: Snapshot, seed_hashes: Sequence[str], ids: Sequence[int]) -> None:
    """Check each round's commitment. `ids` gives the id that each of the snapshot's bots was committed under."""
    if list(ids) != sorted(set(ids)):
        raise Mismatch("The schedule's bots have ids that are repeated or out of order.")
    file_hashes = [""] * (max(ids, default=0) + 1)
    for number, entry in zip(ids, snapshot.entries, strict=True):
        file_hashes[number] = entry.committed_hash
    before: tuple[str, Round] | None = None
    for listed, seed_sha256 in zip(snapshot.rounds, seed_hashes, strict=True):
        field, withdrawn = (tuple(ids[bot] for bot in bots) for bots in (listed.field, listed.withdrawn))
        round = replace(listed, field=field, withdrawn=withdrawn)
        due = commitment_of(round, seed_sha256, snapshot.info.rules, file_hashes, before)
        if round.commitment and round.commitment != due:
            raise Mismatch(f"Round {round.number} doesn't fit its commitment: it, or a round before it, was changed.")
        if not round.commitment and before and before[1].commitment:
            raise Mismatch(f"Round {round.number} lacks a commitment, though the round before it has one.")
        before = due, round


def check_knockouts(snapshot: Snapshot) -> None:
    """Check that each stage has the ties that the stage before it gave."""
    for stages in _knockouts(snapshot.rounds):
        lineup, before = first_lineup(len(stages[0].field)), None
        for stage, round in enumerate(stages, 1):
            follows = before is None or (round.field == before.field and not before.cancelled)
            if round.stage != stage or not follows or len(lineup) < 2 or round.tables != tables_of(lineup):
                raise Mismatch(f"Round {round.number} isn't the stage of the knockout that the results before it give.")
            if round is not stages[-1]:
                lineup, before = next_lineup(lineup, ties_of(round, snapshot.outcomes)), round


class ScheduleCheck:
    """This check takes the deals of a round with no seed on trust. The rounds in `whole` must lack no match."""

    def __init__(
        self, info: CompetitionInfo, entries: Sequence[Entry], rounds: Sequence[Round], whole: Iterable[Round]
    ) -> None:
        check_rounds(info, entries, rounds)
        self._rules = info.rules
        self._entries = entries
        self._rounds = rounds
        self._due = (match for round in whole for span in round.due for match in span)
        self._next_due = next(self._due, None)
        self._sequence = SequenceCheck()
        self._benching: dict[int, BenchingRule] = {}  # It holds the rule of the round being checked, by its number.
        self._numbers: list[int] = []
        self._sides = bytearray()

    def add(self, record: ExportedMatch) -> None:
        number = record.match
        self._sequence.check_order(record)
        self._require_none_due_before(number)
        if number == self._next_due:
            self._next_due = next(self._due, None)
        if (round := round_of(self._rounds, number)) is None:
            raise Mismatch(f"Match {number} isn't in the schedule.")
        table, index, rotation = round.locate(number)
        bots = round.seating(table, index, rotation)
        self._check_heading(record, round, bots)
        deal = round.deal(table, index) if round.seed else None
        self._sequence.add(record, deal)
        if record.limits is None:
            check_times(record, round.limits)
        elif record.limits != round.limits:
            raise Mismatch(f"Match {number} has other limits than its round.")
        if deal and record.seeds and record.seeds != list(map(deal.bot_seed, range(self._rules.players))):
            raise Mismatch(f"Match {number}: its bots' seeds don't come from the round's.")
        self._check_benching(record, round, bots)
        self._numbers.append(number)
        self._sides += packed_sides(record, bots)

    def finish(self) -> Outcomes:
        """Check that no match is still due, and return how the matches came out by their moves alone."""
        self._require_none_due_before(2**63)
        sides = np.frombuffer(self._sides, SIDE_DTYPE).reshape(-1, self._rules.sides)
        return Outcomes(np.array(self._numbers, np.int64), sides)

    def _require_none_due_before(self, number: int) -> None:
        if self._next_due is not None and self._next_due < number:
            raise Mismatch(f"Match {self._next_due} is missing.")

    def _check_heading(self, record: ExportedMatch, round: Round, bots: list[int]) -> None:
        seated = [self._entries[bot] for bot in bots * (self._rules.players // self._rules.sides)]
        if record.rules != self._rules:
            raise Mismatch(f"Match {record.match} has other rules than its tournament.")
        if record.bots != (names := names_by_seat(seated, record.rules.sides)):
            raise Mismatch(f"Match {record.match}: the schedule seats {names}, not {record.bots}.")
        versions = [entry.version for entry in seated]
        if record.round not in (None, round.number) or (record.versions or [None] * len(seated)) != versions:
            raise Mismatch(f"Match {record.match}: the schedule has it in round {round.number}, with {versions=}.")

    def _check_benching(self, record: ExportedMatch, round: Round, bots: list[int]) -> None:
        """Check that a benched bot had earned it. A false benching would put a forfeit in place of a result."""
        if round.number not in self._benching:
            self._benching = {round.number: BenchingRule(round)}
        rule = self._benching[round.number]
        faults = [(fault.kind, self._rules.side_of(fault.seat)) for fault in record.faults]
        for kind, side in faults:
            if kind == "benched" and not rule.could_bench(record.match, bots[side]):
                raise Mismatch(
                    f"Match {record.match}: {record.bots[side]} is benched, but it didn't fault in each of its "
                    f"first {BENCH_AFTER} matches at this table."
                )
        rule.add_result(record.match, [bots[side] for _, side in faults])


def _is_possible(rules: Rules, entries: Sequence[Entry], round: Round) -> bool:
    places = range(len(round.field))
    names = {entries[bot].name for bot in round.field if bot in range(len(entries))}
    tables = [table for table, _ in groupby(round.tables)] if round.pairing == "adaptive" else round.tables
    return (
        len(names) == len(places)
        and all(bot in range(len(entries)) for bot in round.withdrawn)
        and (len(set(tables)) == len(tables) or round.pairing == "everyday")
        and all(len(t) == rules.sides and list(t) == sorted({at for at in t if at in places}) for t in tables)
    )


def _knockouts(rounds: Sequence[Round]) -> Iterator[list[Round]]:
    stages: list[Round] = []
    for round in rounds:
        if round.stage == 1 and stages:
            yield stages
            stages = []
        if round.stage:
            stages.append(round)
    if stages:
        yield stages
