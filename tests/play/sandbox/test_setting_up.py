import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from arena.play import sandbox as bubblewrap
from arena.play import sandbox as visible_files
from arena.play.commands import Command
from arena.play.sandbox import Sandbox, SandboxUnavailable, sandbox_for
from arena.play.toolchains import find_toolchains
from tests.programs.inputs import find_bot
from tests.support import needs, wait_until, write

pytestmark = needs("bwrap")


def output(sandbox, folder, *words, **options):
    folder.mkdir(exist_ok=True)
    wrapped = sandbox.wrap(Command(words, folder, **options), Path(tempfile.mkdtemp(dir=Path.cwd())))
    done = subprocess.run(wrapped, env={}, capture_output=True, text=True)
    return done.stdout.strip() + done.stderr


def test_a_bot_reads_its_own_file_though_another_bot_runs_it():
    write("a/strategy.py", "shared")
    a, b = find_bot("a", sandboxed=True), find_bot("b=python a/strategy.py", sandboxed=True)
    assert output(sandbox_for([a, b], Path("out")), a.version.folder / "source", "cat", "strategy.py") == "shared"


def test_a_toolchains_part_behind_an_absolute_link_is_shown_and_its_neighbours_are_not(tmp_path, monkeypatch):
    write("etc/logging/level", "quiet")
    write("etc/password", "sesame")
    Path("share").mkdir()
    Path("share/conf").symlink_to(tmp_path / "etc")
    tools = find_toolchains()._replace(shown=[tmp_path / "share", tmp_path / "share/conf/logging"])
    monkeypatch.setattr(visible_files, "find_toolchains", lambda: tools)
    script = f"cd {tmp_path}/share/conf && ls && cat logging/level"
    assert output(Sandbox(), tmp_path / "a", "sh", "-c", script) == "logging\nquiet"


def test_a_bots_packages_come_first_even_from_a_hidden_folder(tmp_path):
    write("league/packages/extra.py", "print('found')")
    sandbox, packages = Sandbox((str(tmp_path / "league"),)), tmp_path / "league/packages"
    assert output(sandbox, tmp_path / "a", sys.executable, "-c", "import extra", packages=packages) == "found"


def test_what_a_build_fetches_is_kept_for_its_next_build_alone(tmp_path):
    write("cache/packages/locked", "")
    bot, building = tmp_path / "a", {"building": True, "fetched": tmp_path / "cache/fetched"}
    assert not output(Sandbox(), bot, "sh", "-c", 'mkdir "$CARGO_HOME"', **building)
    assert output(Sandbox(), bot, "ls", "/cache", **building) == "cargo"
    assert "No such file" in output(Sandbox(), bot, "ls", "/cache")


def test_a_linux_that_lists_no_children_is_told_the_true_cause(monkeypatch):
    monkeypatch.setattr(bubblewrap, "LISTS_CHILDREN", False)
    with pytest.raises(SandboxUnavailable, match="CONFIG_PROC_CHILDREN"):
        bubblewrap.require_sandbox.__wrapped__()


# A full pipe for --info-fd holds bubblewrap between making its init and letting it go on.
STALLED_WORKER = """
import os, sys, time
from arena.play.process import ProcessTree
os.mkfifo("info")
os.write(os.open("info", os.O_RDWR | os.O_NONBLOCK), bytes(2**20))
script = 'exec "$0" --unshare-all --die-with-parent --info-fd 7 --ro-bind / / true 7<>info'
tree = ProcessTree(["/bin/sh", "-c", script, sys.argv[1]], ".", {}, print, confined=True)
print(tree.pid, flush=True)
time.sleep(600)
"""


def test_a_sandbox_dies_with_a_worker_that_is_killed_during_its_set_up():
    command = [sys.executable, "-c", STALLED_WORKER, shutil.which("bwrap")]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as worker:
        try:
            (init,) = wait_until(psutil.Process(int(worker.stdout.readline())).children)
        finally:
            worker.kill()

    def has_ended():
        try:
            return init.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    try:
        wait_until(has_ended, 10)
    finally:
        if not has_ended():
            init.send_signal(signal.SIGKILL)
