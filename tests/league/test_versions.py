"""A stored version plays only as it was accepted."""

import contextlib
import os
import shutil
import signal
from pathlib import Path

import msgspec
import psutil
import pytest

from arena.errors import InputError
from arena.league.everyday import EverydayPlay
from arena.league.folder import open_league
from arena.league.judging import judge
from arena.play.build_commands import BuildOutput
from arena.play.pool import open_local_pool
from arena.play.preparing import find_broken_bots
from arena.programs import versions
from arena.programs.versions import read_record, write_record
from arena.progress import BotSkipped, BuildStarted, ignore
from tests.league.classroom import by_the_organiser
from tests.programs.inputs import BOT, LINKED_BOT, MANIFEST, find_bot, folder, unpacked, zipped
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
        judged = await judge(league, by_the_organiser(), source, pool, ignore)
        assert judged.state == "accepted", judged.report
        return Path("league", league.store.entries()[-1].source)


async def before_play(pool, where="league"):
    """What is wrong with its one version, and whether that was built again."""
    events = []
    with open_league(Path(where)) as league:
        try:
            bots, conditions = {0: league.bot(league.current()[0])}, league.conditions()
        except InputError as error:
            return str(error), False
    broken = await find_broken_bots(pool, conditions, bots, events.append)
    return broken.get(0), any(isinstance(event, BuildStarted) for event in events)


async def test_any_change_to_a_version_is_found_and_files_are_read_only_once(pool, monkeypatch):
    version = await accepted(folder("mine", BOT | {"data": "1"}), pool)
    assert await before_play(pool) == (None, False)
    with monkeypatch.context() as patch:
        patch.setattr(versions, "digest_folder", None)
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

    assert find_bot(version / "source", sandboxed=True).version.sha256 == unpacked("mine").sha256
    with pytest.raises(InputError, match="only in the sandbox"):
        find_bot(str(version / "source/bot.py"))

    (version / "built.json").unlink()  # As the first release left it.
    write(version / "built/bot.py", FIRST_MOVE_BOT + "# edited")
    assert "bot.py has changed" in (await before_play(pool))[0]
    write(version / "built/bot.py", FIRST_MOVE_BOT)
    assert await before_play(pool) == (None, False)


@needs("cc", "make")
async def test_a_build_is_made_again_at_another_path_or_on_another_machine(pool):
    notebook = {"bot.py": "import os\nos.system('echo x >> notes')\n" + FIRST_MOVE_BOT, "notes": ""}
    await accepted(folder("mine", LINKED_BOT | notebook), pool, sandbox=False)
    assert [await before_play(pool), await before_play(pool)] == [(None, True), (None, False)]
    os.rename("league", "moved")
    assert await before_play(pool, "moved") == (None, True)
    write("moved/league.toml", SETTINGS)
    assert await before_play(pool, "moved") == (None, True)
    os.rename("moved", "league")
    assert await before_play(pool) == (None, False)
    (version,) = Path("league/versions").iterdir()
    write_record(version, msgspec.structs.replace(read_record(version), machine="another"))
    assert await before_play(pool) == (None, True)


async def test_a_failed_rebuild_keeps_the_earlier_build_and_is_not_tried_at_every_round(pool, tmp_path):
    needed = write(tmp_path / "needed", FIRST_MOVE_BOT)
    version = await accepted(folder("mine", {"bot.toml": f"{MANIFEST}build = 'cp {needed} bot.py'"}), pool, False)
    needed.unlink()
    events = []
    with open_league(Path("league")) as league:
        ladder = EverydayPlay(pool, events.append)
        for _ in range(2):
            assert not await ladder.play(league)
    assert [type(event) for event in events if not isinstance(event, BuildOutput)] == [BuildStarted, BotSkipped]
    assert "failed with status 1" in str(events[-1])
    assert (version / "built/bot.py").exists()


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"bot.py": FIRST_MOVE_BOT + "import time\ntime.sleep(3)"}, 0),
        ({"bot.py": "exit(3)"}, 1),
        ({"bot.toml": "run = 1"}, 2),
    ],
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
    assert marks[0] == marks[1]
    assert bool(marks[0]) == (status < 2)
    assert checked.stderr == submitted.stderr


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
    assert os.listdir("league/versions")
    assert os.listdir("temporary")
    arena("submit", write("broken.py", ""), "--league", "league", status=1, env=env)
    assert not os.listdir("league/versions")
    assert not os.listdir("temporary")
