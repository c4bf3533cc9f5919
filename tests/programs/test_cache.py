"""A run plays the version that it began with, from a copy, and nothing that a bot writes there is lost."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from arena.competitions.tournament import Tournament
from arena.play.pool import open_local_pool
from arena.programs.manifest import expand
from arena.programs.surroundings import link_surroundings
from arena.programs.versions import copy_for_build, has_current_build, record_of_build, write_record
from arena.progress import ignore
from arena.results.store import Store
from arena.settings import load_settings
from tests.programs.inputs import BOT, MANIFEST, folder, held
from tests.support import FIRST_MOVE_BOT, arena, needs, running_arena, stored_matches, wait_until, write

COUNTS = "count = int(open('count').read())\nopen('count', 'w').write(str(count + 10))"


def says(bot):
    """Run it once, in the copy that a worker would make."""
    version = bot.version
    if not has_current_build(version, False):
        copy_for_build(version, None)
        link_surroundings(version)
        write_record(version.folder, record_of_build(version, False, ""))
    return subprocess.check_output(expand(version.run), cwd=version.built, text=True).split()


@pytest.mark.parametrize("spec", ["mine", "mine/bot.py", "x={python} {here}/mine/bot.py"])
@pytest.mark.parametrize("edited", ["bot.py", "parts/helper.py", "data.txt"])
def test_an_edit_changes_nothing_and_files_beside_it_stay_in_reach(tmp_path, spec, edited):
    script = "import os, parts.helper as h\nos.chdir(os.path.dirname(__file__) or '.')\n"
    script += "print(h.word, open('data.txt').read(), open(os.pardir + '/beside').read())"
    folder("mine", {"bot.toml": MANIFEST, "bot.py": script, "parts/helper.py": "word = 'a'", "data.txt": "b"})
    write("beside", "c")
    with held(spec.format(python=sys.executable, here=tmp_path)) as bot:
        write(f"mine/{edited}", "word = 'z'")
        assert says(bot) == ["a", "b", "c"]
    assert Path("mine", edited).read_text() == "word = 'z'"


def test_two_runs_at_once_each_keep_their_own_version():
    with held(folder("mine", {"bot.toml": MANIFEST, "bot.py": "print(1)"})) as first:
        assert says(first) == ["1"]
        write("mine/bot.py", "print(2)")
        with held("mine") as second:
            assert (says(first), says(second)) == (["1"], ["2"])


def test_what_a_bot_adds_to_its_own_files_comes_back():
    script = "print('game', file=open('games', 'a'))\nopen('new', 'w').write('x')"
    with held(folder("mine", {"bot.toml": MANIFEST, "bot.py": script, "games": "game\n"})) as bot:
        says(bot), says(bot)
    assert Path("mine/games").read_text() == "game\n" * 3
    assert Path("mine/new").read_text() == "x"


def test_what_a_bot_rewrites_comes_back_and_the_next_run_goes_on_from_there():
    folder("mine", {"bot.toml": MANIFEST, "bot.py": COUNTS, "count": "0"})
    for due in ("20", "40"):
        with held("mine") as bot:
            says(bot), says(bot)
        assert Path("mine/count").read_text() == due


def test_a_file_that_both_the_bot_and_its_author_changed_is_kept_twice():
    notices = []
    with held(folder("mine", {"bot.toml": MANIFEST, "bot.py": COUNTS, "count": "0"}), report=notices.append) as bot:
        says(bot)
        write("mine/count", "7")
    assert [Path("mine", name).read_text() for name in ("count", "count.from-bot-1")] == ["7", "10"]
    assert "count.from-bot-1" in str(notices[0])


def test_what_a_bot_wrote_in_a_run_that_was_killed_comes_back_with_the_next(tmp_path):
    script = f"open('learnt', 'w').write('x')\nopen('{tmp_path}/begun', 'w')\n{FIRST_MOVE_BOT}"
    folder("mine", {"bot.toml": MANIFEST, "bot.py": script})
    with running_arena("run", "mine", "heavy", "--deals", 10**6, "--jobs", 1, "--out", "out") as process:
        wait_until(Path("begun").exists)
        children = psutil.Process(process.pid).children(recursive=True)
    psutil.wait_procs(children, 30)
    assert not Path("mine/learnt").exists()
    with held("mine"):
        assert Path("mine/learnt").read_text() == "x"


def test_a_large_file_is_copied_too():
    with Path(folder("mine", BOT), "weights").open("wb") as weights:
        weights.truncate(80 << 20)
        with held("mine") as bot:
            weights.truncate(5)
            assert (bot.version.folder / "source/weights").stat().st_size == 80 << 20


def test_the_copy_of_a_bot_that_is_gone_is_cleared_away():
    with held(write("first.py", FIRST_MOVE_BOT)) as first:
        os.remove("first.py")
        with held(write("second.py", FIRST_MOVE_BOT)):
            assert first.version.folder.exists()
    with held(write("third.py", FIRST_MOVE_BOT)):
        assert not first.version.folder.exists()


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs("bwrap"))])
async def test_a_tournament_plays_the_version_that_it_began_with_however_soon_it_is_edited(sandbox):
    folder("mine", BOT | {"bot.py": "open('node_modules/x')\n" + FIRST_MOVE_BOT, "node_modules/x": ""})
    flags = {"bots": ["mine", "heavy"], "deals": 1, "rules": ["target=10"], "out": "out", "move_time": "none"}
    async with open_local_pool(1) as pool:
        run_job = pool.run

        async def edit_first(*job, **options):  # The first job is the first build, before any launch.
            write("mine/bot.py", "exit(1)")
            return await run_job(*job, **options)

        pool.run = edit_first
        await Tournament(load_settings(flags | {"sandbox": sandbox}), pool, ignore).start()
    assert Path("mine/bot.py").read_text() == "exit(1)"
    with Store.open(Path("out")) as store:
        assert [record.faults for record in store.matches.records()] == [(), ()]


def test_a_run_needs_no_cache(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(write("a file", "").resolve()))
    with held(folder("mine", {"bot.toml": MANIFEST, "bot.py": COUNTS, "count": "0"})) as bot:
        says(bot)
    assert Path("mine/count").read_text() == "10"
    assert not bot.version.folder.exists()


def test_a_file_among_its_authors_own_outputs_is_not_written_over():
    script = "import os\nos.makedirs('out', exist_ok=True)\nopen('out/history', 'a').write('new')"
    files = {"bot.toml": MANIFEST + "build = 'true'", "bot.py": script, ".gitignore": "out/", "out/history": "old"}
    with held(folder("mine", files)) as bot:
        says(bot)
    assert [path.read_text() for path in sorted(Path("mine/out").iterdir())] == ["old", "new"]


def test_writing_that_cannot_be_brought_back_is_kept_and_never_played(monkeypatch):
    def refuse(*paths):
        raise PermissionError

    folder("mine", {"bot.toml": MANIFEST, "bot.py": COUNTS + "\nprint(count)", "count": "0"})
    monkeypatch.setattr(shutil, "move", refuse)
    for _ in range(2):
        notices = []
        with held("mine", report=notices.append) as bot:
            assert says(bot) == ["0"]
    shutil.rmtree("mine")
    with held(write("other.py", "")):
        kept = Path(re.search(r"is in (\S+),", str(notices[-1]))[1])
        assert (kept / Path("mine/count").absolute().relative_to("/")).read_text() == "10"


def test_a_script_brings_a_file_whose_path_it_quotes_part_by_part():
    script = "from pathlib import Path\nprint((Path(__file__).parent / 'data' / 'deep' / 'w.txt').read_text())"
    with held(Path(folder("mine", {"m.py": script, "data/deep/w.txt": "0"}), "m.py")) as bot:
        write("mine/data/deep/w.txt", "5")
        assert says(bot) == ["0"]


@pytest.mark.parametrize("source", ["mine", "mine/bot.py"])
def test_what_a_bot_writes_is_no_edit_when_its_tournament_goes_on(source):
    folder("mine", {"bot.toml": MANIFEST, "bot.py": f"print(1, file=open('stats.txt', 'a'))\n{FIRST_MOVE_BOT}"})
    arena("run", source, "heavy", "--deals", 1, "--out", "out")
    for _ in range(2):
        arena("extend", "out", "--deals", 1)
    write("mine/stats.txt", "edited")
    assert "stats.txt" in arena("extend", "out", "--deals", 1, status=2).stderr
    arena("extend", "out", "--deals", 1, "--allow-changed")
    assert stored_matches("out") == 8
