"""A site's data files, and a forger who edits them and then makes the leaderboard agree."""

import gzip
import json
from pathlib import Path

from arena.dominoes.exported import json_line, packed_sides
from arena.results import format_1
from arena.results.export import Exporter
from arena.results.formatting import as_csv, as_json
from arena.results.outcomes import outcomes_of
from arena.results.readers import SiteReader
from arena.results.schedule import PublicSchedule
from arena.results.snapshot import Snapshot
from arena.results.store import Store


def write_site(folder, site="site"):
    """Without the pages, which are slow to make."""
    site = Path(site)
    site.mkdir()
    with Store.open(Path(folder)) as store:
        snapshot, exporter = store.snapshot(whole_deals=True), Exporter.of(store, public=True)
        lines = [json_line(exporter.export(store.matches.record(n))) for n in snapshot.outcomes.match.tolist()]
    (site / "schedule.json").write_bytes(PublicSchedule(snapshot).as_json())
    (site / "matches.jsonl.gz").write_bytes(gzip.compress(b"".join(lines), 1))
    _write_leaderboard(site, snapshot.leaderboard())
    return site


def forge(site, change, method=2):
    """`change` edits the schedule and the list of matches in place."""
    schedule = json.loads((site / "schedule.json").read_text())
    matches = list(map(json.loads, gzip.decompress((site / "matches.jsonl.gz").read_bytes()).splitlines()))
    change(schedule, matches)
    for listed in schedule["rounds"]:
        deals = range(listed["first_deal"], listed["first_deal"] + listed["deals"] * len(listed["tables"]))
        listed["played"] = sum(match["deal"] in deals for match in matches)
    (site / "schedule.json").write_text(json.dumps(schedule))
    (site / "matches.jsonl.gz").write_bytes(gzip.compress("".join(f"{json.dumps(m)}\n" for m in matches).encode(), 1))
    source = SiteReader(site)
    listed, sides = source.schedule, source.schedule.rules.sides
    places = {(bot.name, bot.version): place for place, bot in enumerate(listed.bots)}
    rows = [
        (m.match, packed_sides(m, [places[bot] for bot in zip(m.bots, m.versions or [None] * 4, strict=False)][:sides]))
        for m in source.published_matches()
    ]
    rounds, entries = list(listed.rounds), [bot.entry() for bot in listed.bots]
    snapshot = Snapshot(listed.info(), rounds, entries, outcomes_of([rows], sides), more_to_come=listed.more_to_come)
    _write_leaderboard(site, format_1.leaderboard_by_method_1(snapshot) if method == 1 else snapshot.leaderboard())


def as_first_release(schedule, matches):
    for key in ("kind", "anchor", "more_to_come", "history"):
        del schedule[key]
    for listed in schedule["rounds"]:
        del listed["commitment"]


def renumber(schedule, matches):
    """Close the gaps that deleted tables, deals or rounds have left."""
    deal, sides = 0, len(matches[0]["scores"])
    for number, listed in enumerate(schedule["rounds"], 1):
        for match in matches:
            if match.get("round") == listed["number"]:
                match["round"] = number
        listed |= {"number": number, "first_deal": deal}
        deal += listed["deals"] * len(listed["tables"])
    for number, match in enumerate(matches):
        match |= {"match": number, "deal": number // sides}


def _write_leaderboard(site, board):
    (site / "leaderboard.json").write_text(as_json(board))
    (site / "leaderboard.csv").write_text(as_csv(board))
