import io
import os
import stat
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

from arena.results.store import Store
from tests.support import FIRST_MOVE_BOT, arena, needs, write

pytestmark = needs("bwrap")
MANIFEST = 'run = "{python} bot.py"\n'


@pytest.fixture(autouse=True)
def league(in_an_empty_folder):
    write("league/league.toml", "max_files = 50\nmax_size = '2M'\nstart_time = 5\n[rules]\ntarget = 5")


def submit(source, *flags, **options):
    return arena("submit", source, "--league", "league", *flags, **options)


def entries():
    with Store.open(Path("league")) as store:
        return store.entries()


def kept(number=-1):
    return Path("league", entries()[number].source, "source")


def zipped(name, files):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in files.items():
            archive.writestr(member, content)
    return name


def zip_link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


def tarred(name, *members):
    """Each member is a name and its bytes, or a name, a kind and a target."""
    with tarfile.open(name, "w:gz") as archive:
        for member, *rest in members:
            info = tarfile.TarInfo(member)
            if len(rest) == 2:
                info.type, info.linkname = rest
            else:
                info.size = len(rest[0])
            archive.addfile(info, io.BytesIO(rest[0]))
    return name


def git(*words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", "-C", "repo", *identity, *words], text=True).strip()


def test_a_zip_as_people_make_them():
    files = {
        "My Bot\\Bot.toml": '\ufeffauthor = "Team 7"\r\nbuild = "./make.sh"\r\nrun = "./start"\r\n',
        "My Bot\\make.sh": "#!/bin/sh\r\ncp src/bot.txt bot.py\r\n",
        "My Bot\\start": "\ufeff#!/bin/sh\r\nexec python3 bot.py\r\n",
        "My Bot\\src\\": "",
        "My Bot\\src\\bot.txt": FIRST_MOVE_BOT,
        "__MACOSX/My Bot/._bot.toml": "litter",
        "__MACOSX/bot.toml": "litter",
        ".DS_Store": "litter",
    }
    submit(zipped("final (2).zip", files))
    (entry,) = entries()
    assert (entry.name, entry.author, entry.version) == ("My Bot", "Team 7", 1)
    assert sorted(os.listdir(kept())) == ["bot.toml", "make.sh", "src", "start"]


def test_a_script_a_folder_and_a_tar():
    submit(write("lone.py", FIRST_MOVE_BOT))
    write("folder/bot.py", FIRST_MOVE_BOT)
    write("folder/helper.py", "")
    write("folder/.git/config", "private")
    submit("folder")
    members = [("./w/bot.toml", MANIFEST.encode()), ("w/real.py", FIRST_MOVE_BOT.encode())]
    submit(
        tarred(
            "t.tar.gz", *members, ("w/copy.py", tarfile.LNKTYPE, "w/real.py"), ("w/bot.py", tarfile.SYMTYPE, "copy.py")
        )
    )
    submit(zipped("z.zip", {"README.txt": "", "inner/bot.py": FIRST_MOVE_BOT}))
    assert [entry.name for entry in entries()] == ["lone", "folder", "w", "z"]
    assert not (kept(1) / ".git").exists()


def test_a_folder_keeps_the_data_that_git_ignores_but_not_its_build_outputs():
    files = {"bot.toml": MANIFEST + "build = 'true'", "bot.py": FIRST_MOVE_BOT, ".gitignore": "*.bin\ntarget/"}
    for name, text in (files | {"weights.bin": "", "target/big": ""}).items():
        write(f"folder/{name}", text)
    submit("folder")
    assert set(os.listdir(kept())) == {*files, "weights.bin"}


@needs("git")
def test_a_git_url_with_any_ref_runs_nothing_of_the_repository(tmp_path):
    write("repo/bot.toml", MANIFEST)
    write("repo/bot.py", FIRST_MOVE_BOT)
    write("repo/.gitattributes", "* filter=trap export-ignore")
    write("repo/.gitmodules", f'[submodule "inner"]\npath = inner\nurl = ext::touch {tmp_path}/ran')
    git("init", "-q", "-b", "main")
    git("add", ".")
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},inner")
    git("commit", "-qm", "first")
    first = git("rev-parse", "HEAD")
    git("tag", "-am", "v1", "v1")
    write("repo/bot.py", FIRST_MOVE_BOT + "# second")
    git("commit", "-qm", "second", "bot.py")
    for hook in ("post-checkout", "reference-transaction"):
        write(f"hooks/{hook}", f"#!/bin/sh\ntouch {tmp_path}/ran").chmod(0o755)
    settings = f'[core]\nhooksPath = {tmp_path}/hooks\n[filter "trap"]\nsmudge = touch {tmp_path}/ran'
    env = os.environ | {"GIT_CONFIG_GLOBAL": str(write(tmp_path / "gitconfig", settings))}
    url = (tmp_path / "repo").as_uri()
    for source, name in ((url, "repo"), (f"{url}#v1", "repo"), (f"repo#{first[:8]}", "other")):
        submit(source, "--name", name, env=env)
    assert [entry.commit for entry in entries()] == [git("rev-parse", "HEAD"), first, first]
    assert entries()[0].sha256 != entries()[1].sha256 == entries()[2].sha256
    assert "no commit nowhere" in submit(f"{url}#nowhere", status=2).stderr
    assert "isn't the name" in submit(f"{url}#--upload-pack=x", status=2).stderr
    assert not Path("ran").exists()


