import csv
import io
import json
import shutil
import tarfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from arena.errors import InputError
from arena.league.acts import close_submissions, join, rename, restore, withdraw
from arena.league.backup import save_backup
from arena.league.deadlines import DailyLimitReached, NotAllowed, now, submissions_left
from arena.league.entrants import NameTaken, get_entrant
from arena.league.folder import load_league_settings, open_league
from arena.league.judging import judge
from arena.league.mark_sheets import marks_csv
from arena.league.submissions import pending_submissions, read_submission
from arena.league.uploads import clear_uploads, enqueue, process_upload, upload_path
from tests.league.classroom import (
    CRASHES,
    acts,
    bot,
    configure,
    enter,
    marks,
    new_league,
    on_pool,
    play_round,
    upload_of,
)
from tests.support import ROOT, arena, stored_matches, write


@pytest.fixture(scope="module")
def played_league(tmp_path_factory):
    """a and b have played a round, and then a's second version has."""
    with new_league(folder=tmp_path_factory.mktemp("played") / "league") as league:
        for name in "ab":
            enter(league, name, bot(name))
        play_round(league)
        enter(league, "a", bot("a, second"))
        play_round(league)
    return league.folder


@pytest.fixture
def league(played_league):
    shutil.copytree(played_league, "league")
    with open_league(Path("league")) as league:
        yield league


def saved():
    return json.loads(Path("league/leaderboard.json").read_text())


def ranks():
    return {row["bot"]: row["rank"] for row in saved()["standings"]}


def upload(league, entrant, code, arrived=None, **options):
    return enqueue(league, upload_of(entrant, "../x/bot.py", arrived, **options), io.BytesIO(code.encode()))


def processed(league, submission):
    return on_pool(lambda pool, report: process_upload(league, submission, pool, report))


def test_the_same_files_are_unchanged_and_an_earlier_versions_start_it_afresh(league):
    outcome = enter(league, "a", bot("a, second"))
    assert (outcome.state, outcome.report) == ("unchanged", outcome.summary)
    assert not acts(league)
    assert enter(league, "a", bot("a")).summary.startswith("Restored a to version 1")
    mark = marks(league)["a"]
    assert (mark.state, mark.version, mark.rank, mark.matches) == ("playing", 1, None, 0)
    assert list(league.current()) == [0, 1]
    assert acts(league) == ["restore"]
    play_round(league)
    assert stored_matches("league") == 6
    assert (marks(league)["a"].rated_version, marks(league)["a"].matches) == (1, 2)
    withdraw(league, "a")
    restore(league, "a")
    assert marks(league)["a"].matches == 2
    arena("verify", "league")
    assert enter(league, "a", bot("a, third")).version == 3
    assert list(league.current()) == [1, 3]


def test_the_same_files_mend_a_stored_copy_that_was_altered(league):
    script = write(league.folder / get_entrant(league, "b").current.source / "source/bot.py", CRASHES)
    outcome = enter(league, "b", bot("b"))
    assert (outcome.state, outcome.version, script.read_text()) == ("unchanged", 1, bot("b"))


def test_the_entrants_of_a_league_from_the_first_release_can_be_managed():
    with tarfile.open(ROOT / "tests/formats/1.tar.gz") as archive:
        archive.extractall(filter="tar")
    with open_league(Path("league")) as league:
        before, name = marks(league), next(iter(league.current().values())).name
        assert set(before) == {entry.name for entry in league.store.entries()}
        rename(league, name, "New name")
        assert before[name].rating
        assert marks(league)["New name"].rating == before[name].rating
    arena("verify", "league")


def test_an_organisers_acts_keep_the_files_true_and_verify_lists_them(league):
    withdraw(league, "b")
    assert list(ranks()) == ["a"]
    assert marks(league)["b"].state == "withdrawn"
    assert "to version 1" in arena("league", "restore", "league", "b").stdout
    arena("league", "rename", "league", "a", "Ünïted")
    assert set(ranks()) == {"Ünïted", "b"}
    assert get_entrant(league, "Ünïted").versions[0].former_names == ("a",)
    restore(league, "Ünïted", 1)
    arena("league", "close", "league")
    configure("name = 'Renamed'")
    write("bot.py", bot("b"))
    assert "Unchanged" in arena("submit", "bot.py", "--league", "league", "--name", "b", "--benchmark", "--late").stdout
    assert saved()["name"] == "Renamed"
    assert ranks() == {"Ünïted": 1, "b": None}
    listed = arena("verify", "league").stdout
    for act in ("b was withdrawn", "a was renamed Ünïted", "to version 1", "were closed", "b was made a benchmark"):
        assert act in listed


