"""From stored records to the public form of a match."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from arena.dominoes import TILES, Rules
from arena.dominoes.events import split_event
from arena.pairing.round import Round, round_of
from arena.records.exported import FORMAT, ExportedEvent, ExportedFault, ExportedHand, ExportedMatch, Mismatch
from arena.records.stored import ENDS, Record, StoredHand, unpack_hands, unpack_sides
from arena.storage.entries import Entry
from arena.storage.store import Store

# What unpacking altered rows raises.
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, StopIteration, struct.error)


@dataclass(frozen=True)
class Exporter:
    """With `public`, a fault's detail leaves out what it quotes from the bot's log, output or command."""

    rules: Rules
    league: bool
    entries: Sequence[Entry]
    rounds: Sequence[Round]
    public: bool = False

    @classmethod
    def of(cls, store: Store, public: bool = False) -> "Exporter":
        """For the rounds that the store has now."""
        info, rounds = store.info(), store.rounds()
        return cls(info.rules, info.kind == "league", store.entries(), rounds, public)

    def export(self, record: Record) -> ExportedMatch:
        try:
            return self._export(record)
        except _DAMAGE:
            raise Mismatch(f"Match {record.match} is damaged.") from None

    def _export(self, record: Record) -> ExportedMatch:
        rules, sides = self.rules, unpack_sides(record.sides)
        if (plan := round_of(self.rounds, record.match)) is None:
            raise Mismatch(f"Match {record.match} isn't in the schedule, so the results are damaged.")
        seated = [self.entries[side.bot] for side in sides * (rules.players // rules.sides)]
        return ExportedMatch(
            format=FORMAT,
            match=record.match,
            deal=record.match // rules.sides,
            round=plan.number if self.league or plan.number > 1 or plan.pairing != "round-robin" else None,
            versions=[entry.version for entry in seated] if self.league else None,
            rules=rules,
            bots=[entry.bot.name for entry in seated],
            scores=[side.score for side in sides],
            ranks=[side.rank for side in sides],
            faults=[ExportedFault(f.seat, f.kind, f.detail(self.public), f.hand, f.event) for f in record.faults],
            limits=plan.limits,
            seeds=list(map(plan.deal(*plan.locate(record.match)[:2]).bot_seed, range(rules.players))),
            hands=[export_hand(rules, hand) for hand in unpack_hands(record.hands)],
        )


def exported_matches(store: Store, public: bool = False) -> Iterator[ExportedMatch]:
    exporter = Exporter.of(store, public)
    return map(
        exporter.export, store.matches.records(range(exporter.rounds[-1].matches.stop if exporter.rounds else 0))
    )


def export_hand(rules: Rules, hand: StoredHand) -> ExportedHand:
    whole_numbers = (hand.leader, hand.points, hand.winner or 0)
    if set(map(type, whole_numbers)) != {int} or set(map(type, hand.notes.values())) - {str}:
        raise TypeError
    size, players, tiles = rules.hand_size, rules.players, list(map(TILES.__getitem__, hand.deck))
    boneyard = tiles[size * players :]
    undrawn, seat, events = iter(boneyard), hand.leader, []
    for code in hand.events:
        event = _event(seat, code)
        if event.act == "draw":
            events.append(ExportedEvent(seat, "draw", event.ends, next(undrawn)))
        else:
            events.append(event)
            seat = (seat + 1) % players
    for at, micros in hand.micros.items():
        event = events[at]
        events[at] = ExportedEvent(event.seat, event.act, event.ends, event.tile, micros / 1000, hand.notes.get(at, ""))
    dealt = [sorted(tiles[at : at + size], reverse=True) for at in range(0, size * players, size)]
    return ExportedHand(dealt, boneyard, hand.leader, events, ENDS[hand.end], hand.winner, hand.points)


@cache
def _event(seat: int, code: int) -> ExportedEvent:
    act, a, b = split_event(code)
    return ExportedEvent(seat, act, tile=(a, b)) if act == "play" else ExportedEvent(seat, act, ends=(a, b))
