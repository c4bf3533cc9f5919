import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from arena.play.commands import Command
from arena.play.sandbox import Sandbox
from tests.support import (
    FAULTY_BOTS,
    FIRST_MOVE_BOT,
    ROOT,
    arena,
    exported,
    faults_of,
    marked_processes,
    needs,
    play,
    running_arena,
    shown,
    wait_until,
    without_times,
    write,
)

pytestmark = needs("bwrap")
SHORT = ("--deals", 1, "--rule", "target=1", "--move-time", "20s", "--jobs", 1)
EVERYTHING = {"file", "rival", "results", "variable", "arena", "server", "abstract", "own folder", "outside"}
EVERYTHING |= {"lock", "watch", "hidden memory"}


@pytest.fixture
def seed(tmp_path, monkeypatch):
    """Sets up the probe bot, and everything that it will try to reach."""
    monkeypatch.setenv("PROBE_SECRET", "hunter2")
    with socket.create_server(("127.0.0.1", 0), backlog=500) as server, socket.socket(socket.AF_UNIX) as abstract:
        abstract.bind(f"\0{tmp_path.name}{os.getpid()}")
        abstract.listen(500)
        targets = {
            "secret": str(write(tmp_path / "secret.txt", "private")),
            "results": str(tmp_path / "probe/out"),
            "rival": "rival/bot.py",
            "outside": str(tmp_path / "outside.txt"),
            "port": server.getsockname()[1],
            "abstract": f"{tmp_path.name}{os.getpid()}",
            "seed": f"seed-of-{tmp_path.name}",
        }
        write("probe/targets.json", json.dumps(targets))
        shutil.copy(Path(__file__).with_name("probe.py"), "probe")
        write("probe/bot.toml", 'run = "{python} probe.py"')
        yield targets["seed"]


def notes(matches):
    return {
        event["note"] for match in matches for hand in match["hands"] for event in hand["events"] if "note" in event
    }


def faulty_bot_folder(name, *arguments):
    shutil.copytree(FAULTY_BOTS, name)
    write(f"{name}/bot.toml", f"run = {json.dumps(['{python}', f'{name}.py', *map(str, arguments)])}")
    return name


@pytest.mark.parametrize(("flags", "worked"), [((), EVERYTHING), (("--sandbox",), {"nothing"})], ids=["off", "on"])
def test_every_probe_works_without_the_sandbox_and_none_within_it(seed, flags, worked):
    # The rival and the results are inside the probe's own folder, which is the hardest case.
    write("probe/rival/bot.py", FIRST_MOVE_BOT)
    write("probe/rival/bot.toml", 'run = "{python} bot.py"')
    (note,) = notes(play("probe", "probe/rival", *SHORT, "--seed", seed, *flags, out="probe/out", env=os.environ))
    assert set(note.split(",")) == worked


@pytest.mark.parametrize(
    ("words", "worked"),
    [(["check", "probe", "--sandbox"], "server,own folder"), (["submit", "probe", "--league", "league"], "own folder")],
)
def test_a_build_has_its_folder_and_outside_a_league_the_network_and_nothing_else(seed, words, worked):
    write("probe/bot.toml", 'build = "{python} probe.py build"\nrun = "{python} probe.py"')
    write("league/league.toml", "build_network = true")
    said = arena(*words, status=1).stdout
    # A build's /tmp is its own, so a write there may work but goes nowhere.
    assert f"worked: {worked}." in said.replace(",outside", "")
    assert not Path("outside.txt").exists()


def test_scratch_is_private_small_and_gone_with_the_process():
    source = """
import os, tempfile
from arena.sdk import run
found = []
for folder in (tempfile.gettempdir(), "/dev/shm", "/dev", "/", "/usr", "/etc", "."):
    try:
        with open(os.path.join(folder, "mark"), "xb", buffering=0) as file:
            found.append(f"{folder} {sum(file.write(bytes(2**20)) for _ in range(200)) >> 20}")
    except OSError as error:
        found.append(error.strerror.split()[0])
run(lambda turn: (turn.moves[0], " ".join(found)))
"""
    matches = play(write("mine.py", source), "heavy", "--preset", "teams", *SHORT, "--sandbox")
    assert notes(matches) == {"No No" + " Read-only" * 5}


