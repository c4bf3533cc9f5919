"""Installing Python bots' packages with the real uv. All but the last test's are made here."""

import contextlib
import functools
import hashlib
import os
import shutil
import struct
import subprocess
import sys
import sysconfig
import threading
import zipfile
from dataclasses import replace
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import trio
from uv import find_uv_bin

from arena.programs.manifest import Manifest
from arena.programs.packages import install_packages, lacks_packages, packages_folder
from arena.programs.requirements import requirements_of
from arena.programs.versions import Version
from tests.play.test_cluster import Cluster
from tests.programs.inputs import committed, find_bot, folder, git
from tests.support import arena, exported, faults_of, needs, play, write

TINY = ("--rule", "target=10", "--deals", 1)
PROJECT = '[project]\nname = "mine"\nversion = "1"\n'
TELLS_VERSION = """import msgpack, pips, sys
from arena.sdk import run
run(lambda turn: (turn.moves[0], f"{pips.VERSION} {sys.pth_was_read}"))
"""
BUILDS_ITSELF = "[build-system]\nrequires = []\nbuild-backend = 'make'\nbackend-path = ['.']\n"


def make_wheel(place, version, name="pips", metadata=""):
    path = write(Path(place, f"{name}-{version}-py3-none-any.whl"), "")
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{name}.py", f"VERSION = {version}")
        wheel.writestr(f"{name}.pth", "import sys; sys.pth_was_read = True")
        about = f"{name}-{version}.dist-info"
        wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{about}/RECORD", "")
    return path


def make_source(place, version, first="pass"):
    """Make a package that has to be built, and whose build runs the statement `first`."""
    wheel = make_wheel(place, version).name
    write(f"{place}/pyproject.toml", BUILDS_ITSELF)
    copy = f"return os.path.basename(shutil.copy({wheel!r}, folder))"
    write(f"{place}/make.py", f"import os, shutil\ndef build_wheel(folder, *others):\n    {first}\n    {copy}")


def publish(version, name="pips", metadata="", index="index"):
    """Add a wheel to a local index, and return its hash."""
    wheel = make_wheel(f"{index}/{name.replace('_', '-')}", version, name, metadata)
    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
    with wheel.with_name("index.html").open("a") as page:
        page.write(f'<a href="{wheel.name}#sha256={digest}">{wheel.name}</a>')
    return digest


class UvFailed(Exception):
    """It holds what uv said."""


async def run_uv(words, place, env):
    done = subprocess.run(words, cwd=place, env=os.environ | env, capture_output=True, text=True)
    if done.returncode:
        raise UvFailed(" ".join(done.stderr.split()))


def version_of(files):
    source = Path(folder("mine/source", {"bot.py": ""} | files)).resolve()
    manifest = Manifest("mine", ("{python}", "bot.py"))
    return Version(source.parent, "", manifest, requirements_of(manifest, source))


def installed(version):
    """Install its packages in this process, which is quicker than a command, and name them."""
    trio.run(install_packages, version, run_uv, False)
    return {path.stem for path in packages_folder(version).glob("*.dist-info")}


def as_on_a_worker(version):
    """Accept the version, and return it as a machine that has only its source gets it."""
    locked = trio.run(install_packages, version, run_uv, False)
    shutil.rmtree(version.folder / "packages")
    return replace(version, requirements=locked)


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
def own_index(monkeypatch, tmp_path):
    monkeypatch.setenv("UV_DEFAULT_INDEX", (tmp_path / "index").as_uri())
    publish(1)


@pytest.fixture
def served(tmp_path):
    """Serve the test's folder on loopback, and give its address."""
    with HTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_each_bot_has_its_own_and_they_are_installed_again_only_when_the_requirements_change():
    write("old/bot.py", TELLS_VERSION)
    write("old/requirements.txt", "pips<2")
    write("new.py", f'# /// script\n# dependencies = ["pips @ ./pips-2-py3-none-any.whl"]\n# ///\n{TELLS_VERSION}')
    make_wheel(".", 2)
    matches = play("old", "new.py", *TINY, "--jobs", 2)
    assert (notes_of("old", matches), notes_of("new", matches)) == ({"1 True"}, {"2 True"})
    assert {path.name for path in Path("old").iterdir()} == {"bot.py", "requirements.txt"}

    publish(1.5)
    write("old/bot.py", TELLS_VERSION + "# An edit.")
    write("old/requirements.txt", "# A comment.\npips<2  # Another.")
    assert not lacks_packages(find_bot("old").version)
    assert installed(find_bot("old").version) == {"pips-1"}
    write("old/requirements.txt", "pips<3")
    assert installed(find_bot("old").version) == {"pips-1.5"}


