import json
import shutil
import signal
import tomllib
from pathlib import Path

import pytest

from arena.results.readers import open_results
from arena.results.store import Store
from tests.competitions.tunable import MANIFEST, tunable_bot
from tests.support import FIRST_MOVE_BOT, arena, running_arena, stored_matches, wait_until

SHORT = ("--rule", "target=15", "--seed", "tests", "--move-time", "none")
ONE_RANGE = 'run = ["{python}", "weights.py"]\nenv = { X = "2" }\ntune = { X = [1, 8] }\n'


def first_hands(folder):
    with open_results(Path(folder)) as results:
        return [(match.round, str(match.hands[0].dealt)) for match in results.matches()]


def test_it_resumes_proves_its_gain_on_new_deals_and_writes_it():
    manifest = tunable_bot(manifest=MANIFEST.replace('REPLY = "0"', 'REPLY = "1"'))
    words = ("tune", "mine", "--against", "heavy", "--deals", 100, "--write", "--format", "json", "--out", "out")
    with running_arena(*words, *SHORT, "--jobs", 1) as process:
        wait_until(lambda: stored_matches("out"))
        process.send_signal(signal.SIGINT)
        assert "To go on: arena resume out\n" in process.communicate()[1]
    report = json.loads(arena("resume", "out").stdout)
    assert (report["verdict"], report["deals"], stored_matches("out")) == ("better", 100, 200)
    assert report["best"]["REPLY"] < 0
    assert report["comparison"]["wins"]["new"] > report["comparison"]["wins"]["old"]
    assert tomllib.loads(manifest.read_text())["env"] == {key: str(value) for key, value in report["best"].items()}
    assert "# A tracker" in manifest.read_text()
    assert "# In pips." in manifest.read_text()

    searched = first_hands("out")
    assert {searched.count(deal) for deal in searched} == {20}  # Ten candidates share each, in both seats.
    assert len({tiles for _, tiles in searched}) == 10
    assert not {tiles for _, tiles in searched} & {tiles for _, tiles in first_hands("out/comparison")}
    assert json.loads(arena("resume", "out").stdout) == report
    arena("verify", "out")


def test_a_variable_that_does_nothing_gains_nothing_even_with_three_sides():
    manifest = tunable_bot(manifest=ONE_RANGE, source=FIRST_MOVE_BOT)
    words = ("--deals", 10, "--write", "--preset", "three", "--set", "mine.X=7", "--out", "out", "--jobs", 1)
    done = arena("tune", "mine", *words, *SHORT)
    assert "\nNot better: " in done.stdout
    assert "left as it was" in done.stderr
    assert manifest.read_text() == ONE_RANGE
    with Store.open(Path("out/comparison")) as store:
        assert [entry.env for entry in store.entries()[1:]] == [{"X": "7"}] * 2


@pytest.mark.parametrize(
    ("words", "cost"),
    [
        ((), "40 matches, and then a comparison of up to 2,000 deals. At most 4,040 matches in all."),
        (("--proof-deals", 5, "--preset", "three"), "up to 5 deals. At most 75 matches in all."),
    ],
)
def test_a_dry_run_gives_the_whole_cost(words, cost):
    tunable_bot(manifest=ONE_RANGE, source=FIRST_MOVE_BOT)
    assert cost in arena("tune", "mine", "--deals", 20, "--dry-run", *words).stdout


def test_the_cap_on_the_comparison_survives_a_resume_and_can_be_raised():
    tunable_bot(manifest=ONE_RANGE, source=FIRST_MOVE_BOT)
    words = ("--deals", 10, "--proof-deals", 3, "--format", "json", "--out", "out", "--jobs", 1)
    report = json.loads(arena("tune", "mine", *words, *SHORT).stdout)
    assert (report["verdict"], report["comparison"]["deals"]) == ("undecided", 3)
    shutil.rmtree("out/comparison")  # Now it is as if it had been stopped before its comparison.
    assert json.loads(arena("resume", "out").stdout) == report
    assert "out/comparison" in arena("resume", "out", "--max-deals", 5, status=2).stderr
    arena("resume", "out/comparison", "--max-deals", 5, status=4)
    assert json.loads(arena("resume", "out").stdout)["comparison"]["deals"] == 5


def test_it_stops_when_every_candidate_faults():
    source = f"import os\nint(os.environ['X'])\n{FIRST_MOVE_BOT}"
    tunable_bot(manifest=ONE_RANGE.replace("[1, 8]", "[1.0, 8.0]"), source=source)
    said = arena("tune", "mine", "--deals", 10, *SHORT, status=2).stderr
    assert "Every candidate of generation 1 forfeited" in said
    assert "invalid literal for int" in said


@pytest.mark.parametrize(
    ("manifest", "words", "message"),
    [
        (ONE_RANGE.replace("[1, 8]", "[8, 1]"), (), "the range of X must be two numbers, the lower first"),
        (ONE_RANGE, ("--set", "mien.X=1"), "--set names 'mien', which isn't playing. Did you mean mine?"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(manifest, words, message):
    tunable_bot(manifest=manifest, source=FIRST_MOVE_BOT)
    assert message in arena("tune", "mine", *words, "--out", "out", status=2).stderr
    assert not Path("out").exists()


def test_set_reaches_one_bot_is_stored_and_is_never_published():
    tunable_bot(manifest=ONE_RANGE, source=FIRST_MOVE_BOT.replace("run(", "import os\nprint(os.environ['X'])\nrun("))
    arena("run", "new=mine", "old=mine", "--set", "new.X=my-secret", "--deals", 1, "--out", "out", *SHORT)
    assert "my-secret" in Path("out/logs/new.log").read_text()
    assert "my-secret" not in Path("out/logs/old.log").read_text()
    with Store.open(Path("out")) as store:
        assert [entry.env["X"] for entry in store.entries()] == ["my-secret", "2"]
    arena("publish", "out", "--to", "site")
    assert not [path for path in Path("site").rglob("*.*") if b"my-secret" in path.read_bytes()]
