"""The luck of one match. docs/formats.md gives the method, which is part of the stored format."""

import hmac
from hashlib import shake_256
from struct import Struct

from arena.dominoes.tiles import TILES

_SORT_KEYS = Struct(f">{len(TILES)}Q")
_NUMBERS = range(len(TILES))


class Deal:
    """The shuffles and first lead of one match, all derived from a key that reveals no other deal."""

    def __init__(self, key: bytes) -> None:
        self.key = key

    @classmethod
    def from_seed(cls, seed: str | int, label: str | int = 0) -> "Deal":
        return cls(hmac.digest(str(seed).encode(), str(label).encode(), "sha256"))

    def deck(self, hand_number: int) -> bytes:
        """The tile numbers in dealing order: seat 0's tiles, seat 1's, and so on, then the boneyard."""
        return self._shuffle(b"hand %d" % hand_number)

    def drawn_leader(self, players: int) -> int:
        seats = list(range(players))
        attempt = 0
        while len(seats) > 1:
            pips = [sum(TILES[number]) for number in self._shuffle(b"lead %d" % attempt)[: len(seats)]]
            seats = [seat for seat, drawn in zip(seats, pips, strict=True) if drawn == max(pips)]
            attempt += 1
        return seats[0]

    def bot_seed(self, seat: int) -> int:
        return int.from_bytes(shake_256(self.key + b"seat %d" % seat).digest(4))

    def _shuffle(self, purpose: bytes) -> bytes:
        keys = _SORT_KEYS.unpack(shake_256(self.key + purpose).digest(_SORT_KEYS.size))
        return bytes(sorted(_NUMBERS, key=list(keys).__getitem__))
