"""A hand runs from the lead until a seat goes out or play is blocked."""

from collections.abc import Iterable, Sequence
from operator import index

from arena.dominoes.rules import Result, Rules, score_block, score_domino
from arena.dominoes.tiles import BITS, HALF, LOWER_HALF, NUMBER, TILE, Event, Move, Tile, event_of, mask_of, tiles_in


class IllegalMove(ValueError):
    pass


class Hand:
    """Draws and passes happen by themselves, so `moves` is empty only when the hand is over."""

    __slots__ = (
        "_line",
        "_set",
        "codes",
        "counts",
        "deck",
        "ends",
        "leader",
        "masks",
        "moves",
        "result",
        "rules",
        "seat",
        "stock",
    )

    def __init__(self, rules: Rules, deck: bytes, leader: int) -> None:
        """Deal a hand. This is internal: callers get hands from `Match.next_hand` and `Hand.from_position`."""
        size = rules.hand_size
        dealt = size * rules.players
        self.rules = rules
        self.deck = deck
        self.masks = [sum(map(BITS.__getitem__, deck[at : at + size])) for at in range(0, dealt, size)]
        self.stock = deck[dealt:]
        self.leader = self.seat = leader
        self.ends: tuple[int, ...] = ()
        self._set = rules.tile_set
        self._line = self._set.no_ends
        self.codes: list[int] = []
        self.counts = [size] * rules.players
        self.moves: tuple[Move, ...] = tiles_in(self.masks[leader])
        self.result: Result | None = None

    @classmethod
    def from_position(
        cls,
        rules: Rules,
        hands: Sequence[Sequence[Tile]],
        *,
        boneyard: Sequence[Tile] = (),
        ends: Sequence[int] = (),
        seat: int = 0,
        leader: int | None = None,
    ) -> "Hand":
        """Return a hand under way with `seat` next to act, such as a search's guess at the hidden tiles."""
        whole, given = rules.tile_set, [(max(a, b), min(a, b)) for tiles in (*hands, boneyard) for a, b in tiles]
        if len(set(given).intersection(whole.tiles)) < len(given):
            raise ValueError(f"each tile must be from the {whole.name} set, and appear only once")
        if len(hands) != rules.players or not all(map(len, hands)) or seat not in range(rules.players):
            raise ValueError(f"give each of the {rules.players} seats a tile or more, and one the turn")
        if len(ends) and tuple(sorted(ends, reverse=True)) not in whole.tiles:
            raise ValueError(f"ends must be two numbers from 0 to {max(whole.numbers)}, or empty before the lead")
        seat = index(seat)
        hand = cls(rules, b"", seat if leader is None else index(leader))
        hand.masks = [mask_of((a, b) for a, b in tiles) for tiles in hands]
        hand.counts = list(map(len, hands))
        hand.stock = bytes(NUMBER[a, b] for a, b in boneyard)
        hand.seat = seat
        hand.moves = hand.tiles(seat)
        if len(ends):
            hand._line = whole.ends(*ends)
            hand.ends = hand._line.numbers
            hand.seat = (seat - 1) % rules.players
            hand._find_mover(seat)
        return hand

    def tiles(self, seat: int) -> tuple[Tile, ...]:
        return tiles_in(self.masks[seat])

    @property
    def boneyard(self) -> tuple[Tile, ...]:
        return tuple(TILE[number] for number in self.stock)

    @property
    def events(self) -> list[Event]:
        return list(map(event_of, self.codes))

    def copy(self) -> "Hand":
        twin = object.__new__(type(self))  # A search copies many hands, and copy.copy is ten times as slow.
        twin.masks, twin.codes, twin.counts = self.masks.copy(), self.codes.copy(), self.counts.copy()
        twin.rules, twin._set, twin.deck, twin.stock = self.rules, self._set, self.deck, self.stock
        twin.leader, twin.seat, twin.moves, twin.result = self.leader, self.seat, self.moves, self.result
        twin._line, twin.ends = self._line, self.ends
        return twin

    def play(self, move: Move | Iterable[int]) -> None:
        if type(move) is not tuple and isinstance(move, Iterable):  # It may be a list from JSON, or numpy's array.
            move = tuple(move)
        if move not in self.moves:
            raise IllegalMove(f"{move!r} isn't one of the legal moves {self.moves}")
        seat, masks = self.seat, self.masks
        code, bit = self._set.plays[seat][move]
        self.codes.append(code)
        self.counts[seat] -= 1
        line = self._line = self._line.after[move]
        self.ends = line.numbers
        masks[seat] ^= bit
        if not masks[seat]:
            # Only a tile that fits both of two different ends leaves those two alike, unless it is a double.
            is_capicua = line.numbers[0] == line.numbers[1] and move[0] != move[1]
            self.moves = ()
            self.result = score_domino(self.rules, self.pips(), seat, is_capicua)
            return
        seat = (seat + 1) % len(masks)
        if fitting := masks[seat] & line.fitting:
            self.seat = seat
            self.moves = line.moves.get(fitting) or line.list_moves(fitting)
        else:
            self._find_mover(seat)

    def pips(self) -> list[int]:
        """Return the pips still held, by seat."""
        lower, upper = self._set.lower_pips, self._set.upper_pips
        return [lower[mask & LOWER_HALF] + upper[mask >> HALF] for mask in self.masks]

    def _find_mover(self, seat: int) -> None:
        """Draw and pass from `seat` on, until a seat has a move. `self.seat` laid the last tile."""
        masks, line = self.masks, self._line
        while not (fitting := masks[seat] & line.fitting):
            if self.stock and self.rules.game == "draw":
                number, self.stock = self.stock[0], self.stock[1:]
                masks[seat] |= BITS[number]
                self.counts[seat] += 1
                self.codes.append(self._set.event_code(seat, "draw", self.ends, number))
            elif sum(masks) & line.fitting:
                self.codes.append(self._set.passes[seat][self.ends])
                seat = (seat + 1) % len(masks)
            else:
                self.moves = ()
                self.result = score_block(self.rules, self.pips(), self.leader, self.seat)
                return
        self.seat = seat
        self.moves = line.moves.get(fitting) or line.list_moves(fitting)
