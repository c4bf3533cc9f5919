import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

from arena.dominoes import Rules
from arena.dominoes.records import Record, pack_side
from arena.errors import InputError
from arena.results import logs as match_logs
from arena.results.logs import HEADING, LogFolder, MatchLog, add_logs, read_log
from arena.results.store import CompetitionInfo, Entry, Store
from tests.support import ROOT, arena, play, write

SHARE = 20_000


@pytest.fixture
def store(monkeypatch):
    """Bots 0 and 1 are versions of one entrant. Bot 2 is in seat 1, against 0 in matches 0 to 49 and then against 1."""
    monkeypatch.setattr(match_logs, "SHARES", dict.fromkeys(match_logs.SHARES, SHARE))
    with Store.creating(Path(), CompetitionInfo("league", "league", Rules())) as draft:
        for number, name in enumerate(("one", "one", "other")):
            draft.put_entry(number, Entry(name, ""))
        sides = [pack_side(bot, 0, 1, None, []) + pack_side(2, 0, 2, None, []) for bot in (0, 1)]
        draft.matches.add([Record(match, sides[match // 50], b"", ()) for match in range(100)])
    with Store.open(Path(), writing=True) as opened:
        yield opened


def log(match, faulted=False):
    return MatchLog(match // 50, match, 0, b"start" + b"." * 9000 + b"end of %d" % match, faulted)


def kept(store):
    return [match for match in range(100) if read_log(store, match, 0).text]


def test_chatter_pushes_out_neither_faults_nor_another_entrants_logs(store):
    add_logs(store, [MatchLog(2, 0, 1, b"the other's")])
    for match in range(100):
        add_logs(store, [log(match, faulted=match < 7)])
    assert kept(store) == [1, 2, 3, 4, 5, 6, 98, 99]
    assert read_log(store, 0, 1) == (2, b"the other's", "")
    assert read_log(store, 5, 0).text == log(5).text
    shortened = read_log(store, 1, 0).text
    assert len(shortened) == 4096
    assert b"was cut" in shortened
    assert shortened.endswith(b"end of 1")
    assert "no longer kept" in read_log(store, 0, 0).why_empty
    assert "wrote nothing" in read_log(store, 1, 1).why_empty


def test_the_cap_holds_across_versions_and_a_rename(store):
    add_logs(store, [log(0), log(1)])
    for number, entry in enumerate(store.entries()[:2]):
        store.put_entry(number, replace(entry, name="renamed"))
    add_logs(store, [log(50)])
    assert kept(store) == [1, 50]


def test_last_words_join_their_match_and_go_with_it(store):
    farewells = [MatchLog(1, match, 0, b"bye", afterwards=True) for match in (98, 99, 100)]
    add_logs(store, [MatchLog(1, 99, 0, b"hello "), *farewells])
    assert [read_log(store, match, 0).text for match in (98, 99)] == [b"bye", b"hello bye"]
    store.matches.delete_from(99)
    assert store.database.query("SELECT match FROM logs") == [(98,)]


@pytest.mark.parametrize(("match", "seat", "said"), [(100, 0, "no match"), (0, 2, "0 to 1"), (0, -1, "0 to 1")])
def test_what_does_not_exist_is_named(store, match, seat, said):
    with pytest.raises(InputError, match=said):
        read_log(store, match, seat)


def test_a_section_of_a_log_file_ends_at_the_next_heading_or_the_cut():
    logs = LogFolder(Path(), ["a"])
    for match in range(30):
        logs.add(0, HEADING % (match, 1) + b"%02d\n" % match * 20_000)
        logs.flush()
    assert logs.section(0, 0, 1) == b"00\n" * 20_000
    assert logs.section(0, 29, 1) == b"29\n" * 20_000
    assert logs.section(0, 4, 1).endswith(b"was cut ===\n")
    assert logs.section(0, 6, 1) is logs.section(0, 0, 0) is None


def test_every_traceback_of_a_chatty_bot_is_found():
    source = "from arena.sdk import run\nrun(lambda turn: print('chatter ' * 9000) or 1 / 0)"
    matches = play(f"болтун={write('chatty.py', source)}", "heavy", "--deals", 12, "--jobs", 1, "--seed", "s")
    faults = {match["match"]: fault for match in matches for fault in match["faults"]}
    with Store.open(Path("out")) as store:
        for match, fault in faults.items():
            found = read_log(store, match, fault["seat"])
            assert b"\nZeroDivisionError" in found.text if fault["kind"] == "crash" else "benched" in found.why_empty
    assert {fault["kind"] for fault in faults.values()} == {"crash", "benched"}
    assert "ZeroDivisionError" in arena("log", "out", 0, "--seat", faults[0]["seat"]).stdout


def test_a_released_folders_logs_are_read_from_its_files():
    with tarfile.open(ROOT / "tests/formats" / "1.tar.gz") as archive:
        archive.extractall(filter="data")
    folder = min(Path().rglob("results.db")).parent
    with Store.open(folder, writing=True) as store:
        bot = read_log(store, 1, 0).bot
        logs = LogFolder(folder, [entry.name for entry in store.entries()])
        logs.add(bot, HEADING % (1, 0) + b"thinking\n")
        logs.flush()
        entry = store.entries()[bot]
        store.put_entry(bot, replace(entry, name="renamed"))
        assert read_log(store, 1, 0).text == b"thinking\n"
