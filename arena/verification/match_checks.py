"""Checks on a run of exported matches against their schedule."""

from collections.abc import Iterable, Sequence

import numpy as np

from arena.dominoes import Rules
from arena.pairing.benching import BenchingRule
from arena.pairing.round import Round, round_of
from arena.protocol.faults import BENCH_AFTER
from arena.records.exported import ExportedMatch, Mismatch, packed_sides
from arena.records.outcomes import SIDE_DTYPE, Outcomes
from arena.records.sequence import SequenceCheck, check_times
from arena.storage.entries import Entry
from arena.verification.round_checks import check_rounds


class ScheduleCheck:
    """A round with an empty seed has its deals taken on trust. Those in `whole` must lack no match."""

    def __init__(self, rules: Rules, entries: Sequence[Entry], rounds: Sequence[Round], whole: Iterable[Round]) -> None:
        check_rounds(rules, entries, rounds)
        self._rules = rules
        self._entries = entries
        self._rounds = rounds
        self._due = (match for plan in whole for span in plan.due for match in span)
        self._next_due = next(self._due, None)
        self._sequence = SequenceCheck()
        self._benching: dict[int, BenchingRule] = {}  # By round.
        self._numbers: list[int] = []
        self._sides = bytearray()

    def add(self, record: ExportedMatch) -> None:
        number = record.match
        self._sequence.check_order(record)
        self._require_none_due_before(number)
        if number == self._next_due:
            self._next_due = next(self._due, None)
        if (plan := round_of(self._rounds, number)) is None:
            raise Mismatch(f"Match {number} isn't in the schedule.")
        table, index, rotation = plan.locate(number)
        bots = plan.seating(table, index, rotation)
        self._check_heading(record, plan, bots)
        deal = plan.deal(table, index) if plan.seed else None
        self._sequence.add(record, deal)
        if record.limits is None:
            check_times(record, plan.limits)
        elif record.limits != plan.limits:
            raise Mismatch(f"Match {number} has other limits than its round.")
        if deal and record.seeds and record.seeds != list(map(deal.bot_seed, range(self._rules.players))):
            raise Mismatch(f"Match {number}: its bots' seeds don't come from the round's.")
        self._check_benching(record, plan, bots)
        self._numbers.append(number)
        self._sides += packed_sides(record, bots)

    def finish(self) -> Outcomes:
        """How the matches came out, by their moves alone."""
        self._require_none_due_before(2**63)
        sides = np.frombuffer(self._sides, SIDE_DTYPE).reshape(-1, self._rules.sides)
        return Outcomes(np.array(self._numbers, np.int64), sides)

    def _require_none_due_before(self, number: int) -> None:
        if self._next_due is not None and self._next_due < number:
            raise Mismatch(f"Match {self._next_due} is missing.")

    def _check_heading(self, record: ExportedMatch, plan: Round, bots: list[int]) -> None:
        seated = [self._entries[bot] for bot in bots * (self._rules.players // self._rules.sides)]
        if record.rules != self._rules:
            raise Mismatch(f"Match {record.match} has other rules than its tournament.")
        if record.bots != (names := [entry.bot.name for entry in seated]):
            raise Mismatch(f"Match {record.match}: the schedule seats {names}, not {record.bots}.")
        versions = [entry.version for entry in seated]
        if record.round not in (None, plan.number) or (record.versions or [None] * len(seated)) != versions:
            raise Mismatch(f"Match {record.match}: the schedule has it in round {plan.number}, with {versions=}.")

    def _check_benching(self, record: ExportedMatch, plan: Round, bots: list[int]) -> None:
        """A false benching would put a forfeit in place of a result."""
        rule = self._benching.setdefault(plan.number, BenchingRule(plan))
        faults = [(fault.kind, self._rules.side_of(fault.seat)) for fault in record.faults]
        for kind, side in faults:
            if kind == "benched" and not rule.could_bench(record.match, bots[side]):
                raise Mismatch(
                    f"Match {record.match}: {record.bots[side]} is benched, but it didn't fault in each of its "
                    f"first {BENCH_AFTER} matches at this table."
                )
        rule.add_result(record.match, [bots[side] for _, side in faults])
