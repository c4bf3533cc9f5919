"""A stored version plays only as it was accepted."""

import contextlib
import os
import shutil
import signal
from pathlib import Path

import psutil
import pytest

from arena.errors import InputError
from arena.execution.local_pool import open_local_pool
from arena.execution.trial_launch import find_broken_bots
from arena.league.folder import open_league
from arena.league.submit import Request, submit
from arena.league.versions import playing_copies
from arena.programs import stored_version
from arena.programs.lookup import find_bot
from arena.progress import BuildStarted, ignore
from arena.runtime.conditions import Conditions
from tests.programs.inputs import BOT, LINKED_BOT, MANIFEST, folder, zipped
from tests.support import FIRST_MOVE_BOT, arena, needs, running_arena, wait_until, write

pytestmark = needs("bwrap")
SETTINGS = "start_time = 60\nmove_time = 30\n[rules]\ntarget = 5"


@pytest.fixture
async def pool():
    async with open_local_pool(1) as pool:
        yield pool


async def accepted(source, pool, sandbox=True):
    write("league/league.toml", f"sandbox = '{sandbox}'\n{SETTINGS}")
    with open_league(Path("league")) as league:
        outcome = await submit(league, Request(source), pool, ignore)
    assert outcome.entry, outcome.report
    return Path("league", outcome.entry.bot.folder)


async def before_play(pool, where="league"):
    """What is wrong with its one version, and whether that was built again."""
    events = []
    with open_league(Path(where)) as league:
        settings, bots = league.config.settings, await playing_copies(league, [0], pool, events.append)
        conditions = Conditions(settings.rules, settings.limits, league.sandbox())
    broken = await find_broken_bots(pool, conditions, bots, events.append)
    return broken.get(0), any(isinstance(event, BuildStarted) for event in events)


async def test_any_change_to_a_version_is_found_and_files_are_read_only_once(pool, monkeypatch):
    version = await accepted(folder("mine", BOT | {"data": "1"}), pool)
    assert await before_play(pool) == (None, False)
    with monkeypatch.context() as patch:
        patch.setattr(stored_version, "digest_files", None)
        assert await before_play(pool) == (None, False)
    for name, said in (("source/data", "aren't those"), ("built/data", "built/data has changed")):
        times = (version / name).stat()
        os.utime(write(version / name, "2"), ns=(times.st_atime_ns, times.st_mtime_ns))
        assert said in (await before_play(pool))[0]
        write(version / name, "1")
    write(version / "built/added.py", "")
    assert "added.py has changed" in (await before_play(pool))[0]
    shutil.rmtree(version / "built")
    assert await before_play(pool) == (None, False)

    assert find_bot(str(version / "source"), sandboxed=True).folder == str(version.resolve() / "built")
    with pytest.raises(InputError, match="only in the sandbox"):
        find_bot(str(version / "source/bot.py"))

    (version / "built.json").unlink()  # As the first release left it.
    write(version / "built/bot.py", FIRST_MOVE_BOT + "# edited")
    assert "bot.py has changed" in (await before_play(pool))[0]
    write(version / "built/bot.py", FIRST_MOVE_BOT)
    assert await before_play(pool) == (None, False)


@needs("cc", "make")
async def test_a_build_is_made_again_at_another_path_or_on_another_machine(pool, monkeypatch):
    notebook = {"bot.py": "import os\nos.system('echo x >> notes')\n" + FIRST_MOVE_BOT, "notes": ""}
    await accepted(folder("mine", LINKED_BOT | notebook), pool, sandbox=False)
    assert [await before_play(pool), await before_play(pool)] == [(None, True), (None, False)]
    os.rename("league", "moved")
    assert await before_play(pool, "moved") == (None, True)
    write("moved/league.toml", SETTINGS)
    assert await before_play(pool, "moved") == (None, True)
    os.rename("moved", "league")
    assert await before_play(pool) == (None, False)
    monkeypatch.setattr(stored_version, "this_machine", lambda: "another")
    assert await before_play(pool) == (None, True)


async def test_a_failed_rebuild_keeps_the_earlier_build_and_is_not_tried_at_every_round(pool, tmp_path):
    needed = write(tmp_path / "needed", FIRST_MOVE_BOT)
    version = await accepted(folder("mine", {"bot.toml": f"{MANIFEST}build = 'cp {needed} bot.py'"}), pool, False)
    needed.unlink()
    (first, built), again = await before_play(pool), await before_play(pool)
    assert "failed with status 1" in first and built and again == (first, False)
    assert (version / "built/bot.py").exists()


@pytest.mark.parametrize(
    ("files", "status"),
    [({"bot.py": FIRST_MOVE_BOT + "import time\ntime.sleep(3)"}, 0), ({"bot.py": "exit(3)"}, 1), ({"bot.toml": ""}, 2)],
)
def test_check_with_a_league_answers_as_submit_does(files, status):
    write("league/league.toml", SETTINGS)
    zipped("mine.zip", BOT | files)
    checked = arena("check", "mine.zip", "--league", "league/league.toml", status=status)
    assert os.listdir("league") == ["league.toml"]
    submitted = arena("submit", "mine.zip", "--league", "league", status=status)
    marks = [
        [line.partition(":")[0] for line in done.stdout.splitlines() if line[1:2] == " "]
        for done in (checked, submitted)
    ]
    assert marks[0] == marks[1] and bool(marks[0]) == (status < 2) and checked.stderr == submitted.stderr


def test_a_later_command_clears_what_a_killed_submit_left(tmp_path):
    write("league/league.toml", SETTINGS)
    folder("slow", BOT | {"bot.toml": MANIFEST + "build = 'touch begun && sleep 600'"})
    (tmp_path / "temporary").mkdir()
    env = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
    with running_arena("submit", "slow", "--league", "league", env=env) as process:
        (begun,) = wait_until(lambda: list(Path("league/versions").glob("*/*/built/begun")))
        arena("submit", "nowhere", "--league", "league", status=2, env=env)
        assert begun.exists()
        everyone = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for one in everyone:
                with contextlib.suppress(psutil.NoSuchProcess):
                    one.send_signal(number)
        process.wait()
    assert os.listdir("league/versions") and os.listdir("temporary")
    arena("submit", write("broken.py", ""), "--league", "league", status=1, env=env)
    assert not os.listdir("league/versions") and not os.listdir("temporary")
