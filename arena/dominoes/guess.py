"""`guess_hand` deals the tiles that a seat can't see, so that they fit all that it has seen."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Protocol

from arena.dominoes.hand import Hand
from arena.dominoes.rules import Rules
from arena.dominoes.tiles import BITS, NUMBER, SUIT, TILES, lead_priority, mask_of
from arena.sdk import Turn

_ANY_TILE = sum(BITS)


class Dice(Protocol):
    """The dice are a random.Random, or numpy's Generator."""

    def random(self) -> float: ...


def guess_hand(turn: Turn, rng: Dice) -> Hand:
    """Return the hand as it might be at this turn. In the block game, every layout that fits is equally likely."""
    try:
        deck = _guess_deck(turn, _dealt_before_a_forced_lead(turn), rng)
    except ValueError:  # A turn doesn't say which hand it is, and a tied hand also leaves no score.
        deck = _guess_deck(turn, _ANY_TILE, rng)
    hand = Hand(Rules(**turn.rules._asdict()), deck, turn.events[0].seat if turn.events else turn.seat)
    for event in turn.events:
        if event.act == "play" and event.tile:
            hand.play(event.tile)
    hand.moves = tuple(turn.moves)  # The first lead may be forced.
    return hand


@dataclass(slots=True)
class _HiddenTile:
    place: int  # This is the tile's place in the deck.
    could_be: int = _ANY_TILE


def _guess_deck(turn: Turn, could_be_dealt: int, rng: Dice) -> bytes:
    known, hidden = _read_events(turn, could_be_dealt)
    places = defaultdict(list)
    for tile in hidden:
        places[tile.could_be].append(tile.place)
    deck = bytearray(known.get(place, 0) for place in range(len(TILES)))
    unseen = tuple(sorted(set(range(len(TILES))) - set(known.values())))
    groups = [sorted(group, key=lambda _: rng.random()) for group in places.values()]
    options = _layout_counter(unseen, tuple(places))
    for at, number in enumerate(unseen):
        layouts = options(at, tuple(map(len, groups)))
        if not layouts:
            raise ValueError("no layout of the hidden tiles fits this turn")
        deck[groups[_choose(layouts, rng)].pop()] = number
    return bytes(deck)


def _read_events(turn: Turn, could_be_dealt: int) -> tuple[dict[int, int], list[_HiddenTile]]:
    """Return the numbers of the tiles that have been seen, by place in the deck, and what each other tile could be."""
    size, players = turn.rules.hand_size, turn.rules.players
    held = [[_HiddenTile(seat * size + at, could_be_dealt) for at in range(size)] for seat in range(players)]
    boneyard = [_HiddenTile(place) for place in range(size * players, len(TILES))]
    known: dict[int, int] = {}

    def reveal(seat: int, number: int) -> None:
        # The oldest tile that fits has the most ruled out, so this leaves every possible layout possible.
        tile = next((tile for tile in held[seat] if tile.could_be & BITS[number]), None)
        if tile is None:
            raise ValueError("no layout of the hidden tiles fits this turn")
        held[seat].remove(tile)
        known[tile.place] = number

    for seat, act, seen, ends in turn.events:
        if ends:
            for tile in held[seat]:
                tile.could_be &= ~(SUIT[ends[0]] | SUIT[ends[1]])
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


def _dealt_before_a_forced_lead(turn: Turn) -> int:
    """Return the mask of the tiles that don't outrank the lead, or of all tiles if the lead was free."""
    lead = turn.events[0].tile if turn.events else turn.moves[0]
    if turn.rules.first_lead != "double-six" or any(turn.scores) or not lead or (not turn.events and turn.moves[1:]):
        return _ANY_TILE
    return mask_of(tile for tile in TILES if lead_priority(tile) <= lead_priority(lead))


@lru_cache(maxsize=8)  # A search guesses many times at one turn.
def _layout_counter(
    unseen: tuple[int, ...], groups: tuple[int, ...]
) -> Callable[[int, tuple[int, ...]], dict[int, int]]:
    """Return a function that counts layouts. Each of `groups` is a mask of the tiles that its places could hold."""

    @cache
    def options(at: int, room: tuple[int, ...]) -> dict[int, int]:
        """Count the ways that remain to share out the later tiles, for each group that tile `at` can join."""
        counts = {}
        for group, could_be in enumerate(groups):
            if room[group] and could_be & BITS[unseen[at]]:
                left = (*room[:group], room[group] - 1, *room[group + 1 :])
                if ways := sum(options(at + 1, left).values()) if at + 1 < len(unseen) else 1:
                    counts[group] = ways
        return counts

    return options


def _choose(weights: dict[int, int], rng: Dice) -> int:
    point = rng.random() * sum(weights.values())
    for choice, weight in weights.items():
        if (point := point - weight) < 0:
            return choice
    return choice
