import json

import pytest

from arena.dominoes import Rules
from arena.dominoes.exported import Mismatch, json_line, read_match
from arena.dominoes.replay import check_play
from arena.dominoes.views import view_match
from arena.results.export import exported_matches
from arena.results.store import Store
from tests.simulation import Character, field_of, tournament

GAMES = [
    Rules(target=40),
    Rules(game="draw", first_lead="double-six", next_lead="winner", target=40),
    Rules(players=3, first_lead="double-six", subtract_own=True, tie="blocker", target=30),
    Rules(players=4, game="draw", tie="leader", target=30),
    Rules(players=4, teams=True, target=40),
]


def lines_of(folder):
    with Store.open(folder) as store:
        return list(map(json_line, exported_matches(store)))


@pytest.mark.parametrize("rules", GAMES)
def test_whatever_the_referee_records_replays(rules):
    failing = [Character(moment, fails=moment, failure_rate=0.3) for moment in ("start", "move", "end")]
    field = [*failing, Character("again", fails="move", failure_rate=0.3), Character("sound")]
    matches = list(map(read_match, lines_of(tournament("out", field, rules, deals=6))))
    for match in matches:
        check_play(match)
        assert (view_match(match).hands[-1].scores if match.hands else [0] * rules.sides) == match.scores
    assert {fault.kind for match in matches for fault in match.faults} == {"start", "timeout", "memory"}


def alterations(value, path=()):
    """Every way to change one number or word, or to drop or repeat one item."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if key not in ("ms", "rules", "match", "bots", "format", "limits", "seeds"):
                yield from ((place, {**value, key: new}) for place, new in alterations(inner, (*path, key)))
    elif isinstance(value, list):
        for at, inner in enumerate(value):
            yield (*path, at), value[:at] + value[at + 1 :]
            yield (*path, at), value[: at + 1] + value[at:]
            yield from ((place, [*value[:at], new, *value[at + 1 :]]) for place, new in alterations(inner, (*path, at)))
    elif isinstance(value, str):
        yield path, {"play": "pass", "pass": "draw", "block": "domino", "domino": "block"}.get(value, "play")
    else:
        yield path, 0 if value is None else value + 1


@pytest.mark.parametrize("rules", GAMES)
def test_every_single_alteration_is_caught_and_placed(rules):
    match = json.loads(lines_of(tournament("out", field_of(rules.sides), rules, deals=1))[0])
    tried = 0
    for path, altered in alterations(match):
        with pytest.raises(Mismatch, match=r"^Match 0") as caught:
            check_play(read_match(json.dumps(altered)))
        # Another tile may be a legal move, which shows as wrong only later.
        if path[2:3] == ("events",) and path[4:5] in (("seat",), ("act",)):
            assert f"hand {path[1] + 1}, move {path[3] + 1}:" in str(caught.value)
        tried += 1
    assert tried > 200


def test_a_forfeit_must_be_recorded_where_it_happened():
    field = [Character("flaky", fails="move", failure_rate=0.5), Character("sound")]
    match = next(m for m in map(json.loads, lines_of(tournament("out", field))) if m["faults"][0]["event"])
    (fault,) = match["faults"]
    changes = [{"event": fault["event"] + 1}, {"hand": fault["hand"] + 1}, {"seat": 1 - fault["seat"]}, {"kind": "x"}]
    for faults in ([], [fault, fault], *([fault | change] for change in changes)):
        with pytest.raises(Mismatch):
            check_play(read_match(json.dumps(match | {"faults": faults})))


def test_a_forfeited_seat_gets_only_first_moves():
    match = json.loads(lines_of(tournament("out", field_of(3), Rules(players=3), deals=1))[0])
    match["faults"] = [{"seat": 0, "kind": "start", "detail": "", "hand": 0, "event": 0}]
    for hand in match["hands"]:
        for event in hand["events"]:
            event.pop("ms", None)
    with pytest.raises(Mismatch, match="seat 0 has forfeited, so the arena plays"):
        check_play(read_match(json.dumps(match)))