def test_a_bot_with_nothing_to_install_never_launches_uv():
    assert trio.run(install_packages, version_of({"requirements.txt": "domino-arena"}), None, False) == ""


def test_the_arena_is_never_fetched_even_for_another_package():
    publish(1, "domino_arena")
    publish(2, metadata="Requires-Dist: domino-arena")
    assert installed(version_of({"requirements.txt": "pips\nDomino_Arena==1"})) == {"pips-2"}


def test_a_uv_lock_holds_its_versions_and_its_hashes(monkeypatch, served):
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{served}/index")
    publish(1, "tiles")
    folder("mine/source", {"pyproject.toml": PROJECT + 'dependencies = ["pips"]\n[dependency-groups]\ndev = ["tiles"]'})
    subprocess.run([find_uv_bin(), "lock", "-qn", "--python", sys.executable], cwd="mine/source", check=True)
    publish(2)
    assert installed(version_of({})) == {"pips-1"}
    make_wheel("index/pips", 1, metadata="Summary: Another file.")
    with pytest.raises(UvFailed, match="Hash mismatch"):
        installed(version_of({"pyproject.toml": PROJECT + 'dependencies = ["pips>0"]'}))


def test_an_extra_index_is_searched_as_pip_searches_it(served):
    publish(0.5, index="extra")
    assert installed(version_of({"requirements.txt": f"--extra-index-url {served}/extra\npips>=1"})) == {"pips-1"}


def test_a_projects_own_indexes_and_sources_are_used_and_stay_locked(served):
    publish(0.5, index="own")
    publish(1, "tiles", index="explicit")
    settings = f"""dependencies = ["pips", "tiles"]
        [[tool.uv.index]]
        url = "{served}/own"
        [[tool.uv.index]]
        name = "mine"
        url = "{served}/explicit"
        explicit = true
        [tool.uv.sources]
        tiles = {{ index = "mine" }}
        unused = {{ path = "../elsewhere" }}"""
    version = as_on_a_worker(version_of({"pyproject.toml": PROJECT + settings}))
    publish(2, "tiles", index="explicit")
    assert installed(version) == {"pips-0.5", "tiles-1"}


def test_a_branch_stays_locked_to_the_commit_that_was_accepted(served):
    make_source("repository", 3)
    committed("repository")
    git("repository", "update-server-info")
    version = as_on_a_worker(version_of({"requirements.txt": f"pips @ git+{served}/repository/.git@main"}))
    make_source("repository", 4)
    committed("repository")
    git("repository", "update-server-info")
    assert installed(version) == {"pips-3"}


def test_a_hash_is_checked_beside_the_bots_own_project():
    digest, files = publish(1, "tiles"), {"pyproject.toml": PROJECT + 'dependencies = ["pips"]'}
    right = version_of(files | {"requirements.txt": f"-e .\ntiles==1 \\\n  --hash=sha256:{digest}"})
    assert installed(right) == {"pips-1", "tiles-1"}
    with pytest.raises(UvFailed, match="Hash mismatch"):
        installed(version_of({"requirements.txt": f"-e .\ntiles==1 --hash=sha256:{'0' * 64}"}))


def test_a_file_may_require_hashes():
    text = f"--require-hashes\ntiles==1 --hash=sha256:{publish(1, 'tiles')}"
    assert installed(as_on_a_worker(version_of({"requirements.txt": text}))) == {"tiles-1"}


def test_the_bots_own_extras_are_installed_and_the_bot_is_not_built():
    publish(1, "tiles")
    project = '[project]\nname = "mine"\ndynamic = ["version"]\nrequires-python = ">=4"\ndependencies = ["pips"]\n'
    project += 'optional-dependencies = { nn = ["mine[base]"], base = ["tiles"], other = ["absent"] }'
    assert installed(version_of({"requirements.txt": "-e .[nn]", "pyproject.toml": project})) == {"pips-1", "tiles-1"}


