"""Every place that holds results gives the same answers."""

import contextlib
import functools
import http.server
import itertools
import json
import threading

import pytest

from arena.dominoes import Rules
from arena.errors import ArenaError, InputError
from arena.results.formatting import matches_as_json
from arena.results.outcomes import RESULTS, MatchFilter
from arena.results.readers import open_results
from arena.results.verify import verify
from tests.results.sites import write_site
from tests.simulation import Character, field_of, tournament
from tests.support import arena


class Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *words):
        pass


@contextlib.contextmanager
def serving(handler):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    root = tmp_path_factory.mktemp("places")
    field = [*field_of(3), Character("Zoë & co", fails="move", failure_rate=0.3)]
    folder = tournament(root / "out", field, Rules(players=3, target=10), deals=1)
    site = write_site(folder, root / "site")
    with serving(functools.partial(Files, directory=root)) as url:
        yield folder, site, site / "matches.jsonl.gz", f"{url}/site/"


def test_filters_agree_with_the_exported_matches_everywhere(places):
    with open_results(places[0]) as results:
        matches = list(results.matches())
    sizes = set()
    for bot, against, result in itertools.product((None, "Zoë & co"), (None, "bot-1"), (None, *RESULTS)):
        if bot is None and result in ("won", "lost"):
            continue
        due = []
        for match in matches:
            faulted = {match.bots[fault.seat] for fault in match.faults}
            won = {name for name, rank in zip(match.bots, match.ranks, strict=True) if rank == 1} - faulted
            having = {None: set(match.bots), "won": won, "lost": set(match.bots) - won, "fault": faulted}[result]
            if (bot in having if bot else having) and (against is None or against in match.bots):
                due.append(match.match)
        sizes.add(len(due))
        for place in places:
            with open_results(place) as results:
                assert [match.match for match in results.summaries(MatchFilter(bot, against, result))] == due
    assert len(sizes) > 3


def test_the_command_lists_faults_as_a_table_and_as_json(places):
    listed = json.loads(
        arena("matches", places[3], "--bot", "Zoë & co", "--result", "fault", "--format", "json").stdout
    )
    assert listed
    assert all(match["faults"] and "hands" not in match for match in listed)
    *rows, total = arena("matches", places[0], "--result", "fault").stdout.splitlines()[1:]
    assert [int(row.split()[0]) for row in rows] == [match["match"] for match in listed]
    assert all("forfeit: timeout" in row for row in rows)
    assert total == f"{len(rows)} matches."
    assert "Did you mean bot-1?" in arena("matches", places[1], "--against", "bot1", status=2).stderr
    assert json.loads("".join(matches_as_json([]))) == []
    with pytest.raises(InputError, match="needs a bot"):
        MatchFilter(result="lost")


def test_a_site_reads_and_verifies_at_its_url(places):
    with open_results(places[1]) as local, open_results(places[3] + "index.html") as remote:
        assert remote.leaderboard() == local.leaderboard()
        assert remote.match(4) == local.match(4)
        assert list(remote.matches_of("bot-0")) == list(local.matches_of("bot-0"))
        with pytest.raises(InputError, match="has no match 99"):
            remote.match(99)
    assert verify(places[3])[-1] == verify(places[1])[-1]
    with pytest.raises(InputError, match=r"nothing at .*/elsewhere/schedule.json"):
        verify(places[3] + "elsewhere")


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (b"HTTP/1.1 503 Busy\r\n\r\n", "answered 503 Busy"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{}", "without sending complete message body"),
        (b"HTTP/1.1 200 OK\r\n\r\n<html>", "isn't a JSON object"),
        (b"hello\r\n", "Can't reach"),
    ],
)
def test_a_server_in_trouble_gets_a_message(answer, complaint):
    class Troubled(Files):
        def do_GET(self):
            self.wfile.write(answer)

    with serving(Troubled) as url, open_results(url) as results, pytest.raises(ArenaError, match=complaint):
        results.leaderboard()
