"""What plays is built from the sources, at the place where it plays."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from arena.dominoes import Rules
from arena.dominoes.limits import Limits
from arena.play.build_commands import BuildOutput
from arena.play.launch import Conditions
from arena.play.pool import open_local_pool
from arena.play.preparing import find_broken_bots
from arena.play.sandbox import Sandbox
from arena.progress import BuildStarted
from tests.programs.inputs import BOT, LINKED_BOT, MANIFEST, folder, held, unpacked, zipped
from tests.support import FIRST_MOVE_BOT, needs, write


@pytest.fixture
async def launch():
    async def launch(spec, sandboxed=False):
        """What is wrong with it, and whether it was built."""
        launch.events = []
        conditions = Conditions(Rules(), Limits(start_ms=60_000), Sandbox() if sandboxed else None)
        with held(spec, sandboxed) as launch.bot:
            broken = await find_broken_bots(pool, conditions, {0: launch.bot}, launch.events.append)
        return broken.get(0), any(isinstance(event, BuildStarted) for event in launch.events)

    async with open_local_pool(1) as pool:
        yield launch


@needs("cc", "make", "bwrap")
async def test_a_build_is_used_only_at_the_place_where_it_was_made(launch):
    folder("mine", LINKED_BOT)
    assert [await launch("mine"), await launch("mine")] == [(None, True), (None, False)]
    assert await launch("mine", sandboxed=True) == (None, True)
    assert await launch("mine") == (None, False)
    assert sorted(os.listdir("mine")) == sorted(LINKED_BOT)
    shutil.copytree("mine", "copy", copy_function=shutil.copy)
    shutil.rmtree("mine")
    assert unpacked("copy").sha256 == unpacked(folder("clean", LINKED_BOT)).sha256
    assert await launch("copy") == (None, True)


@needs("cc", "make")
async def test_old_outputs_in_an_archive_never_play(launch):
    subprocess.run(["cc", "-x", "c", "-o", "old", "-"], input=b"int main() { return 9; }", check=True)
    compiled = zipped("compiled.zip", LINKED_BOT | {"start": Path("old").read_bytes()})
    rule = {"bot.toml": MANIFEST + "build = 'make'", "Makefile": "bot.py: new.txt\n\tcp new.txt bot.py\n"}
    generated = zipped("generated.zip", rule | {"new.txt": FIRST_MOVE_BOT, "bot.py": "exit(9)"})
    assert [await launch(compiled), await launch(generated)] == [(None, True)] * 2
    assert await launch(compiled) == (None, False)

    ready_made = {"bot.toml": "build = 'true'\nrun = './old'", "old": Path("old").read_bytes()}
    assert "status 9" in (await launch(zipped("ready.zip", ready_made)))[0]
    assert "the one that was handed in plays" in str(launch.events[-1])


@needs("cc")
async def test_a_lone_source_file_is_built_out_of_sight_and_again_after_an_edit(launch):
    write("mine.c", "int main() { return 3; }")
    for status, built in ((3, True), (3, False), (4, True)):
        write("mine.c", f"int main() {{ return {status}; }}")
        problem, was_built = await launch("mine.c")
        assert f"status {status}" in problem
        assert was_built == built
    assert os.listdir() == ["mine.c"]


async def test_steps_run_in_order_and_stop_at_a_failure(launch):
    folder("mine", {"bot.toml": MANIFEST + "build = 'cp a b && echo hi && cp b bot.py'", "a": FIRST_MOVE_BOT})
    assert await launch("mine") == (None, True)
    assert BuildOutput("hi\n") in launch.events
    write("mine/bot.toml", MANIFEST + "build = 'ls *.c && touch reached'")
    assert "There is no shell, so *.c" in (await launch("mine"))[0]
    assert not (launch.bot.version.built / "reached").exists()


async def test_whatever_a_build_leaves_is_refused_without_being_read(launch):
    for script, reason in {
        "rm book; mkfifo book": "pipe",
        "mkfifo new": "pipe",
        "rm book; ln -s /dev/zero book": "leads out",
        "truncate -s 900G book": "GiB",
        "truncate -s 5G new": "sparse",
        "mkdir -p " + "d/" * 150: "deep",
    }.items():
        files = BOT | {"bot.toml": f"{MANIFEST}build = ['sh', '-c', '{script}']", "book": ""}
        assert reason in (await launch(zipped("a.zip", files)))[0]
    folder("mine", files | {"bot.toml": MANIFEST + "build = 'rm book && mkfifo book'"})
    assert "book, which is a pipe" in (await launch("mine"))[0]


@needs("make")
async def test_an_older_file_that_is_put_in_a_sources_place_is_built(launch):
    rule = {"bot.toml": MANIFEST + "build = 'make'", "Makefile": "bot.py: source\n\tcp source bot.py\n"}
    folder("mine", rule | {"source": FIRST_MOVE_BOT})
    assert await launch("mine") == (None, True)
    os.utime(write("mine/source", "exit(7)"), (0, 0))
    assert "status 7" in (await launch("mine"))[0]


@needs("make")
@pytest.mark.parametrize("sandboxed", [False, pytest.param(True, marks=needs("bwrap"))])
async def test_an_edit_does_not_make_a_dependency_again(launch, sandboxed):
    rules = "bot.py: source library\n\tcp source bot.py\nlibrary:\n\techo compiling | tee library\n"
    folder("mine", {"bot.toml": MANIFEST + "build = 'make -s'", "Makefile": rules, "source": FIRST_MOVE_BOT})
    assert await launch("mine", sandboxed) == (None, True)
    assert "compiling" in repr(launch.events)
    write("mine/source", "exit(7)")
    assert "status 7" in (await launch("mine", sandboxed))[0]
    assert "compiling" not in repr(launch.events)


@needs("cc", "make")
@pytest.mark.parametrize("edited", ["status.h", "Makefile", "bot.toml"])
async def test_an_edit_that_the_makefile_does_not_know_of_is_built_too(launch, edited):
    files = {"bot.toml": "build = 'make A=1'\nrun = './bot'", "bot.c": "int main() { return A + B + C; }"}
    files |= {"status.h": "#define C 1", "Makefile": "bot: bot.c\n\tcc -DA=$(A) -DB=1 -include status.h -o bot bot.c"}
    assert "status 3" in (await launch(folder("mine", files)))[0]
    write(f"mine/{edited}", files[edited].replace("1", "5"))
    assert "status 7" in (await launch("mine"))[0]
