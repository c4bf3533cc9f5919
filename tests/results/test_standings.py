from statistics import mean

import pytest

from arena.dominoes import Rules
from tests.simulation import Character, field_of, tournament
from tests.support import exported, shown


@pytest.mark.parametrize("players", [2, 3])
def test_every_figure_can_be_worked_out_from_the_export(players):
    tournament("out", [*field_of(3), Character("flaky", fails="move", failure_rate=0.01)], Rules(players), deals=6)
    matches, board = exported("out"), shown("out")
    assert any(match["faults"] for match in matches)
    for row in board["standings"]:
        own = [(match, match["bots"].index(row["bot"])) for match in matches if row["bot"] in match["bots"]]
        events = [event for m, seat in own for hand in m["hands"] for event in hand["events"] if event["seat"] == seat]
        times = [event["ms"] for event in events if "ms" in event]
        whole = [(match["scores"], seat) for match, seat in own if not match["faults"]]
        margins = [scores[seat] - mean(scores[:seat] + scores[seat + 1 :]) for scores, seat in whole]
        assert row["win_rate"] == pytest.approx(mean(match["ranks"][seat] == 1 for match, seat in own), abs=1e-4)
        assert row["faults"] == sum(fault["seat"] == seat for match, seat in own for fault in match["faults"])
        assert row["margin"] == pytest.approx(mean(margins), abs=0.051)
        assert (row["mean_ms"], row["worst_ms"]) == pytest.approx((mean(times), max(times)), abs=0.002)
        assert row["best_rank"] <= row["rank"] <= row["worst_rank"]
        assert row["low"] < row["rating"] < row["high"]
    for meeting in board["head_to_head"]:
        ranks = [dict(zip(match["bots"], match["ranks"], strict=True)) for match in matches]
        gaps = [
            r[meeting["against"]] - r[meeting["bot"]] for r in ranks if {meeting["bot"], meeting["against"]} <= {*r}
        ]
        assert meeting["matches"] == len(gaps)
        assert meeting["score"] == pytest.approx(mean((gap > 0) + (gap == 0) / 2 for gap in gaps), abs=1e-4)


def test_before_any_match_the_bots_share_first_place():
    tournament("out", field_of(3), deals=1, unplayed=range(6))
    assert [(row["rank"], row["rating"], row["worst_rank"]) for row in shown("out")["standings"]] == [(1, 1500, 3)] * 3