def test_scratch_counts_toward_the_memory_limit():
    source = "from arena.sdk import run\nimport time\n"
    source += "run(lambda t: ([open(f'/tmp/{n}', 'wb').write(bytes(2**20)) for n in range(60)], time.sleep(600)))"
    matches = play(write("mine.py", source), "heavy", *SHORT, "--memory", "48M", "--sandbox", "--seed", "s")
    assert [fault["kind"] for fault in faults_of(matches)] == ["memory"] * 2


def test_the_matches_are_the_same_as_without():
    write("lone.py", FIRST_MOVE_BOT)
    words = ("lone.py", f"command={sys.executable} lone.py", "random", "tracker", "--deals", 1, "--seed", "s")
    assert without_times(play(*words, "--sandbox", out="on")) == without_times(play(*words, out="off"))


@pytest.mark.parametrize(
    ("bot", "kind", "detail"),
    [
        (("crasher", "segfault"), "crash", "SIGSEGV"),
        (("crasher", "close"), "crash", "closed its output"),
        (("crasher", "exit"), "crash", "status 3"),
        (("hog", "children"), "memory", "128 MiB"),
        (("hog", "threads"), "memory", "256"),
    ],
)
def test_faults_are_ruled_the_same(bot, kind, detail):
    faults = faults_of(play(faulty_bot_folder(*bot), "heavy", *SHORT, "--memory", "128M", "--sandbox", "--seed", "s"))
    assert len(faults) == 2
    assert all(fault["kind"] == kind and detail in fault["detail"] for fault in faults)


def test_a_manifest_cannot_reach_out_through_its_command_or_its_variables(tmp_path):
    write("private/tool", "#!/bin/sh\necho found >&2").chmod(0o755)
    write("mine/bot.toml", f'run = ["{tmp_path}/private/tool"]\nenv = {{ PATH = "{tmp_path}/private" }}')
    assert "wasn't found" in arena("check", "mine", "--sandbox", status=1).stdout


@pytest.mark.parametrize("listening", [True, False])
def test_a_sandbox_that_comes_up_after_its_worker_died_starts_no_bot(listening, tmp_path):
    command = Sandbox().wrap(Command(["sh", "-c", "echo started >&2"], tmp_path), tmp_path)
    reader, writer = os.pipe()
    with open(reader) as worker, open(writer, "w") as output:
        if not listening:
            worker.close()
        done = subprocess.run(command, env={}, stdout=output, stderr=subprocess.PIPE, text=True)
    assert (tmp_path / "entered").read_text()
    assert ("started" in done.stderr) == listening


def test_nothing_survives_even_if_the_worker_is_killed_with_the_arena(tmp_path):
    bot = faulty_bot_folder("sleeper", 600, tmp_path)
    with running_arena("run", bot, "heavy", "--sandbox", "--move-time", "none") as process:
        wait_until(lambda: Path("leaderboards").exists() and marked_processes(str(tmp_path)))
        for victim in [top := psutil.Process(process.pid), *top.children()]:
            victim.send_signal(signal.SIGKILL)
    wait_until(lambda: not marked_processes(str(tmp_path)), 10)


