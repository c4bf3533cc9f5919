"""A run keeps the version that it began with."""

import subprocess
import sys
from pathlib import Path

import pytest

from arena.errors import ArenaError
from arena.execution.local_pool import open_local_pool
from arena.programs.bot import expand
from arena.programs.lookup import find_bot
from arena.programs.snapshot import as_begun, end_snapshot, take_snapshot
from arena.settings.tournament import load_settings
from arena.storage.store import Store
from arena.tournaments.tournament import play_tournament, prepare_tournament
from tests.programs.inputs import BOT, MANIFEST, folder
from tests.support import FIRST_MOVE_BOT, needs, write


@pytest.fixture
def begin(tmp_path_factory):
    return lambda spec: take_snapshot(find_bot(spec), tmp_path_factory.mktemp("snapshot"), None)


def says(bot):
    bot = as_begun(bot)
    return subprocess.check_output(expand(bot.run), cwd=bot.folder, text=True).split()


@pytest.mark.parametrize("spec", ["mine", "mine/bot.py", "x={python} {here}/mine/bot.py"])
@pytest.mark.parametrize("edited", ["bot.py", "parts/helper.py", "data.txt"])
def test_an_edit_changes_nothing_and_files_beside_it_stay_in_reach(begin, tmp_path, spec, edited):
    script = "import os, parts.helper as h\nos.chdir(os.path.dirname(__file__) or '.')\n"
    script += "print(h.word, open('data.txt').read(), open(os.pardir + '/beside').read())"
    folder("mine", {"bot.toml": MANIFEST, "bot.py": script, "parts/helper.py": "word = 'a'", "data.txt": "b"})
    write("beside", "c")
    bot = begin(spec.format(python=sys.executable, here=tmp_path))
    assert as_begun(bot) == bot
    write(f"mine/{edited}", "word = 'z'")
    assert says(bot) == ["a", "b", "c"]
    assert end_snapshot(bot) == [str(tmp_path / "mine" / edited)]
    assert Path("mine", edited).read_text() == "word = 'z'"


def test_a_bot_that_adds_to_its_own_files_stays_in_its_folder(begin):
    script = "print('game', file=open('games', 'a'))\nopen('new', 'w').write('x')"
    bot = begin(folder("mine", {"bot.toml": MANIFEST, "bot.py": script, "games": "game\n"}))
    says(bot), says(bot)
    assert as_begun(bot) == bot and Path("mine/games").read_text() == "game\n" * 3


def test_what_a_bot_rewrites_in_its_copy_comes_back(begin):
    script = "count = int(open('count').read())\nopen('count', 'w').write(str(count + 10))"
    bot = begin(folder("mine", {"bot.toml": MANIFEST, "bot.py": script, "count": "0"}))
    says(bot), says(bot), says(bot)
    assert not end_snapshot(bot) and int(Path("mine/count").read_text()) >= 20


def test_a_file_that_is_too_large_to_copy_stops_the_run_if_it_changes(begin):
    with Path(folder("mine", BOT), "weights").open("wb") as weights:
        weights.truncate(1 << 30)
        bot = begin("mine")
        write("mine/bot.py", "edited")
        assert Path(as_begun(bot).folder, "weights").stat().st_size == 1 << 30
        weights.truncate(5)
    with pytest.raises(ArenaError, match="weights changed while mine was playing"):
        as_begun(bot)


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs("bwrap"))])
async def test_a_tournament_plays_on_with_the_version_that_it_began_with(sandbox):
    folder("mine", BOT | {"bot.py": "open('node_modules/x')\n" + FIRST_MOVE_BOT, "node_modules/x": ""})
    flags = {"bots": ["mine", "heavy"], "deals": 1, "rule": ["target=10"], "out": "out", "move_time": "none"}
    events = []
    async with open_local_pool(1) as pool:
        ready = await prepare_tournament(load_settings(flags | {"sandbox": sandbox}), pool, events.append)
        write("mine/bot.py", "exit(1)")
        await play_tournament(ready, pool, events.append)
    with Store.open(Path("out")) as store:
        assert [record.faults for record in store.matches.records()] == [(), ()]
    assert str(events[-1]).startswith("bot.py changed during play")
    assert not Path(ready.field.bots[0].snapshot).exists()
