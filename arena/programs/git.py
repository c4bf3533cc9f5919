"""One commit's files from a git URL.

Nothing is checked out, so no hook, filter or submodule runs. git itself runs as the organiser, whose
credentials a private repository needs.
"""

import os
import re
import resource
import shutil
import subprocess
import tarfile
from pathlib import Path

from arena.errors import ArenaError, InputError
from arena.programs.archives import take_tar
from arena.programs.limited_folder import LimitedFolder

_SECONDS = 300
_SETTINGS = ("core.hooksPath=/dev/null", "fetch.unpackLimit=1", "gc.auto=0", "maintenance.auto=false")
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1"}
# These outrank the repository's own attributes, so its files come out exactly as committed.
_ATTRIBUTES = "* -export-ignore -export-subst -filter -ident -text -eol -working-tree-encoding\n"


def is_git_url(source: str) -> bool:
    place, has_ref, _ = source.partition("#")
    if os.path.exists(source):
        return os.path.isfile(Path(source, "HEAD")) and os.path.isdir(Path(source, "objects"))
    return bool(re.match(r"[a-z+]+://|[\w.-]+@[\w.-]+:", place)) or (bool(has_ref) and os.path.isdir(place))


def take_git(source: str, destination: LimitedFolder, scratch: Path) -> str:
    """Returns the commit. `scratch` is a new folder to fetch into."""
    if not shutil.which("git"):
        raise ArenaError("A git URL needs git. Install it, as with: sudo apt install git")
    url, _, ref = source.partition("#")
    if not re.fullmatch(r"(\w[\w./@+-]*)?", ref):
        raise InputError(f"{ref!r} isn't the name of a branch, a tag or a commit.")
    git = ["git", f"--git-dir={scratch}", *(word for setting in _SETTINGS for word in ("-c", setting))]
    env = {key: value for key, value in os.environ.items() if key != "GIT_WORK_TREE"} | _ENVIRONMENT

    def limit_size() -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (destination.max_bytes, destination.max_bytes))

    def run(*words: str) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [*git, *words],
                env=env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_SECONDS,
                preexec_fn=limit_size,
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"git took more than {_SECONDS} s to fetch it.") from None

    run("init", "--quiet", "--bare", "--template=")
    fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")
    wanted = "FETCH_HEAD"
    fetched = run(*fetch, "--depth=1", "--", url, ref or "HEAD")
    if fetched.returncode and re.fullmatch(r"[0-9a-f]{4,64}", ref):
        # A short commit id can be found only in the whole history.
        fetched, wanted = run(*fetch, "--", url, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"), ref
    if fetched.returncode:
        destination.require_room(0, 1 + sum(path.stat().st_size for path in scratch.glob("objects/pack/*")))
        raise InputError(f"git can't fetch it:\n{fetched.stderr.strip()[-600:]}")
    commit = run("rev-parse", "--verify", "--quiet", f"{wanted}^{{commit}}").stdout.strip()
    if not commit:
        raise InputError(f"The repository has no commit {ref}.")
    (scratch / "info").mkdir(exist_ok=True)
    (scratch / "info" / "attributes").write_text(_ATTRIBUTES)
    command = [*git, "archive", "--format=tar", commit]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as archive:
        assert archive.stdout
        try:
            take_tar(archive.stdout, destination)
            archive.stdout.read()
        except tarfile.TarError:
            raise InputError(f"The commit {commit} has no files that git can export.") from None
    if archive.returncode:
        raise InputError(f"git can't export the files of commit {commit}.")
    return commit
