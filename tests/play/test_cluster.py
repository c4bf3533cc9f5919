"""A real scheduler and real workers, on loopback."""

import contextlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
import trustme

from arena.programs.versions import read_record, write_record
from tests.support import (
    DAWDLING_BOT,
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
    stored_matches,
    wait_until,
    without_times,
    write,
)

distributed = pytest.importorskip("distributed")


class Cluster:
    def __init__(self, folder, stack, *flags):
        self.flags = flags
        self.folder = folder
        self.stack = stack
        self.workers = []
        file = folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def start(self, *words, **env):
        local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        command = [sys.executable, "-m", "dask", *words, *local, *self.flags]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = self.stack.enter_context(subprocess.Popen(command, cwd=self.folder, env=os.environ | env, **quiet))
        self.stack.callback(process.kill)
        return process

    def add_worker(self, **env):
        words = ("--nthreads", "1", "--no-nanny", "--local-directory", self.folder)
        self.workers.append(self.start("worker", self.address, *words, **env))

    def wait_for(self, workers):
        with distributed.Client(self.address, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == workers)


@pytest.fixture
def cluster(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


def built_bot(build="cp bot.txt bot.py"):
    write("mine/bot.toml", f"build = ['sh', '-c', '{build}']\nrun = '{{python}} bot.py'")
    write("mine/bot.txt", "open('weights.bin')\n" + FIRST_MOVE_BOT)
    write("mine/.gitignore", "*.bin")
    write("mine/weights.bin", "git ignores this, but the bot needs it")
    return "mine"


def test_workers_that_die_or_join_late_change_no_match(cluster):
    words = (built_bot(), write("lone.py", DAWDLING_BOT), "random", "--deals", 60, "--seed", "far away")
    cluster.add_worker()
    cluster.add_worker()
    cluster.wait_for(2)
    with running_arena("run", *words, "--cluster", cluster.address, "--out", "remote") as process:
        wait_until(lambda: stored_matches("remote"))
        for worker in cluster.workers:
            worker.kill()
        assert not Path("mine/bot.py").exists()
        shutil.move("mine", "moved")  # So the late worker can only have them from the arena.
        cluster.add_worker()
        _, said = process.communicate(timeout=240)
    assert process.returncode == 0, said
    assert said.count("Building mine") == 3
    assert "has gone" in said
    shutil.move("moved", "mine")
    write("lone.py", FIRST_MOVE_BOT)
    assert without_times(exported("remote")) == without_times(play(*words))


@needs("bwrap")
def test_every_command_plays_there_with_its_limits_and_none_leaves_a_bot_running(cluster, tmp_path):
    cluster.add_worker()
    cluster.add_worker()
    there = ("--cluster", cluster.address)
    shutil.copytree(FAULTY_BOTS, "faulty")

    write("faulty/bot.toml", "run = '{python} hog.py memory'")
    matches = play("faulty", "heavy", "--deals", 1, "--memory", "128M", "--move-time", "20s", "--sandbox", *there)
    assert [fault["kind"] for fault in faults_of(matches)] == ["memory"] * 2
    assert "=== match 1, seat 1 ===" in Path("out/logs/faulty.log").read_text()

    write("faulty/bot.toml", f"run = '{{python}} clinger.py 60 {tmp_path}'")
    for number, out in ((signal.SIGINT, "stopped"), (signal.SIGKILL, "killed")):
        with running_arena(
            "run", "faulty", "heavy", "--move-time", "2m", "--deals", 1, "--out", out, *there
        ) as process:
            wait_until(lambda out=out: Path(out).exists() and marked_processes(str(tmp_path)))
            process.send_signal(number)
            _, said = process.communicate(timeout=30)
        if number == signal.SIGINT:
            assert f"arena resume stopped --cluster {cluster.address}" in said
            assert not marked_processes(str(tmp_path))
    wait_until(lambda: not marked_processes(str(tmp_path)), 30)

    write("faulty/bot.toml", "run = '{python} clinger.py'")
    write("faulty/clinger.py", FIRST_MOVE_BOT)
    arena("resume", "stopped", "--allow-changed", *there)
    assert len(exported("stopped")) == 2
    assert "Better" in arena("compare", "tracker", "random", "--elo1", 100, *there).stdout

    arena("league", "init", "league", "--deals", 1, "--rule", "target=5")
    write("where.py", "import os\nfrom arena.sdk import run\nrun(lambda turn: (turn.moves[0], os.getcwd()))")
    for source in (built_bot(), "where.py"):
        arena("submit", source, "--league", "league")
    assert "Building" not in arena("league", "run", "league", *there).stderr  # The accepted build plays there.
    assert '"note":"/bot"' in arena("export", "league").stdout


def test_a_worker_that_is_unfit_is_named_and_no_bot_is_blamed(cluster, tmp_path):
    words = ("run", built_bot("my-compiler bot.txt bot.py"), "heavy", "--cluster", cluster.address, "--skip-broken")
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/my-compiler").symlink_to(shutil.which("cp"))
    cluster.add_worker(PATH=f"{tmp_path}/tools:{os.environ['PATH']}")
    cluster.add_worker()
    cluster.wait_for(2)
    said = arena(*words, status=1).stderr
    assert "can't run mine, though another machine can" in said
    assert "my-compiler" in said
    said = arena("run", "x=no-such-runtime bot", "heavy", "random", *words[3:], status=1).stderr
    assert "has no no-such-runtime" in said

    cluster.workers[1].kill()
    cluster.wait_for(1)
    shutil.copytree(ROOT / "arena", "other/arena")
    write("other/arena/extra.py", "")
    cluster.add_worker(PYTHONPATH=str(tmp_path / "other"))
    cluster.wait_for(2)
    assert "Install the same one" in arena(*words, status=1).stderr
    assert not Path("leaderboards").exists()


def test_a_lost_scheduler_stops_the_run_with_its_results_whole(cluster):
    cluster.add_worker()
    with running_arena("run", "--deals", 100_000, "--cluster", cluster.address, "--out", "out") as process:
        wait_until(lambda: stored_matches("out"))
        cluster.scheduler.kill()
        _, said = process.communicate(timeout=120)
    assert process.returncode == 1
    assert "arena resume out" in said
    assert "Traceback" not in said
    assert not faults_of(exported("out"))


def test_a_scheduler_that_does_not_answer():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert f"No Dask scheduler answers at {address}" in arena("run", "--cluster", address, status=1).stderr
    assert not os.listdir()


@pytest.mark.parametrize(("scheme", "beyond"), [("tcpp", 0), ("tls", 0), ("tcp", 2**16)])
def test_an_unusable_address_is_refused_in_one_line(scheme, beyond):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"{scheme}://127.0.0.1:{reserved.getsockname()[1] + beyond}"
        (said,) = arena("run", "--cluster", address, status=2).stderr.splitlines()
    assert {"tcpp": "unknown address scheme", "tls": "needs your certificates", "tcp": "at most 65535"}[scheme] in said


def test_a_cluster_behind_tls(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path("ca.pem")
    for name, issuer in (("ours.pem", authority), ("theirs.pem", trustme.CA())):
        issuer.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(name)

    def holding(certificate):
        settings = {"CA_FILE": "ca.pem", "CLIENT__CERT": certificate, "CLIENT__KEY": certificate}
        return os.environ | {f"DASK_DISTRIBUTED__COMM__TLS__{key}": value for key, value in settings.items()}

    with contextlib.ExitStack() as stack:
        cluster = Cluster(tmp_path, stack, "--tls-ca-file", "ca.pem", "--tls-cert", "ours.pem", "--tls-key", "ours.pem")
        cluster.add_worker()
        words = ("heavy", "random", "--deals", 2, "--cluster", cluster.address)
        assert cluster.address.startswith("tls://")
        assert len(play(*words, env=holding("ours.pem"))) == 4
        assert "Can't load the TLS files" in arena("run", *words, env=holding("absent.pem"), status=2).stderr
        assert "and the certificates" in arena("run", *words, env=holding("theirs.pem"), status=1).stderr


def test_local_play_needs_no_dask(tmp_path):
    write("blocked/distributed.py", "raise ImportError")
    env = os.environ | {"PYTHONPATH": f"{tmp_path}/blocked:{ROOT}"}
    assert len(play("heavy", "random", "--deals", 1, env=env)) == 2
    assert "[cluster]" in arena("run", "--cluster", "tcp://127.0.0.1:0", env=env, status=2).stderr


@needs("bwrap")
def test_a_leagues_accepted_build_plays_there_and_any_other_is_recorded(cluster):
    cluster.add_worker()
    arena("league", "init", "league", "--deals", 1, "--rule", "target=5")
    write("mine/bot.toml", "build = ['sh', '-c', 'date +%N > stamp']\nrun = '{python} bot.py'")
    write("mine/bot.py", f"import sys\nprint('built', open('stamp').read(), file=sys.stderr)\n{FIRST_MOVE_BOT}")
    for source in ("mine", "heavy"):
        arena("submit", source, "--league", "league")
    (version,) = Path("league/versions").glob("*-mine-v1")
    accepted = (version / "built/stamp").read_text()

    def stamps():
        arena("league", "run", "league", "--all", "--cluster", cluster.address)
        return set(re.findall(r"built (\d+\n)", Path("league/logs/mine.log").read_text()))

    assert stamps() == {accepted}
    assert "built again" not in arena("verify", "league").stdout
    write_record(version, msgspec.structs.replace(read_record(version), machine="another kind"))
    assert len(stamps() - {accepted}) == 1
    assert "Version 1 of mine was built again on a machine of the cluster" in arena("verify", "league").stdout
