import bz2
import contextlib
import gzip
import http.server
import io
import os
import random
import shutil
import struct
import subprocess
import sys
import tarfile
import threading
import zipfile
from functools import partial
from pathlib import Path

import pytest

from arena.errors import InputError
from arena.programs.contents import digest_folder, list_files
from arena.programs.copying import copy_source
from arena.programs.sources import read_submitted_source
from arena.values import parse_toml
from tests.programs.inputs import BOT, LIMITS, MANIFEST, committed, find_bot, folder, git, unpacked, zipped
from tests.support import FIRST_MOVE_BOT, needs, write

RESULTS = bytes(68) + b"domi"  # The header of a results.db ends so.


def refusal(source):
    with pytest.raises(InputError) as caught:
        unpacked(source)
    return str(caught.value)


@needs("git")
def test_a_folder_its_zip_its_tar_and_its_repository_are_one_bot():
    sources = BOT | {"bot.toml": MANIFEST + "build = 'true'", ".gitignore": "venv/\ntarget/\n/player\n"}
    folder("mine", sources | {"target/old": "", "player": "\x7fELF", "venv/pyvenv.cfg": "", "venv/lib/big.py": ""})
    Path("mine/venv/python").symlink_to(sys.executable)
    url = committed("mine")
    forms = ["mine", url, *(shutil.make_archive("packed", kind, ".", "mine") for kind in ("zip", "gztar"))]
    results = list(map(unpacked, forms))
    assert {result.sha256 for result in results} == {unpacked(folder("clean", sources)).sha256}
    assert all(list_files(result.folder / "source") == sorted(sources) for result in results)


def test_what_is_stored_is_what_is_hashed():
    result = unpacked(zipped("a.zip", BOT | {"hidden/results.db": RESULTS, "hidden/weights.txt": ""}))
    assert list_files(result.folder / "source") == [*sorted(BOT), "hidden/weights.txt"]
    assert result.sha256 == digest_folder(result.folder / "source")
    assert result.notices() == ["hidden/results.db is left out, because it belongs to a tournament's results."]


def test_a_database_of_the_bots_own_is_kept_whatever_it_is_called():
    files = BOT | {"data/results.db": "SQLite format 3", "data/weights.txt": ""}
    assert list_files(unpacked(folder("mine", files)).folder / "source") == sorted(files)


@pytest.mark.parametrize("environment", [".venv", "env"])
def test_a_command_in_a_virtual_environment_is_told_that_it_is_left_out(environment):
    files = {"bot.toml": f"run = '{environment}/bin/python bot.py'", f"{environment}/pyvenv.cfg": ""}
    said = refusal(folder("mine", BOT | files | {f"{environment}/bin/python": ""}))
    assert f"{environment} is left out" in said
    assert "requirements.txt" in said


@pytest.mark.parametrize(
    "names",
    [
        ["Ada_7_assignsubmission_file/entry.zip", "Bo_8_assignsubmission_file/bot.py"],
        ["ada_7_701_entry.zip", "bo_LATE_8_702_bot.py"],
    ],
)
def test_a_whole_class_is_not_one_bot(names):
    assert "league import" in refusal(zipped("all.zip", dict.fromkeys(names, FIRST_MOVE_BOT)))


def test_names_in_an_old_code_page_are_pointed_out():
    packed = Path(zipped("a.zip", BOT | {"pe_as.py": ""})).read_bytes()
    Path("old.zip").write_bytes(packed.replace(b"pe_as", "peões".encode("cp850")))
    assert "old Windows code page" in unpacked("old.zip").notices()[0]
    assert not unpacked(zipped("new.zip", BOT | {"peões.py": ""})).notices()


@pytest.mark.parametrize("kind", ["gz", "bz2", "xz"])
@pytest.mark.parametrize("damage", [lambda data: data[:-400], lambda data: data[:-400] + bytes(9) + data[-391:]])
def test_a_damaged_tar_is_named(kind, damage):
    Path(folder("mine", BOT), "noise").write_bytes(random.Random(0).randbytes(150_000))
    with tarfile.open(path := Path(f"a.tar.{kind}"), f"w:{kind}") as archive:
        archive.add("mine")
    path.write_bytes(damage(path.read_bytes()))
    assert refusal(path).startswith(f"{path} can't be read")


