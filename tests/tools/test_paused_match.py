"""A match that is put down after every choice is the match that would have been played at one sitting."""

import re

import pytest

from arena.dominoes import Deal, Rules
from arena.dominoes.rules import PRESETS
from arena.dominoes.screens import Company, screen_at
from arena.tools.paused_match import Answer, retrace
from tests.games import heaviest, play_match


@pytest.mark.parametrize("game", ["block", "draw"])
@pytest.mark.parametrize("preset", PRESETS)
async def test_its_screens_tell_every_event_once_and_end_on_the_real_score(preset, game):
    rules, deal, answers = Rules(**PRESETS[preset], game=game), Deal.from_seed("paused"), []

    def choose(moves):
        answers.extend([Answer(heaviest(moves))] * (len(moves) > 1))
        return heaviest(moves)

    match = play_match(rules, deal, [choose] * rules.players)
    assert (await retrace(rules, deal, answers[:-1])).record is None
    course, company = await retrace(rules, deal, answers), Company(rules, ["bot"] * (rules.players - 1))
    screens = [screen_at(company, course.views, step, [], match.ranks()) for step in range(len(course.views))]
    told = [frame.text for screen in screens for frame in screen.frames]
    events = [event for hand in match.hands for event in hand.events]
    for act, word in [("play", r" (plays?|leads?) "), ("pass", " pass"), ("draw", " draw")]:
        assert sum(bool(re.search(word, text)) for text in told) == sum(event.act == act for event in events)
    assert screens[-1].status == "over"
    assert list(screens[-1].table.scores) == match.scores


async def test_a_stored_fault_forfeits_again():
    rules, deal = Rules(), Deal.from_seed("paused")
    course = await retrace(rules, deal, [Answer(fault=("crash", "It exited."))])
    assert [fault.kind for fault in course.faults] == ["crash"]
    assert course.record