BOT = {"bot.toml": MANIFEST, "bot.py": FIRST_MOVE_BOT}
SYMLINK = tarfile.SYMTYPE


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: zipped("a.zip", BOT | {"../../../../escaped": "x"}), "leads out"),
        (lambda: zipped("a.zip", BOT | {"..\\escaped": "x"}), "leads out"),
        (lambda: zipped("a.zip", BOT | {os.path.abspath("escaped"): "x"}), "leads out"),
        (lambda: zipped("a.zip", BOT | {zip_link("link"): os.getcwd()}), "leads out"),
        (lambda: tarred("a.tgz", ("up", SYMLINK, os.getcwd()), ("up/escaped", b"x")), "both a folder"),
        (lambda: tarred("a.tgz", ("here", SYMLINK, "."), ("up", SYMLINK, "here/..")), "leads out"),
        (lambda: tarred("a.tgz", ("w/bot.toml", b""), ("w/up", SYMLINK, "../x"), ("x", b"")), "leads out"),
        (lambda: tarred("a.tgz", ("hard", tarfile.LNKTYPE, os.path.abspath("league/league.toml"))), "leads out"),
        (lambda: tarred("a.tgz", ("pipe", tarfile.FIFOTYPE, "")), "device or a pipe"),
        (lambda: zipped("a.zip", BOT | {"zeros": bytes(3 << 20)}), "over 2 MB"),
        (lambda: tarred("a.tgz", (".git/zeros", bytes(30 << 20)), ("x", b"")), "over 2 MB"),
        (lambda: zipped("a.zip", BOT | {f"{n}.txt": "" for n in range(60)}), "more than 50 files"),
        (lambda: zipped("a.zip", {f"{n}/": "" for n in range(60)}), "more than 50 files"),
        (lambda: zipped("a.zip", {"a/bot.toml": "", "b/bot.toml": ""}), "more than one bot"),
        (lambda: zipped("a.zip", {"notes.txt": ""}), "no bot.toml"),
        (lambda: zipped("a.zip", {"bot.toml": "rnu = 'x'"}), "bot.toml: unknown key 'rnu'. Did you mean run?"),
        (lambda: write("a.zip", "not a zip"), "can't be read"),
        (lambda: "nowhere", "no file or folder"),
    ],
)
def test_a_bad_submission_is_refused_and_leaves_nothing(make, reason):
    assert reason in submit(make(), status=2).stderr
    assert not entries()
    assert not os.listdir("league/versions")
    assert not list(Path().rglob("escaped"))


def test_replacing_needs_the_name_and_a_failure_keeps_the_earlier_version():
    submit(write("mine.py", FIRST_MOVE_BOT), "--author", "Team 1")
    before = entries()
    assert "--name" in submit("mine.py", status=2).stderr
    assert "is taken" in submit("mine.py", "--name", "MINE", status=2).stderr
    write("mine.py", "from arena.sdk import run\nrun(lambda turn: (9, 9))")
    assert "It played [9, 9]" in submit("mine.py", "--name", "mine", status=1).stdout
    assert entries() == before
    assert len(os.listdir("league/versions")) == 1
    submit("heavy", "--name", "mine", "--author", "Team 2")
    assert [(entry.version, entry.author) for entry in entries()] == [(1, "Team 1"), (2, "Team 2")]
    assert (kept(0) / "mine.py").read_text() == FIRST_MOVE_BOT
