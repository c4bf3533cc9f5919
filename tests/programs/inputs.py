"""Sources for the tests of this folder and of leagues."""

import contextlib
import subprocess
import tempfile
import zipfile
from pathlib import Path

from arena.programs.archives import SizeLimits
from arena.programs.cache import hold_version
from arena.programs.copying import _Copier
from arena.programs.sources import read_bot_name, read_submitted_source
from arena.programs.versions import Bot
from arena.progress import ignore
from tests.support import FIRST_MOVE_BOT, write

MANIFEST = 'run = "{python} bot.py"\n'
BOT = {"bot.toml": MANIFEST, "bot.py": FIRST_MOVE_BOT}
# Its program finds its library by the path at which it was linked, and its rule never looks out of date.
LINKED_BOT = {
    "bot.toml": 'build = "make"\nrun = "./start {python}"',
    "bot.py": FIRST_MOVE_BOT,
    "Makefile": "start:\n\tcc -shared -fPIC -o libx.so x.c\n\tcc -o start start.c -L. -lx -Wl,-rpath,$(CURDIR)\n",
    "x.c": 'const char *script = "bot.py";\n',
    "start.c": "#include <unistd.h>\nextern const char *script;\n"
    "int main(int n, char **w) { return execl(w[1], w[1], script, (char *)0); }\n",
}


def folder(name, files):
    for member, text in files.items():
        write(Path(name, member), text)
    return name


def zipped(name, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(name, "w", method) as archive:
        for member, content in files.items():
            archive.writestr(member, content)
    return name


def git(repository, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", "-C", repository, *identity, *words], text=True).strip()


def committed(repository, *init_flags):
    git(repository, "init", "-q", "-b", "main", *init_flags)
    git(repository, "add", ".")
    git(repository, "commit", "-qm", "first")
    return Path(repository).resolve().as_uri()


LIMITS = SizeLimits(5, 500)


def unpacked(source):
    """Copy it as a submission, but in this process, which is quicker and has no limit on memory or time."""
    folder = Path(tempfile.mkdtemp(dir=".")).resolve()
    (folder / "scratch").mkdir()
    return _Copier(read_submitted_source(str(source)), folder, LIMITS, True).copy(folder / "scratch")


@contextlib.contextmanager
def held(spec, sandboxed=False, report=ignore):
    """Give the bot that a run would play, unbuilt."""
    name, source = read_bot_name(str(spec))
    with contextlib.ExitStack() as until:
        yield Bot.of(hold_version(source, sandboxed, until, report), name)


def find_bot(spec, sandboxed=False):
    with held(spec, sandboxed) as bot:
        return bot
