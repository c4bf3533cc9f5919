"""An `Exporter` turns stored records into the public form of a match."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from arena.dominoes import Rules
from arena.dominoes.exported import (
    ExportedFault,
    ExportedMatch,
    MatchSummary,
    Mismatch,
    export_hand,
    format_for,
)
from arena.dominoes.records import Record, pack_hands, unpack_hands, unpack_sides
from arena.results.rounds import Round, round_of
from arena.results.store import Entry, Store, has_versions, names_by_seat

_NO_HANDS = pack_hands([])

# Unpacking a row that was altered raises one of these.
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, StopIteration, struct.error)


@dataclass(frozen=True)
class Exporter:
    """With `public`, a fault's detail leaves out what it quotes from the bot's log, output or command."""

    rules: Rules
    entries: Sequence[Entry]
    rounds: Sequence[Round]
    public: bool = False

    @classmethod
    def of(cls, store: Store, public: bool = False) -> "Exporter":
        """Return an exporter for the rounds that the store has at this moment."""
        rounds = store.rounds()  # A round is stored after its bots, so it is read before them.
        return cls(store.info().rules, store.entries(), rounds, public)

    def export(self, record: Record) -> ExportedMatch:
        try:
            return self._export(record)
        except _DAMAGE:
            raise Mismatch(f"Match {record.match} is damaged.") from None

    def summary(self, record: Record) -> MatchSummary:
        return self.export(record._replace(hands=_NO_HANDS)).summary()

    def _export(self, record: Record) -> ExportedMatch:
        rules, sides = self.rules, unpack_sides(record.sides)
        if (round := round_of(self.rounds, record.match)) is None:
            raise Mismatch(f"Match {record.match} isn't in the schedule, so the results are damaged.")
        seated = [self.entries[side.bot] for side in sides * (rules.players // rules.sides)]
        versioned = has_versions(seated)
        return ExportedMatch(
            format=format_for(rules, any(entry.partner for entry in seated)),
            match=record.match,
            deal=record.match // rules.sides,
            round=round.number if versioned or round.number > 1 or round.pairing != "round-robin" else None,
            versions=[entry.version for entry in seated] if versioned else None,
            rules=rules,
            bots=names_by_seat(seated, rules.sides),
            scores=[side.score for side in sides],
            ranks=[side.rank for side in sides],
            faults=[ExportedFault(f.seat, f.kind, f.detail(self.public), f.hand, f.event) for f in record.faults],
            limits=round.limits,
            seeds=list(map(round.deal(*round.locate(record.match)[:2]).bot_seed, range(rules.players))),
            hands=[export_hand(rules, hand) for hand in unpack_hands(record.hands)],
        )


def exported_matches(store: Store, public: bool = False) -> Iterator[ExportedMatch]:
    exporter = Exporter.of(store, public)
    scheduled = range(exporter.rounds[-1].matches.stop if exporter.rounds else 0)
    return map(exporter.export, store.matches.records(scheduled))
