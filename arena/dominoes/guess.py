"""`guess_hand` deals the tiles that a seat can't see, so that they fit all that it has seen.

A search guesses many times at one turn, so a `_Guesser` reads the turn once and is kept for the next call.
"""

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import Protocol

from arena.dominoes.hand import Hand
from arena.dominoes.rules import Rules
from arena.dominoes.tiles import BITS, NUMBER, lead_priority, mask_of
from arena.sdk import Turn

_NO_LAYOUT = "no layout of the hidden tiles fits this turn"
_last: list["_Guesser"] = []


class Dice(Protocol):
    """The dice are a random.Random, or numpy's Generator."""

    def random(self) -> float: ...


def guess_hand(turn: Turn, rng: Dice) -> Hand:
    """Return the hand as it might be at this turn. In the block game, every layout that fits is equally likely."""
    guesser = next((known for known in _last if known.turn is turn), None)
    if guesser is None:
        rules = Rules(**turn.rules._asdict())
        try:
            guesser = _Guesser(turn, rules, _dealt_before_a_forced_lead(turn, rules))
        except ValueError:  # A turn doesn't say which hand it is, and a tied hand also leaves no score.
            guesser = _Guesser(turn, rules, rules.tile_set.every_tile)
        _last[:] = [guesser]
    return guesser.guess(rng)


@dataclass(slots=True)
class _HiddenTile:
    place: int  # This is the tile's place in the deck.
    could_be: int


class _Guesser:
    """Hidden places that could hold the same tiles make a group. Each unseen tile joins one, at a random place."""

    def __init__(self, turn: Turn, rules: Rules, could_be_dealt: int) -> None:
        self.turn, self._rules = turn, rules
        known, hidden = _read_events(turn, rules, could_be_dealt)
        numbers, groups = range(len(rules.tile_set.tiles)), defaultdict(list)
        for tile in hidden:
            groups[tile.could_be].append(tile.place)
        self._deck = bytes(known.get(place, 0) for place in numbers)
        self._places, self._could_be = list(groups.values()), list(groups)
        unseen = set(numbers) - set(known.values())
        # A tile that any group could hold just fills the room that is left, so only the others need counting.
        self._free = [number for number in sorted(unseen) if all(mask & BITS[number] for mask in groups)]
        self._bound = sorted(unseen.difference(self._free))
        self._options = cache(self._count_options)
        if self._bound and not self._options(0, tuple(map(len, self._places)))[0]:
            raise ValueError(_NO_LAYOUT)
        self._plays = [event.tile for event in turn.events if event.act == "play" and event.tile]
        self._unplayed = ~mask_of(self._plays)
        self._first: Hand | None = None

    def guess(self, rng: Dice) -> Hand:
        deck = self._guess_deck(rng)
        if self._first is None or self._rules.game == "draw":  # There the events name the tiles that were drawn.
            self._first = self._replay(deck)
            return self._first.copy()
        hand, size = self._first.copy(), self._rules.hand_size
        starts = range(0, size * len(hand.masks), size)
        hand.masks = [sum(map(BITS.__getitem__, deck[at : at + size])) & self._unplayed for at in starts]
        hand.deck, hand.stock = deck, deck[size * len(hand.masks) :]
        return hand

    def _replay(self, deck: bytes) -> Hand:
        turn = self.turn
        hand = Hand(self._rules, deck, turn.events[0].seat if turn.events else turn.seat)
        for move in self._plays:
            hand.play(move)
        hand.moves = tuple(turn.moves)  # The first lead may be forced.
        return hand

    def _guess_deck(self, rng: Dice) -> bytes:
        random, room = rng.random, tuple(map(len, self._places))
        chosen: list[list[int]] = [[] for _ in room]
        for at, number in enumerate(self._bound):
            groups, sums, rooms = self._options(at, room)
            pick = min(bisect(sums, random() * sums[-1]), len(groups) - 1)
            chosen[groups[pick]].append(number)
            room = rooms[pick]
        free, deck = sorted(self._free, key=lambda _: random()), bytearray(self._deck)
        for places, numbers, left in zip(self._places, chosen, room, strict=True):
            filling, free = free[:left], free[left:]
            numbers = sorted(numbers + filling, key=lambda _: random()) if numbers else filling
            for place, number in zip(places, numbers, strict=True):
                deck[place] = number
        return bytes(deck)

    def _count_options(self, at: int, room: tuple[int, ...]) -> tuple[list[int], list[int], list[tuple[int, ...]]]:
        """Return the groups that bound tile `at` can join, running sums of their layouts, and the room left."""
        groups, layouts, rooms = [], [], []
        for group, could_be in enumerate(self._could_be):
            if room[group] and could_be & BITS[self._bound[at]]:
                left = (*room[:group], room[group] - 1, *room[group + 1 :])
                later = self._options(at + 1, left)[1] if at + 1 < len(self._bound) else [1]
                if later:
                    groups.append(group)
                    layouts.append(room[group] * later[-1])
                    rooms.append(left)
        return groups, list(accumulate(layouts)), rooms


def _read_events(turn: Turn, rules: Rules, could_be_dealt: int) -> tuple[dict[int, int], list[_HiddenTile]]:
    """Return the numbers of the tiles that have been seen, by place in the deck, and what each other tile could be."""
    size, players, whole = rules.hand_size, rules.players, rules.tile_set
    held = [[_HiddenTile(seat * size + at, could_be_dealt) for at in range(size)] for seat in range(players)]
    boneyard = [_HiddenTile(place, whole.every_tile) for place in range(size * players, len(whole.tiles))]
    known: dict[int, int] = {}

    def reveal(seat: int, number: int) -> None:
        # The oldest tile that fits has the most ruled out, so this leaves every possible layout possible.
        tile = next((tile for tile in held[seat] if tile.could_be & BITS[number]), None)
        if tile is None:
            raise ValueError(_NO_LAYOUT)
        held[seat].remove(tile)
        known[tile.place] = number

    for seat, act, seen, ends in turn.events:
        if ends:
            for tile in held[seat]:
                tile.could_be &= ~(whole.suits[ends[0]] | whole.suits[ends[1]])
        if act == "draw" and seen:
            known[boneyard.pop(0).place] = NUMBER[seen]
        elif act == "draw":
            held[seat].append(boneyard.pop(0))
        elif seen and NUMBER[seen] not in known.values():
            reveal(seat, NUMBER[seen])
    for own in turn.hand:
        if NUMBER[own] not in known.values():
            reveal(turn.seat, NUMBER[own])
    return known, [tile for tiles in (*held, boneyard) for tile in tiles]


def _dealt_before_a_forced_lead(turn: Turn, rules: Rules) -> int:
    """Return the mask of the tiles that don't outrank the lead, or of all tiles if the lead was free."""
    lead = turn.events[0].tile if turn.events else turn.moves[0]
    if rules.first_lead != "double-six" or any(turn.scores) or not lead or (not turn.events and turn.moves[1:]):
        return rules.tile_set.every_tile
    return mask_of(tile for tile in rules.tile_set.tiles if lead_priority(tile) <= lead_priority(lead))
