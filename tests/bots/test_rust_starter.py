import msgpack
import pytest

from arena.dominoes import Hand, Rules
from tests.bots.talk import answers, opening, turn_of
from tests.support import ROOT, needs

ODDITIES = [None, -1, 2**63, 0.5, b"\xff", msgpack.ExtType(5, b"x"), {7: [{}], "type": "turn"}, [[1] * 40]]


def test_the_solver_has_the_starters_protocol_file():
    solver, starter = (ROOT / "bots" / folder / "src/protocol.rs" for folder in ("solver", "kits/rust"))
    assert solver.read_bytes() == starter.read_bytes()


@pytest.mark.xdist_group("rust")
@needs("cargo")
def test_unknown_keys_and_messages_are_ignored_whatever_they_hold(rust_programs):
    hand = Hand.from_position(Rules(), [[(6, 1), (3, 2)], [(6, 6), (5, 3)]], ends=(6, 3), seat=1)
    hand.play((6, 6))
    hello, match = opening(Rules())
    turn = turn_of(hand)
    for part in (hello, hello["rules"], match, turn, turn["events"][0]):
        part |= {f"new {number}": oddity for number, oddity in enumerate(ODDITIES)}
    strangers = [{"id": oddity, "rules": oddity, "type": "gossip"} for oddity in ODDITIES]
    backwards = dict(reversed(turn.items()))
    assert answers([rust_programs["starter"]], [*strangers, hello, match, *strangers, backwards]) == [
        {"type": "ready", "protocol": 1},
        {"type": "play", "id": 1, "tile": [6, 1]},
    ]
