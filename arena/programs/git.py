"""This file fetches one commit's files from a git URL.

Nothing is checked out, so no hook, filter or submodule runs. git itself runs as the organiser, whose
credentials a private repository needs. The caller limits the time, and has no terminal for git to ask at.
"""

import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

from arena.errors import ArenaError, InputError
from arena.programs.archives import LimitedFolder, take_tar
from arena.system import host
from arena.system.cleanup import set_limit

_SETTINGS = ("core.hooksPath=/dev/null", "fetch.unpackLimit=1", "gc.auto=0", "maintenance.auto=false", "pack.threads=1")
_NO_MONITOR = "core.fsmonitor=false"  # A repository's own settings could name a program there.
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "0"}
# These outrank the repository's own attributes, so its files come out exactly as committed.
_ATTRIBUTES = "* -export-ignore -export-subst -filter -ident -text -eol -working-tree-encoding\n"
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")
_REF_PREFIXES = ("", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/")  # git tries them in this order.
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_MOST_MEMORY = 2 << 30
_LFS_POINTER = b"version https://git-lfs"


def take_git(source: str, destination: LimitedFolder, scratch: Path) -> str:
    """Put the commit's files in `destination`, and return the commit. `scratch` is a new folder to fetch into."""
    if not shutil.which("git"):
        raise ArenaError("A git URL needs git. Install it, as with: sudo apt install git")
    url, _, ref = source.partition("#")
    if ref.startswith("-") or not ref.isprintable():
        raise InputError(f"{ref!r} isn't the name of a branch, a tag or a commit.")
    git = _Git(scratch, destination)
    commit = _fetch(git, url, ref)
    (git.folder / "info").mkdir(exist_ok=True)
    (git.folder / "info" / "attributes").write_text(_ATTRIBUTES)
    git.require("archive", "--format=tar", f"--output={scratch / 'commit.tar'}", commit)
    take_tar(scratch / "commit.tar", destination)
    if submodules := re.findall(r"^160000 .*?\t(.*)", git.require("ls-tree", "-r", commit), re.MULTILINE):
        destination.notes.append(
            f"Submodules aren't fetched, so {submodules[0]} is empty. Commit its files, or send a zip."
        )
    if pointer := next(filter(_is_lfs_pointer, destination.root.rglob("*")), None):
        destination.notes.append(f"Git LFS files aren't fetched, so {pointer.name} is only a pointer. Send a zip.")
    return commit


def _fetch(git: "_Git", url: str, ref: str) -> str:
    refs = {name: oid for oid, name in re.findall(r"^(\w+)\t(.+)", git.require("ls-remote", "--", url), re.MULTILINE)}
    branches = [name.removeprefix("refs/heads/") for name in refs if name.startswith("refs/heads/")]
    if not refs:
        raise InputError("The repository is empty. Push a commit to it.")
    if not ref and "HEAD" not in refs:
        if len(branches) != 1:
            choices = ", ".join(f"#{branch}" for branch in branches[:5]) or "#TAG"
            raise InputError(f"The repository's HEAD names no branch. End the URL with one of these: {choices}")
        ref = branches[0]
    is_sha256 = len(next(iter(refs.values()))) == 64
    git.require("init", "--quiet", "--bare", "--template=", f"--object-format={'sha256' if is_sha256 else 'sha1'}")
    ref = ref or "HEAD"
    if os.path.isdir(url):  # Only the repository itself knows such things as HEAD@{1}.
        wanted = _commit_of(git, ref, inside=url)
    else:
        wanted = next((prefix + ref for prefix in _REF_PREFIXES if prefix + ref in refs), ref)
    if wanted in refs or _COMMIT.fullmatch(wanted):
        for depth in (["--depth=1"], []):  # A static host can't cut history short.
            if not git.run(*_FETCH, *depth, "--", url, wanted).returncode:
                return _commit_of(git, "FETCH_HEAD")
    # Any other revision can be found only in the whole history.
    head = ["HEAD"] if "HEAD" in refs else []
    git.require(*_FETCH, "--", url, *head, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")
    if head:
        git.require("update-ref", "--no-deref", "HEAD", "FETCH_HEAD")
    return _commit_of(git, wanted)


def _commit_of(git: "_Git", revision: str, inside: str = "") -> str:
    found = revision
    for suffix in ("", "^{commit}"):  # These are two steps, since a search such as :/fix would swallow the suffix.
        found = git.run("rev-parse", "--verify", "--quiet", found + suffix, inside=inside).stdout.strip()
        if not _COMMIT.fullmatch(found):
            raise InputError(f"The repository has no commit {revision}.")
    return found


class _Git:
    def __init__(self, scratch: Path, destination: LimitedFolder) -> None:
        scratch.mkdir()
        self.folder = scratch / "repository"
        self._destination = destination
        self._most_bytes = destination.max_bytes + destination.max_files * 2048  # This allows for a tar's headers.

    def run(self, *words: str, inside: str = "") -> subprocess.CompletedProcess[str]:
        """Run git in the scratch repository, or else `inside` one on this machine."""
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        place = ["-C", inside, "-c", _NO_MONITOR] if inside else [f"--git-dir={self.folder}"]
        env = {key: value for key, value in os.environ.items() if key not in ("GIT_WORK_TREE", "GIT_DIR")}
        env |= _ENVIRONMENT | _NO_PROMPTS
        done = subprocess.run(
            ["git", *place, *settings, *words],
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            preexec_fn=self._limit,
        )
        if done.returncode == -signal.SIGXFSZ or f"died of signal {signal.SIGXFSZ:d}" in done.stderr:
            self._destination.require_room(0, self._most_bytes)
        return done

    def require(self, *words: str) -> str:
        done = self.run(*words)
        if not done.returncode:
            return done.stdout
        self._destination.require_room(0, sum(path.stat().st_size for path in self.folder.glob("objects/pack/*")))
        if re.search("prompts disabled|Authentication failed|Permission denied|Host key", done.stderr):
            advice = "It is private or misspelt, and git may ask nothing here. Give git a key or a stored password"
            raise InputError(f"git can't fetch it. {advice}, or send a zip.\n{done.stderr.strip()[-300:]}")
        raise InputError(f"git can't fetch it:\n{done.stderr.strip()[-600:]}")

    def _limit(self) -> None:
        host.die_with_parent()
        set_limit(resource.RLIMIT_FSIZE, self._most_bytes)
        set_limit(resource.RLIMIT_AS, _MOST_MEMORY)


def _is_lfs_pointer(path: Path) -> bool:
    return path.is_file() and path.stat().st_size < 200 and path.read_bytes().startswith(_LFS_POINTER)
