"""One seat's side of real matches, to feed straight to a bot."""

from dataclasses import asdict

import msgpack

from arena.dominoes import Deal, Match, Rules
from arena.dominoes.messages import hand_end_line, turn_line
from tests.support import decode

# Every kind of msgpack value, and keys that mean something else elsewhere.
ODDITIES = {
    "type": "turn",
    "id": -70_000,
    "seat": {"tile": [1.5, None, {"deep": [[], {}]}]},
    "moves": b"\n\xff" * 200,
    "seed": 2**63,
    "rules": "é" * 300,
    "hand": [True, -1, msgpack.ExtType(7, b"12345"), *range(300)],
}
RULES = Rules(4, True, 12, 400, "draw", "double-six", "winner", False, "blocker", "double-nine", "all", "seat", 25)


def conversation(seat=1, seed=2**32 - 1):
    messages = [{"type": "hello", "protocol": 1, "rules": asdict(RULES), "limits": {}}]
    messages.append({"type": "match", "seat": seat, "seed": seed})
    match = Match(RULES, Deal.from_seed("kits"))
    while not match.over:
        hand = match.next_hand()
        while hand.moves:
            if hand.seat == seat and len(hand.moves) > 1:
                messages.append(decode(turn_line(70_000 + len(messages), hand, match.scores, 2**31 - 1, 1234)))
            hand.play(hand.moves[0])
        match.score_hand()
        messages.append(decode(hand_end_line(hand, match.scores, seat)))
    return [*messages, {"type": "match_end", "scores": match.scores, "ranks": match.ranks()}]


def adds_unknown_messages(messages):
    """The same messages with unknown keys in every map, keys in another order, and unknown messages between."""

    def extend(value):
        if isinstance(value, dict):
            return {"later": ODDITIES, **{key: extend(item) for key, item in reversed(value.items())}}
        return [extend(item) for item in value] if isinstance(value, list) else value

    return [each for message in messages for each in (extend(message), {**ODDITIES, "type": "weather"})]


def turns_of(messages):
    return [message for message in messages if message["type"] == "turn"]
