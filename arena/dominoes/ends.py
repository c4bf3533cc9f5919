"""The 28 ways that a line's ends can stand, with what follows from each worked out in advance."""

from arena.dominoes.tiles import BIT, SUIT, TILES, Move


class Ends:
    __slots__ = ("after", "fitting", "moves", "numbers")

    def __init__(self, *numbers: int) -> None:
        self.numbers = numbers  # (high, low), or nothing before the lead.
        self.fitting = SUIT[numbers[0]] | SUIT[numbers[1]] if numbers else 0
        self.after: dict[Move, Ends] = {}  # For every move that fits, descending.
        self.moves: dict[int, tuple[Move, ...]] = {}  # By the mask of a seat's fitting tiles, as they come up.

    def list_moves(self, fitting: int) -> tuple[Move, ...]:
        self.moves[fitting] = tuple(move for move in self.after if fitting & BIT[move[0]][move[1]])
        return self.moves[fitting]

    def __reduce__(self) -> tuple[object, ...]:
        """A copied or pickled hand shares these."""
        return ends_of, self.numbers


def ends_of(*numbers: int) -> Ends:
    return _ALL[tuple(sorted(numbers, reverse=True))]


_ALL: dict[tuple[int, ...], Ends] = {numbers: Ends(*numbers) for numbers in ((), *TILES)}
NO_ENDS = ends_of()

for high, low in TILES:
    NO_ENDS.after[high, low] = ends_of(high, low)
    for against, kept in ((high, low), (low, high)):
        for opened in range(6, -1, -1):
            ends_of(high, low).after[against, opened] = ends_of(kept, opened)