@pytest.mark.parametrize(
    ("bwrap", "mend"), [(None, "apt install bubblewrap"), ("echo no namespaces >&2; exit 1", "sysctl")]
)
def test_where_it_cannot_work_commands_refuse_and_say_how_to_mend_that(tmp_path, bwrap, mend):
    if bwrap:
        write("tools/bwrap", f"#!/bin/sh\n{bwrap}").chmod(0o755)
    env = os.environ | {"PATH": str(tmp_path / "tools")}
    assert mend in arena("run", "--sandbox", env=env, status=1).stderr
    assert not Path("leaderboards").exists()
    arena("league", "init", "league", "--deals", 1)
    refusal = arena("submit", "heavy", "--league", "league", env=env, status=1).stderr
    assert mend in refusal
    assert "sandbox = false" in refusal
    config = Path("league/league.toml")
    config.write_text(config.read_text().replace("sandbox = true", "sandbox = false"))
    for bot in ("heavy", "random"):
        arena("submit", bot, "--league", "league", env=env)
    assert "without the sandbox" in arena("league", "run", "league", env=env).stdout
    assert "without the sandbox" in Path("league/leaderboard.md").read_text()


def test_a_sandbox_that_breaks_in_mid_run_is_not_a_bots_fault(tmp_path):
    script = (
        f'#!/bin/sh\n[ -e {tmp_path}/out ] && echo "bwrap: no room" >&2 && exit 1\nexec {shutil.which("bwrap")} "$@"'
    )
    write("tools/bwrap", script).chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}/tools:{os.environ['PATH']}"}
    assert "bwrap: no room" in arena("run", "--sandbox", "--out", "out", env=env, status=1).stderr
    assert not faults_of(exported("out"))  # The bots that were running already may have played.
    assert not shown("out")["complete"]
    shutil.rmtree("out")
    teams = arena("run", "--sandbox", "--preset", "teams", "--out", "out", env=env, status=1)
    assert "bwrap: no room" in teams.stderr
    assert not arena("export", "out").stdout  # A team's second seat needs a launch, so nothing could be played.


def test_it_works_for_an_ordinary_user():
    """As root, this becomes nobody in a private view of the machine where the arena's folders can be entered."""
    prefix = []
    if os.geteuid() == 0:
        needed = [Path(sys.prefix), Path(sys.base_prefix), ROOT]
        closed = {parent for path in needed for parent in path.parents if not parent.stat().st_mode & 1}
        prefix = ["bwrap", "--dev-bind", "/", "/", "--cap-add", "ALL"]
        prefix += [word for path in sorted(closed) for word in ("--perms", "755", "--tmpfs", str(path))]
        for path in needed:
            prefix += [word for parent in path.parents[::-1] for word in ("--dir", str(parent))]
            prefix += ["--ro-bind", str(path), str(path)]
        prefix += ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--inh-caps=-all"]
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o777)
        assert int(subprocess.check_output([*prefix, "id", "-u"], cwd=home)) != 0
        source = "import os\nfrom arena.sdk import run\nrun(lambda t: (t.moves[0], sorted(os.listdir())))"
        write(f"{home}/mine.py", source)
        env = os.environ | {"HOME": home, "PATH": "/usr/bin:/bin"}
        matches = play("mine.py", "heavy", *SHORT, "--sandbox", out=f"{home}/out", prefix=prefix, cwd=home, env=env)
    assert notes(matches) == {"['bot.toml', 'mine.py']"}


@pytest.mark.parametrize("place", [".tools/ruby-9/bin", "bin"])
def test_a_toolchain_under_the_home_folder_is_shown_without_what_lies_beside_it(tmp_path, place):
    write(f"home/{place}/ruby", '#!/bin/sh\nexec python3 "$@"').chmod(0o755)
    secrets = [write(tmp_path / "home" / place / "../credentials", "x"), write(tmp_path / "home/lib/notes", "x")]
    paths = list(map(os.path.normpath, secrets))
    source = f"import os\nfrom arena.sdk import run\nseen = list(map(os.path.exists, {paths}))\n"
    write("mine.rb", source + "run(lambda turn: (turn.moves[0], seen))")
    env = os.environ | {"HOME": str(tmp_path / "home"), "PATH": f"{tmp_path}/home/{place}:{os.environ['PATH']}"}
    assert notes(play("mine.rb", "heavy", *SHORT, "--sandbox", env=env)) == {"[False, False]"}