@pytest.mark.parametrize(
    ("act", "complaint"),
    [
        (lambda league: rename(league, "a", "B"), "only in case"),
        (lambda league: rename(league, "a", "\u200b"), "can be seen"),
        (lambda league: rename(league, "A", "c"), "Did you mean a"),
        (lambda league: restore(league, "a"), "nothing to restore"),
        (lambda league: restore(league, "a", 3), "Its latest is 2"),
        (lambda league: enter(league, "À", bot("new")), "only in case, accents or spacing"),
    ],
)
def test_a_mistaken_act_changes_nothing(league, act, complaint):
    before = marks(league)
    with pytest.raises(InputError, match=complaint):
        act(league)
    assert marks(league) == before
    assert not acts(league)


def test_names_that_look_alike_are_one_name_even_from_many_threads():
    def joined(name):
        try:
            return bool(join(league, name))
        except NameTaken:
            return False

    with new_league() as league, ThreadPoolExecutor() as threads:
        assert sum(threads.map(joined, ["Łódź 1", "lodz1", "LODZ  1", "Lo\u0301dz\u00a01", "lo\u200bdz 1"])) == 1
        assert all(map(joined, ["कल", "काल", "Team 1-1", "Team 11"]))


def test_after_the_deadline_or_the_close_only_an_exception_gets_in(league):
    assert not enter(league, "a", bot("a"), late=True).late
    configure("deadline = 2001-05-31T17:00:00+02:00")
    league, deadline = league.reloaded(), datetime(2001, 5, 31, 15, tzinfo=UTC)
    assert enter(league, "b", bot("b"), arrived=deadline).state == "unchanged"
    with pytest.raises(NotAllowed, match=r"deadline was 31 May 2001 at 17:00 UTC\+02:00.*--late"):
        enter(league, "b", bot("b"), arrived=deadline + timedelta(milliseconds=1))
    with pytest.raises(NotAllowed):
        restore(league, "a", 2, by_entrant=True)
    assert enter(league, "b", bot("b, late"), late=True).state == "accepted"
    assert marks(league)["b"].late
    configure()
    league = league.reloaded()
    assert close_submissions(league)
    assert not close_submissions(league)
    with pytest.raises(NotAllowed, match="closed"):
        upload(league, get_entrant(league, "a"), "")
    assert "are open" in arena("league", "open", "league").stdout
    assert not league.state().closed
    assert acts(league) == ["restore", "deadline", "late", "deadline", "close", "open"]


@pytest.mark.parametrize("typed", ["2030-05-31T17:00:00+02:00", "'2030-05-31 17:00 +02:00'", "'2030-05-31t15:00z'"])
def test_a_deadline_as_it_may_be_typed(typed):
    configure(f"deadline = {typed}")
    assert load_league_settings(Path("league"), {}).deadline == datetime(2030, 5, 31, 15, tzinfo=UTC)


@pytest.mark.parametrize("typed", ["2030-05-31", "2030-05-31T17:00:00", "'05/06/2030 17:00'", "17:00:00", "7"])
def test_an_ambiguous_deadline_is_refused(typed):
    configure(f"deadline = {typed}")
    with pytest.raises(InputError, match="offset from UTC"):
        load_league_settings(Path("league"), {})


def test_the_daily_limit_counts_uploads_but_not_checks_or_going_back(league):
    league = replace(league, settings=replace(league.settings, submissions_per_day=2))
    entrant = get_entrant(league, "a")
    upload(league, entrant, "", now() - timedelta(hours=25))
    upload(league, entrant, "", now() - timedelta(hours=23))
    upload(league, entrant, "", check_only=True)
    assert submissions_left(league, entrant.id) == 1
    restore(league, "a", 1, by_entrant=True)
    upload(league, entrant, "")
    with pytest.raises(DailyLimitReached) as refusal:
        upload(league, entrant, "")
    assert 3000 < refusal.value.seconds <= 3600
    assert restore(league, "a", 2, by_entrant=True).current.version == 2
    assert len(list(Path("league/uploads").iterdir())) == 4


def test_uploads_wait_on_disk_and_are_judged_by_when_they_arrived():
    with new_league() as league:
        entrant = join(league, "new")
        for code, check_only in ((CRASHES, False), (bot(1), True), (bot(1), False), (bot(2), False)):
            upload(league, entrant, code, check_only=check_only)
        close_submissions(league)
    write("league/uploads/.draft/bot.py", "left by a kill")
    with open_league(Path("league")) as league:
        clear_uploads(league)
        crashing, check, good, last = pending_submissions(league.store)
        refusal = processed(league, crashing)
        assert "no strategy yet" in refusal.report
        assert str(Path.cwd()) not in refusal.report
        assert processed(league, check).state == "passed"
        assert marks(league)["new"].state == "refused"
        assert processed(league, good).version == 1
        withdraw(league, "new")
        assert processed(league, last).state == "cancelled"
        assert len(get_entrant(league, "new").versions) == 1
        assert not pending_submissions(league.store)
        assert not list(Path("league/uploads").iterdir())


