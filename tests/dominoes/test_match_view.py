import re

import pytest

from arena.dominoes import Rules
from arena.dominoes.views import view_match
from arena.results.export import exported_matches
from arena.results.store import Store
from tests.simulation import Character, field_of, tournament
from tests.support import arena, exported


@pytest.mark.parametrize("rules", [Rules(game="draw"), Rules(players=3, game="draw"), Rules(players=4, teams=True)])
def test_what_a_pass_or_a_draw_gave_away_is_always_true(rules):
    with Store.open(tournament("out", field_of(3), rules, deals=4)) as store:
        hands = [hand for match in exported_matches(store) for hand in view_match(match).hands]
    steps = [step for hand in hands for step in hand.steps]
    assert not any(number in tile for step in steps for number in step.lacks for tile in step.held)
    passes = [step for step in steps if step.act == "pass"]
    assert passes
    assert all(set(map(int, re.findall(r"\d", step.text))) <= set(step.lacks) for step in passes)


def test_the_terminal_shows_every_move_the_forfeit_and_the_score_sheet():
    field = [Character("noisy", note="\x1b[2J hello"), Character("late", fails="end", failure_rate=1)]
    match = exported(tournament("out", field, Rules(game="draw"), deals=1))[1]
    text = arena("replay", "out", 1).stdout
    events = [event for hand in match["hands"] for event in hand["events"]]
    told = re.findall(r"^ +\d+  (noisy|late) (?:plays|leads|has no)", text, re.M)
    assert told == [match["bots"][event["seat"]] for event in events]
    assert re.search(r"Total +{} +{}\n".format(*match["scores"]), text)
    assert "late forfeits (memory)" in text
    assert text.endswith("noisy wins by forfeit.\n")
    assert "\x1b" not in text
    assert '"\\x1b[2J hello"' in text
    assert "numbered from 0 to 1" in arena("replay", "out", 2, status=2).stderr
