import shutil
from pathlib import Path

import pytest

from tests.programs.inputs import find_bot
from tests.support import FIRST_MOVE_BOT, arena, marked_processes, write


def builds():
    return arena("run", "mine", "twin=mine", "--dry-run").stderr.count("Building")


@pytest.mark.parametrize("gitignore", ["", "made/\n"])
def test_a_build_runs_when_sources_change_or_its_output_is_gone_and_not_otherwise(gitignore):
    write("mine/bot.toml", """build = "sh -c 'mkdir -p made; cp bot.txt made/bot.py'"\nrun = "{python} made/bot.py" """)
    write("mine/.gitignore", gitignore)
    write("mine/bot.txt", FIRST_MOVE_BOT)
    assert [builds(), builds()] == [1, 0]
    Path("mine/bot.txt").touch()
    assert builds() == 0
    write("mine/bot.txt", FIRST_MOVE_BOT + "# edited")
    assert [builds(), builds()] == [1, 0]
    shutil.rmtree(find_bot("mine").version.built / "made")
    assert builds() == 1


@pytest.mark.parametrize(
    ("build", "complaint"),
    [
        ("sh -c 'echo bot.c:3: no such tile >&2; exit 2'", "failed with status 2:\nbot.c:3: no such tile"),
        ("no-such-compiler bot.x", "needs no-such-compiler, which wasn't found. Install it."),
    ],
)
def test_a_failed_build_shows_why_and_is_tried_again_next_time(build, complaint):
    write("mine/bot.toml", f'build = "{build}"\nrun = "./bot"')
    for _ in range(2):
        assert complaint in arena("run", "mine", "heavy", status=2).stderr


def test_a_missing_toolchain_says_what_to_install():
    write("mine/bot.toml", 'build = "cargo build"\nrun = "./bot"\nenv = { PATH = "/nowhere" }')
    assert "Install Rust" in arena("run", "mine", "heavy", status=2).stderr


def test_a_build_has_a_time_limit_and_leaves_nothing_running(tmp_path):
    write("mine/bot.toml", f"build = ['sh', '-c', '(sleep 600; :) & sleep 600', '{tmp_path}']\nrun = './bot'")
    assert "took more than 500 ms" in arena("run", "mine", "heavy", "--build-time", "500ms", status=2).stderr
    assert not marked_processes(str(tmp_path))


def test_a_file_saved_during_a_build_is_built_next_time(tmp_path):
    # The build itself stands in for the author, the first time only.
    edit = f"mkdir {tmp_path}/edited && echo >> {tmp_path}/mine/bot.txt; true"
    write("mine/bot.toml", f"""build = ["sh", "-c", "cp bot.txt bot.py; {edit}"]\nrun = "{{python}} bot.py" """)
    write("mine/bot.txt", FIRST_MOVE_BOT)
    for _ in range(2):
        assert "Building" in arena("run", "mine", "heavy", "--dry-run").stderr
    assert (find_bot("mine").version.built / "bot.py").read_text() == FIRST_MOVE_BOT + "\n"
    assert builds() == 0
    write("mine/late.txt", "edited")
    assert [builds(), builds()] == [1, 0]


def test_a_build_that_always_rewrites_a_source_settles():
    write("mine/bot.toml", """build = "sh -c 'echo >> lock'"\nrun = "{python} bot.py" """)
    write("mine/bot.py", FIRST_MOVE_BOT)
    write("mine/lock", "")
    assert [builds(), builds()] == [1, 0]
    assert Path("mine/lock").read_text() == ""
