"""What counts when a ladder's limits change, and a schedule that is too long for one file."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import pytest

from arena import api
from arena.dominoes import Rules
from arena.dominoes.exported import Mismatch
from arena.dominoes.limits import Limits
from arena.results import schedule
from arena.results.store import Store
from arena.results.verify import verify
from tests.simulation import Character, make_store, plan_round, publish
from tests.web.site.contests import QUICK, short_rounds

FIELD = [Character("ann", 0.0, version=1), Character("bob", 1.0, "start", 0.2, version=1), Character("cy", version=1)]


@pytest.mark.parametrize(
    ("today", "counts"),
    [
        (Limits(build_ms=1), lambda deal: True),
        (Limits(memory_mb=2048), lambda deal: not deal["fault"].any()),
        (Limits(move_ms=5000), lambda deal: not deal["fault"].any()),
        (Limits(move_ms=30), lambda deal: not deal["fault"].any() and deal["worst_ms"].max() <= 30),
        (Limits(memory_mb=512), lambda deal: False),
        (Limits(start_ms=1000), lambda deal: False),
    ],
)
def test_only_deals_that_todays_limits_would_have_allowed_count(today, counts):
    rules = Rules(target=5)
    with Store.open(
        make_store("out", FIELD[:2], rules, [plan_round((0, 1), rules, 40)], "league"), writing=True
    ) as store:
        deals = store.snapshot().outcomes.sides.reshape(40, 2, 2)
        assert (
            0
            < sum(not deal["fault"].any() and deal["worst_ms"].max() <= 30 for deal in deals)
            < sum(not deal["fault"].any() for deal in deals)
            < 40
        )
        store.put_info(replace(store.info(), limits=today))
        assert store.snapshot().leaderboard().matches == 2 * sum(map(counts, deals))
    publish("out", "site", 0)
    assert "standings follow" in verify("site")[-1]


def test_earlier_rounds_go_in_a_file_of_their_own_which_is_verified_too(monkeypatch):
    monkeypatch.setattr(schedule, "_MOST_ROUNDS", 4)
    publish(make_store("out", FIELD, QUICK, short_rounds((0, 1, 2), 11), "league"), "site", 0)
    listed = json.loads(Path("site/schedule.json").read_text())
    assert (listed["format"], listed["earlier_rounds"], len(listed["rounds"])) == (2, 7, 4)
    assert "rounds.jsonl.gz" in Path("site/index.html").read_text()
    assert "Replayed 22 matches" in verify("site")[0]
    assert api.load("site").match_count == 22

    lines = gzip.decompress(Path("site/rounds.jsonl.gz").read_bytes()).splitlines(keepends=True)
    for forged, complaint in [
        (lines[1:], "Round 1 is missing"),
        ([lines[0].replace(b"false", b"true", 1), *lines[1:]], "commitment"),
    ]:
        Path("site/rounds.jsonl.gz").write_bytes(gzip.compress(b"".join(forged)))
        with pytest.raises(Mismatch, match=complaint):
            verify("site")