def test_a_zip_that_claims_zstandard_and_is_not_is_named():
    packed = bytearray(Path(zipped("a.zip", BOT, zipfile.ZIP_STORED)).read_bytes())
    packed[packed.index(b"PK\1\2") + 10] = 93
    Path("a.zip").write_bytes(packed)
    assert refusal("a.zip").startswith("a.zip can't be read")


def zip_with_false_size():
    """Its member says that it is ten bytes, and zipfile would inflate all of it before it looks."""
    packed = bytearray(Path(zipped("a.zip", {"bot.py": b""}, zipfile.ZIP_STORED)).read_bytes())
    bomb, directory = bz2.BZ2Compressor(), packed.index(b"PK\1\2")
    content = b"".join(bomb.compress(bytes(1 << 20)) for _ in range(300)) + bomb.flush()
    packed[directory + 10] = zipfile.ZIP_BZIP2
    struct.pack_into("<II", packed, directory + 20, len(content), 10)
    struct.pack_into("<I", packed, len(packed) - 6, directory + len(content))
    Path("a.zip").write_bytes(packed[:directory] + content + packed[directory:])
    return "a.zip"


def tar_with_an_endless_name():
    header = tarfile.TarInfo("name")
    header.type, header.size = tarfile.GNUTYPE_LONGNAME, 2**32
    Path("a.tgz").write_bytes(gzip.compress(header.tobuf()) + gzip.compress(b"x" * 2**20) * 4096)
    return "a.tgz"


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (zip_with_false_size, "MiB of memory"),
        (tar_with_an_endless_name, "over 5 MB"),
        (lambda: zipped("a.zip", {"bot.toml": "x." * 40_000 + "x = 1"}), "dotted parts"),
        (lambda: zipped("a.zip", {"bot.toml": "run = " + "[" * 100_000}), "isn't valid TOML"),
        (lambda: zipped("a.zip", {"bot.toml": f"run = '{'x' * 200_000}'"}), "over 64 KiB"),
    ],
)
def test_a_bomb_is_refused_within_the_unpackers_memory_and_time(make, reason):
    with pytest.raises(InputError, match=reason):
        copy_source(read_submitted_source(make()), Path(), LIMITS)
    assert len(os.listdir()) == 1


def test_a_gitignore_that_would_take_years_to_match_is_passed_over():
    files = {"bot.toml": MANIFEST + "build = 'true'", ".gitignore": "*a" * 40 + "b", "a" * 200: ""}
    assert copy_source(read_submitted_source(zipped("a.zip", BOT | files)), Path()).manifest.build


@pytest.mark.parametrize("form", ["{} = 1", "[{}]", "x = {{ y = 1, {} = 1 }}"])
@pytest.mark.parametrize("part", ["a", " 'a' ", '"a\\".b"'])
def test_every_form_of_a_long_key_is_refused(form, part):
    assert parse_toml(form.format(".".join([part] * 32)).encode(), "file")
    with pytest.raises(InputError, match="dotted parts"):
        parse_toml(form.format(".".join([part] * 33)).encode(), "file")