def test_a_kill_just_after_accepting_an_upload_doesnt_leave_it_in_the_queue(league):
    waiting = upload(league, get_entrant(league, "b"), bot("b, second"))
    on_pool(lambda pool, report: judge(league, waiting, str(upload_path(league, waiting)), pool, report))
    stored = read_submission(league.store, waiting.id)
    assert (stored.state, stored.version) == ("accepted", 2)
    assert "✓" in stored.report


@pytest.mark.parametrize("later_act", ["going back", "staying", "an upload", "the organiser's submission"])
def test_an_entrants_last_act_decides_whatever_finishes_last(league, later_act):
    entrant = get_entrant(league, "a")
    earlier = upload(league, entrant, bot("earlier"))
    if later_act == "an upload":
        processed(league, upload(league, entrant, bot("later")))
    elif later_act == "the organiser's submission":
        enter(league, "a", bot("later"))
    else:
        restore(league, "a", 1 if later_act == "going back" else 2, by_entrant=True)
    chosen, matches = get_entrant(league, "a").current.version, marks(league)["a"].matches
    judged = processed(league, earlier)
    assert judged.state == "accepted"
    assert f"Version {chosen} was chosen after this arrived" in judged.report
    assert (get_entrant(league, "a").current.version, marks(league)["a"].matches) == (chosen, matches)
    assert restore(league, "a", judged.version).current.version == judged.version


@pytest.mark.parametrize("name", ["H\u0435ron", "\u041deron", "Her\u03bfn", "\u041d\u0415R\u041e\u039d"])
def test_a_name_in_letters_that_look_the_same_is_taken(name):
    with new_league() as league:
        for free in ("Heron", "Team 1", "Team l", "Цапля", "Херон"):
            join(league, free)
        with pytest.raises(NameTaken, match="'Heron' is taken"):
            join(league, name)


def test_one_who_never_had_a_bot_is_never_named(league):
    join(league, "Rude Word")
    rename(league, "Rude Word", "Rude Again")
    withdraw(league, "Rude Again")
    arena("publish", "league", "--to", "site", "--replays", 0)
    assert not [path for path in Path("site").rglob("*.*") if b"Rude" in path.read_bytes()]


def test_opening_after_the_deadline_asks_for_a_new_one(league):
    configure("deadline = 2001-05-31T17:00:00+02:00  # why")
    assert "--deadline" in arena("league", "open", "league", status=2).stderr
    assert "already passed" in arena("league", "open", "league", "--deadline", "2002-01-01T00:00Z", status=2).stderr
    assert "open" not in acts(league)
    arena("league", "open", "league", "--deadline", "2099-01-01T12:00+01:00")
    assert "deadline = 2099-01-01T12:00:00+01:00  # why" in Path("league/league.toml").read_text()
    assert upload(league.reloaded(), get_entrant(league, "a"), bot("in time")).pending


def test_the_marks_sheet_keeps_names_as_text():
    kept = ['Zoë, "Z"', "学生", "Team 7", "May", "E"]
    guarded = ["=1+1", "@x", "007", "1-2", "3E5", "TRUE", "March 1", "1 PM", "50%", "#N/A"]
    with new_league() as league:
        for name in kept + guarded:
            join(league, name)
        sheet = marks_csv(list(marks(league).values()))
    assert sheet.startswith(b"\xef\xbb\xbfid,name,")
    names = {row["name"] for row in csv.DictReader(io.StringIO(sheet.decode("utf-8-sig")))}
    assert names == {*kept, *(f"'{name}" for name in guarded)}


def test_a_backup_unpacks_to_a_league_that_carries_on(league):
    waiting = upload(league, join(league, "c"), bot("c"))
    write("league/versions/.incoming-1/bot.py", "half a submission")
    with league.store.database.transaction() as db:  # A write that is under way is neither waited for nor seen.
        db.execute("DELETE FROM matches")
        arena("league", "backup", "league", "backup.tar.gz")
    shutil.rmtree("league/versions")
    with tarfile.open("backup.tar.gz") as archive:
        assert not [name for name in archive.getnames() if "/." in name or name.endswith("-wal")]
        archive.extractall("elsewhere", filter="tar")
    with open_league(Path("elsewhere/league")) as moved:
        assert processed(moved, waiting).state == "accepted"
        play_round(moved)
        assert [mark.matches for mark in marks(moved).values()] == [4, 4, 4]
    arena("verify", "elsewhere/league")


@pytest.mark.parametrize("file", ["league/results.db", "league", "nowhere/backup.tar.gz"])
def test_a_backup_overwrites_only_a_backup(league, file):
    with pytest.raises(InputError, match="Can't write the backup"):
        save_backup(league.folder, Path(file))
