"""A league's states, and what each act does in each."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from arena.league.kinds import Final, LeagueKnockout, Marking
from arena.league.states import Conflict, LeagueState, Unadmitted
from arena.results.numbered import NoSuchCompetition, Request, in_front

NOW = datetime(2030, 5, 31, 17, tzinfo=UTC)
ACTS = {
    "start": lambda state: state.start(1, [4, 7], [], None),
    "fail": lambda state: state.fail(1, "ann no longer starts.", "Its log"),
    "hold_up": lambda state: state.hold_up(1, "ann no longer starts.", "Its log"),
    "finish": lambda state: state.finish(1, []),
    "cancel": lambda state: state.cancel(1),
    "reveal": lambda state: state.reveal(1),
    "disqualify": lambda state: state.disqualify(1, "ann", [3, 4]),
    "ask": lambda state: asked(state),
}
WAYS_IN = {
    "waiting": [],
    "playing": ["start"],
    "finished": ["start", "finish"],
    "failed": ["fail"],
    "cancelled": ["cancel"],
}
ALLOWED = {
    "waiting": {"start": "playing", "fail": "failed", "cancel": "cancelled"},
    "playing": {"hold_up": "playing", "finish": "finished", "cancel": "cancelled"},
    "finished": {"reveal": "finished", "disqualify": "finished", "ask": "finished"},
    "failed": {"ask": "failed"},
    "cancelled": {"cancel": "cancelled", "ask": "cancelled"},
}


def asked(state=None, unadmitted=(), leave_out=False):
    state = state or LeagueState(True, None, ())
    return state.ask("final", Request(), unadmitted, NOW, leave_out=leave_out, revealed=False)


def after(*acts, state=None):
    state = state or asked()
    for act in acts:
        state = ACTS[act](state)
    return state


@pytest.mark.parametrize("act", ACTS)
@pytest.mark.parametrize("before", WAYS_IN)
def test_each_act_in_each_state(before, act):
    state = after(*WAYS_IN[before])
    assert state.competition(1).state == before
    if act in ALLOWED[before]:
        assert ACTS[act](state).competition(1).state == ALLOWED[before][act]
    else:
        with pytest.raises(Conflict, match="Final 1"):
            ACTS[act](state)


@pytest.mark.parametrize(
    "acts", [["cancel"], ["start", "finish", "reveal"], ["start", "finish", "reveal", "disqualify"]]
)
def test_an_act_that_is_repeated_changes_nothing_more(acts):
    assert after(*acts, acts[-1]) == after(*acts)


def test_a_final_needs_submissions_to_have_ended_and_the_others_dont():
    still_open = LeagueState(False, NOW + timedelta(seconds=1), ())
    with pytest.raises(Conflict, match="closed"):
        Final.require_due(still_open, NOW)
    LeagueKnockout.require_due(still_open, NOW)
    Final.require_due(replace(still_open, deadline=NOW - timedelta(seconds=1)), NOW)


def test_nobody_enters_unadmitted_and_too_few_cant_play():
    with pytest.raises(Unadmitted, match="cy and dee"):
        asked(unadmitted=["cy", "dee"])
    assert asked(unadmitted=["cy", "dee"], leave_out=True).under_way
    for kind, entrants, benchmarks, sides in [(Final, 2, 0, 3), (LeagueKnockout, 1, 1, 2), (Marking, 2, 0, 2)]:
        with pytest.raises(Conflict, match="needs"):
            kind.require_enough(entrants, benchmarks, sides)
    with pytest.raises(NoSuchCompetition):
        asked().competition(0)


def test_a_final_is_in_front_from_its_revealing_until_the_league_is_opened():
    assert not in_front(after("start", "finish").competitions)
    revealed = after("start", "finish", "reveal")
    assert in_front(revealed.competitions).number == 1
    assert in_front(revealed.deadline_moved(NOW).competitions)  # It is still closed.
    assert not in_front(revealed.open(NOW).close().competitions)
    assert not in_front(replace(revealed, closed=False).deadline_moved(NOW).competitions)
    with pytest.raises(Conflict, match="needs a new one"):
        replace(revealed, deadline=NOW - timedelta(days=1)).open(NOW)


def test_the_history_says_nothing_of_a_result_before_it_is_revealed():
    hidden = after("start", "finish", "disqualify")
    assert [news[0] for news in hidden.news] == ["start"]
    assert "disqualification of 1 entrant" in after("reveal", state=hidden).news[-1][2]
