"""Matches as lines of JSON. For speed, the hands are joined from ready-made pieces of text."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import cache
from operator import getitem

from arena.dominoes import TILES
from arena.dominoes.events import split_event
from arena.record import ENDS, FORMAT, SIDE, Record, StoredHand, unpack_hands
from arena.results.store import Store

_DRAW = 128  # Event codes from here up are draws.
_tile = [f"[{high},{low}]" for high, low in TILES].__getitem__


def _event_text(seat: int, code: int) -> str:
    act, a, b = split_event(code)
    return f'{{"seat":{seat},"act":"{act}","{"tile" if act == "play" else "ends"}":[{a},{b}]'


_EVENTS = [[_event_text(seat, code) for code in range(192)] for seat in range(4)]


_json = json.JSONEncoder(separators=(",", ":")).encode


@cache
def _turns(leader: int, players: int) -> list[list[str]]:
    """The events' texts for each turn of a hand without draws. Every round of turns lays a tile."""
    return [_EVENTS[(leader + turn) % players] for turn in range(len(TILES) * players)]


class _Times(dict[int, str]):
    """Printing a float is slow, and quick moves take the same few times over and over."""

    def __missing__(self, micros: int) -> str:
        text = f',"ms":{micros / 1000}'
        if micros < 100_000:
            self[micros] = text
        return text


_TIMES = _Times()


class Exporter:
    """With `public`, a fault's detail leaves out what it quotes from the bot's log, output or command."""

    def __init__(self, store: Store, public: bool = False) -> None:
        self._store = store
        self._public = public
        self._rules = store.rules
        self._rules_json = asdict(self._rules)
        self._entries = store.entries()
        self._league_rounds = store.rounds() if store.kind == "league" else []

    def lines(self) -> Iterator[str]:
        return map(self.line, self._store.records())

    def line(self, record: Record) -> str:
        """With its newline."""
        rules = self._rules
        bots, scores, ranks, *_ = zip(*SIDE.iter_unpack(record.sides), strict=True)
        seated = [self._entries[bot] for bot in bots * (rules.players // rules.sides)]
        fields: dict[str, object] = {
            "format": FORMAT,
            "match": record.match,
            "deal": record.match // rules.sides,
        }
        if self._league_rounds:
            fields["round"] = next(plan.number for plan in self._league_rounds if record.match in plan.matches)
            fields["versions"] = [entry.version for entry in seated]
        faults = [
            {
                "seat": f.seat,
                "kind": f.kind,
                "detail": f.detail(self._public),
                "hand": f.hand,
                "event": f.event,
            }
            for f in record.faults
        ]
        fields |= {"rules": self._rules_json, "bots": [entry.bot.name for entry in seated]}
        fields |= {"scores": scores, "ranks": ranks, "faults": faults}
        hands = ",".join(map(self._hand, unpack_hands(record.hands)))
        return f'{_json(fields)[:-1]},"hands":[{hands}]}}\n'

    def _hand(self, hand: StoredHand) -> str:
        size, players, deck = self._rules.hand_size, self._rules.players, hand.deck
        taken = size * players
        dealt = "],[".join(
            [",".join(map(_tile, sorted(deck[at : at + size], reverse=True))) for at in range(0, taken, size)]
        )
        boneyard = ",".join(map(_tile, deck[taken:]))
        if self._rules.game == "draw":
            events = self._events_with_draws(hand)
        else:
            events = list(map(getitem, _turns(hand.leader, players), hand.events))
        for place, micros in hand.micros.items():
            events[place] += _TIMES[micros]
        for place, note in hand.notes.items():
            events[place] += f',"note":{_json(note)}'
        winner = "null" if hand.winner is None else hand.winner
        return (
            f'{{"dealt":[[{dealt}]],"boneyard":[{boneyard}],"leader":{hand.leader},'
            f'"events":[{"},".join(events)}{"}" * bool(events)}],'
            f'"end":"{ENDS[hand.end]}","winner":{winner},"points":{hand.points}}}'
        )

    def _events_with_draws(self, hand: StoredHand) -> list[str]:
        players = self._rules.players
        stock = iter(hand.deck[self._rules.hand_size * players :])
        events = []
        seat = hand.leader
        for code in hand.events:
            if code < _DRAW:
                events.append(_EVENTS[seat][code])
                seat = (seat + 1) % players
            else:
                events.append(f'{_EVENTS[seat][code]},"tile":{_tile(next(stock))}')
        return events
