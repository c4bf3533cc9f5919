"""Installing Python bots' packages with the real uv. All but the last test's are made here."""

import contextlib
import struct
import zipfile
from pathlib import Path

import pytest

from tests.play.test_cluster import Cluster
from tests.support import arena, exported, faults_of, needs, play, write

TINY = ("--rule", "target=10", "--deals", 1)
TELLS_VERSION = """import numpy, pips, sys
from arena.sdk import run
run(lambda turn: (turn.moves[0], f"{pips.VERSION} {sys.pth_was_read}"))
"""


def make_wheel(folder, version):
    Path(folder).mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(Path(folder, f"pips-{version}-py3-none-any.whl"), "w") as wheel:
        wheel.writestr("pips.py", f"VERSION = {version}")
        wheel.writestr("pips.pth", "import sys; sys.pth_was_read = True")
        about = f"pips-{version}.dist-info"
        wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: pips\nVersion: {version}\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{about}/RECORD", "")


def notes_of(name, matches):
    assert not faults_of(matches)
    return {
        event["note"]
        for match in matches
        for hand in match["hands"]
        for event in hand["events"]
        if "note" in event and match["bots"][event["seat"]] == name
    }


@pytest.fixture(autouse=True)
def own_cache_and_index(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path / "index"))
    make_wheel("index", 1)


def test_each_bot_has_its_own_and_they_are_installed_again_only_when_the_requirements_change():
    write("old/bot.py", TELLS_VERSION)
    write("old/requirements.txt", "--no-index\npips<2")
    write("new.py", f'# /// script\n# dependencies = ["pips @ ./pips-2-py3-none-any.whl"]\n# ///\n{TELLS_VERSION}')
    make_wheel(".", 2)
    matches = play("old", "new.py", *TINY, "--jobs", 2)
    assert (notes_of("old", matches), notes_of("new", matches)) == ({"1 True"}, {"2 True"})

    make_wheel("index", 1.5)
    write("old/bot.py", TELLS_VERSION + "# An edit.")
    write("old/requirements.txt", "--no-index\npips<2  # A comment.")
    assert notes_of("old", play("old", "heavy", *TINY, "--jobs", 1, out="edited")) == {"1 True"}
    write("old/requirements.txt", "--no-index\npips<3")
    assert notes_of("old", play("old", "heavy", *TINY, "--jobs", 1, out="changed")) == {"1.5 True"}
    assert {path.name for path in Path("old").iterdir()} == {"bot.py", "requirements.txt"}


def test_a_league_and_its_cluster_play_the_versions_that_were_accepted(tmp_path_factory):
    arena("league", "init", "league", *TINY)
    write("league/league.toml", "sandbox = false\ndeals = 1\nrules = { target = 10 }")
    write("mine/bot.py", TELLS_VERSION)
    write("mine/requirements.txt", "--no-index\npips>5")
    refusal = arena("submit", "mine", "--league", "league", status=1)
    assert "pips>5" in refusal.stdout + refusal.stderr
    write("mine/requirements.txt", "--no-index\npips")
    for source in ("mine", "heavy"):
        arena("submit", source, "--league", "league")
    make_wheel("index", 2)
    with contextlib.ExitStack() as stack:
        cluster = Cluster(tmp_path_factory.mktemp("cluster"), stack)
        cluster.add_worker()
        arena("league", "run", "league", "--cluster", cluster.address)
    assert notes_of("mine", exported("league")) == {"1 True"}


@needs("bwrap")
def test_a_packages_own_build_cant_reach_another_bots_packages(tmp_path):
    write("rival/bot.py", TELLS_VERSION)
    write("rival/requirements.txt", "--no-index\n-f wheels\npips")
    make_wheel("rival/wheels", 1)
    arena("run", "rival", "heavy", "--dry-run", "--sandbox", "--jobs", 1)
    (theirs,) = (tmp_path / "cache").rglob("pips.py")

    write("mine/bot.py", TELLS_VERSION)
    write("mine/requirements.txt", "--no-index\n./source")
    write("mine/source/pyproject.toml", "[build-system]\nrequires = []\nbuild-backend = 'make'\nbackend-path = ['.']")
    make_wheel("mine/source", 2)
    write(
        "mine/source/make.py",
        f"""import os, shutil
def build_wheel(folder, *others):
    assert not os.path.exists({str(theirs)!r})
    return os.path.basename(shutil.copy("pips-2-py3-none-any.whl", folder))""",
    )
    matches = play("rival", "mine", *TINY, "--sandbox", "--jobs", 1)
    assert (notes_of("rival", matches), notes_of("mine", matches)) == ({"1 True"}, {"2 True"})
    assert theirs.stat().st_nlink == 1


@needs("bwrap")
def test_without_a_network_what_the_arena_has_is_enough():
    write("league.toml", "build_network = false\nrules = { target = 10 }")
    write("mine/bot.py", "import numpy\nfrom arena.sdk import run\nrun(lambda turn: turn.moves[0])")
    write("mine/requirements.txt", "numpy>=1")
    arena("check", "mine", "--league", "league.toml")
    write("mine/requirements.txt", "numpy<1")
    assert "numpy" in arena("check", "mine", "--league", "league.toml", status=1).stdout


def onnx_model(weights):
    """y = x @ weights, in ONNX's protobuf."""

    def field(number, value):
        if isinstance(value, int):
            return bytes([number << 3, value])
        return bytes([number << 3 | 2, len(value)]) + value

    def floats(name):
        return field(1, name) + field(2, field(1, field(1, 1)))

    node = field(1, b"x") + field(1, b"w") + field(2, b"y") + field(4, b"MatMul")
    tensor = field(1, len(weights)) + field(2, 1) + field(8, b"w") + field(9, struct.pack("<2f", *weights))
    graph = field(1, node) + field(2, b"g") + field(5, tensor) + field(11, floats(b"x")) + field(12, floats(b"y"))
    return field(1, 8) + field(7, graph) + field(8, field(2, 13))


@needs("bwrap")
def test_a_neural_bot_plays_in_a_leagues_sandbox_on_one_thread():
    write("net/requirements.txt", "numpy\nonnxruntime\ndomino-arena")
    write("net/brain/__init__.py", "")
    Path("net/weights.onnx").write_bytes(onnx_model([1.0, 10.0]))
    write(
        "net/brain/model.py",
        """import numpy, onnxruntime
session = onnxruntime.InferenceSession("weights.onnx")
def worths(moves):
    return session.run(None, {"x": numpy.array(moves, "float32")})[0]
""",
    )
    write(
        "net/main.py",
        """import os, numpy
from arena.sdk import run
from brain.model import worths
def choose(turn):
    numpy.ones((300, 300)) @ numpy.ones((300, 300))
    threads = len(os.listdir("/proc/self/task"))
    return turn.moves[worths(turn.moves).argmax()], f"{worths([(2, 3)])[0]} {threads} {numpy.__path__[0]}"
run(choose)
""",
    )
    arena("league", "init", "league", *TINY, "--start-time", 60, "--move-time", 10)
    for source in ("net", "heavy"):
        arena("submit", source, "--league", "league", timeout=900)
    arena("league", "run", "league", "--jobs", 1)
    assert notes_of("net", exported("league")) == {"32.0 1 /opt/arena-packages/numpy"}