@contextlib.contextmanager
def static_host(handler=http.server.SimpleHTTPRequestHandler):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=".")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@needs("git")
def test_unusual_repositories_work_or_name_the_cause(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    wanted = unpacked(folder("plain", BOT)).sha256
    assert unpacked(committed(folder("long", BOT), "--object-format=sha256")).sha256 == wanted
    url = committed("plain")
    git("plain", "update-server-info")
    with static_host() as address:
        assert unpacked(f"{address}/plain/.git").sha256 == wanted
    git("plain", "symbolic-ref", "HEAD", "refs/heads/master")
    assert unpacked(url).sha256 == wanted
    git("plain", "branch", "other", "main")
    assert "#main, #other" in refusal(url)
    git("long", "update-index", "--add", "--cacheinfo", f"160000,{'1' * 64},engine")
    git("long", "commit", "-qm", "second")
    assert "Submodules aren't fetched, so engine" in unpacked("long#main").notices()[0]
    subprocess.run(["git", "init", "-q", "--bare", "empty"], check=True)
    assert "is empty" in refusal("empty")


@needs("git")
def test_a_repository_takes_any_revision_and_is_named_after_its_folder(monkeypatch):
    url = committed(folder("mine", BOT))
    first = git("mine", "rev-parse", "HEAD")
    git("mine", "tag", "-am", "v1", "v1")
    git("mine", "branch", "peões")
    git("mine", "commit", "--allow-empty", "-qm", "second")
    monkeypatch.chdir("mine")
    for revision in ("HEAD~1", "main^", "v1", ":/first", "peões", first[:7]):
        assert unpacked(f".#{revision}").commit == unpacked(f"{url}#{revision}").commit == first
    assert unpacked(".#HEAD@{1}").commit == first
    assert {find_bot(source).name for source in (".#v1", "./#v1", ".git#v1", "../mine#HEAD~1")} == {"mine"}
    for revision in ("HEAD~2", "^HEAD", "main:refs/heads/other"):
        assert f"no commit {revision}" in refusal(f".#{revision}")
        assert f"no commit {revision}" in refusal(f"{url}#{revision}")


@needs("git")
def test_git_never_asks_for_a_password(monkeypatch, tmp_path):
    class Private(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()

    write("ask", f"#!/bin/sh\ntouch {tmp_path}/asked").chmod(0o755)
    for key, value in {"GIT_ASKPASS": tmp_path / "ask", "GIT_CONFIG_GLOBAL": os.devnull, "no_proxy": "*"}.items():
        monkeypatch.setenv(key, str(value))
    with static_host(Private) as address:
        assert "It is private" in refusal(f"{address}/bot.git")
    assert not Path("asked").exists()


@pytest.mark.parametrize("name", ["bot.TOML", "Bot.toml.txt"])
def test_a_misnamed_manifest_is_found_where_it_is(name):
    folder("mine", {name: MANIFEST + "name = 'Found'", "bot.py": ""})
    assert find_bot("mine").name == find_bot(f"mine/{name}").name == unpacked("mine").manifest.name == "Found"


@pytest.mark.parametrize("line", ["build = 'cc a.c | tee log'", "build = 'make > log'", "run = 'a && b'"])
def test_a_command_for_a_shell_is_told_that_there_is_none(line):
    manifest = line if line.startswith("run") else MANIFEST + line
    assert "there is no shell" in refusal(folder("mine", {"bot.toml": manifest}))
    assert unpacked(folder("mine", {"bot.toml": "run = \"sh -c 'a | b' '>'\""})).run == ("sh", "-c", "a | b", ">")


def test_a_file_that_hides_one_of_pythons_modules_is_named_only_if_it_would_run():
    folder("here", {"mine.py": "import queue\n" + FIRST_MOVE_BOT, "queue.py": "", "this.py": FIRST_MOVE_BOT})
    assert find_bot("here/mine.py").name == "mine"
    write("here/queue.py", FIRST_MOVE_BOT)
    with pytest.raises(InputError, match=r"Rename queue\.py"):
        find_bot("here/mine.py")
    write("here/random.py", FIRST_MOVE_BOT)
    with pytest.raises(InputError, match=r"Rename random\.py"):
        find_bot("here/this.py")
    assert "Rename random.py" in refusal("here/random.py")


def test_a_hard_link_to_itself_keeps_its_content():
    with tarfile.open("a.tar", "w") as archive:
        member = tarfile.TarInfo("bot.py")
        member.size = 2
        archive.addfile(member, io.BytesIO(b"#\n"))
        member.type, member.linkname, member.size = tarfile.LNKTYPE, "bot.py", 0
        archive.addfile(member)
    assert Path(unpacked("a.tar").folder, "source/bot.py").read_text() == "#\n"