def test_an_included_file_names_others_from_its_own_folder():
    publish(2)
    make_wheel("mine/source/more/my wheels", 1, "tiles")
    files = {"requirements.txt": "-r more\\a.txt", "more/a.txt": "-c b.txt\n-r a.txt\n-f my wheels\npips\ntiles"}
    assert installed(version_of(files | {"more/b.txt": "pips<2\nabsent<2", "b.txt": "pips>1"})) == {"pips-1", "tiles-1"}


def test_poetrys_markers_and_extras_hold():
    publish(1, "tiles")
    publish(1.5, metadata="Provides-Extra: nn\nRequires-Dist: tiles; extra == 'nn'")
    publish(2)
    poetry = """[tool.poetry.dependencies]
        pips = { version = "^1", extras = ["nn"], python = "^3.9" }
        absent-a = { version = "*", markers = "os_name == 'nt' or os_name == 'java'" }
        absent-b = { version = "*", python = "<3.8" }
        absent-c = { version = "*", platform = "win32" }
        absent-d = { version = "*", optional = true }"""
    assert installed(version_of({"pyproject.toml": poetry})) == {"pips-1.5", "tiles-1"}


def test_a_version_of_the_earlier_release_keeps_its_packages_and_can_be_installed_again():
    digest = publish(1, "tiles")
    make_wheel("mine/source/wheels", 3)
    stored = f"# locked\n-f wheels\n# files 1234\npips==3\ntiles==1 --hash=sha256:{digest}\n"
    version = replace(version_of({"requirements.txt": "absent"}), requirements=stored)
    assert installed(version) == {"pips-3", "tiles-1"}
    key = "\n".join([sys.implementation.cache_tag, sysconfig.get_platform(), "", stored])
    assert packages_folder(version).name == hashlib.sha256(key.encode()).hexdigest()[:16]


def test_a_line_that_uv_cant_read_is_reported_with_its_place():
    with pytest.raises(UvFailed, match=r"requirements\.txt.*pips = 1"):
        installed(version_of({"requirements.txt": "pips = 1"}))


def test_a_league_and_its_cluster_play_the_versions_that_were_accepted(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        cluster = Cluster(tmp_path_factory.mktemp("cluster"), stack)
        cluster.add_worker()  # It starts while the bots are submitted.
        arena("league", "init", "league", *TINY)
        write("league/league.toml", "sandbox = false\ndeals = 1\nrules = { target = 10 }")
        write("mine/bot.py", TELLS_VERSION)
        write("mine/requirements.txt", "pips>5")
        refusal = arena("submit", "mine", "--league", "league", status=1)
        assert "pips>5" in refusal.stdout + refusal.stderr
        write("mine/requirements.txt", "pips")
        for source in ("mine", "heavy"):
            arena("submit", source, "--league", "league")
        publish(2)
        arena("league", "run", "league", "--cluster", cluster.address)
    assert notes_of("mine", exported("league")) == {"1 True"}


@needs("bwrap")
def test_a_packages_own_build_cant_reach_another_bots_packages():
    write("rival/bot.py", TELLS_VERSION)
    write("rival/requirements.txt", "--no-index\n-f wheels\npips")
    make_wheel("rival/wheels", 1)
    rival = find_bot("rival", sandboxed=True).version
    installed(rival)
    theirs = packages_folder(rival) / "pips.py"

    write("mine/bot.py", TELLS_VERSION)
    write("mine/requirements.txt", "--no-index\n-e ./source")
    make_source("mine/source", 2, f"assert not os.path.exists({str(theirs)!r})")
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


def test_without_a_network_a_bot_may_bring_all_its_wheels(monkeypatch, served):
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{served}/index")
    publish(4)
    make_wheel("mine/source/wheels", 3)
    version = version_of({"requirements.txt": "-f wheels\npips"})
    assert "pips==3" in trio.run(install_packages, version, run_uv, True)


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
@pytest.mark.parametrize("own_index", [None], ids=["the usual index"])
def test_a_neural_bot_plays_in_a_leagues_sandbox_on_one_thread(own_index):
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
