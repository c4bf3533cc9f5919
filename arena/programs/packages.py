"""Installing a version's Python packages with uv, as a build, into a folder that no other bot's build can reach."""

import hashlib
import os
import shutil
import sys
import sysconfig
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from arena.files import remove_folder, write_atomically
from arena.programs.manifest import expand
from arena.programs.requirements import MAX_BYTES, interpreter_of, local_files
from arena.programs.versions import PACKAGES, SOURCE, Version

_LOCKED = "# locked\n"
_WORK = ".uv"  # Inside the folder that is being filled, since a sandboxed build can write nowhere else.
# Python reads .pth files only in its own site folders, and some packages don't work without theirs.
_SITECUSTOMIZE = "import os\nimport site\n\nsite.addsitedir(os.path.dirname(__file__))\n"


# It runs a command in a folder, with some variables, under a build's limits and sandbox.
RunBuild = Callable[[Sequence[str], Path, dict[str, str]], Awaitable[None]]

# The cache is the build's own and is thrown away: a shared one would let a build plant code in another bot.
_UV_VARIABLES = {"UV_CACHE_DIR": ".cache", "UV_PYTHON_DOWNLOADS": "never", "UV_NO_PROGRESS": "1", "NO_COLOR": "1"}


class SpoiledPackages(Exception):
    """A package's own build interfered with the installing."""


def packages_folder(version: Version) -> Path | None:
    """Say where its packages are, or will be once they are installed. None means that it needs none."""
    locked = _locked_requirements(version)
    return version.folder / PACKAGES / _key(version, locked) if locked else None


def lacks_packages(version: Version) -> bool:
    folder = packages_folder(version)
    return folder is not None and not folder.is_dir()


async def install_packages(version: Version, run_build: RunBuild, offline: bool) -> str:
    """Install any that it lacks, and return its requirements locked to exact versions.

    `offline` says that builds have no network.
    """
    if not lacks_packages(version):
        return _locked_requirements(version)
    parent, locked = version.folder / PACKAGES, version.requirements
    draft, lines = parent / "draft", version.requirements.splitlines()
    options = [line for line in lines if line.startswith(("-", "# files")) and not line.startswith(("-c", "--constr"))]
    has_hashes = all("--hash" in line for line in lines if not line.startswith(("-", "#")))

    async def uv(arguments: str) -> None:
        from uv import find_uv_bin

        python = expand((interpreter_of(version.manifest),))[0]
        where = ("--python", python, "--directory", _WORK, "--quiet", "--link-mode", "hardlink")
        await run_build((find_uv_bin(), "pip", *arguments.split(), *where), draft, _UV_VARIABLES)

    remove_folder(parent)
    parent.mkdir(mode=0o700)  # A build could leave a set-user-id program.
    try:
        brings_files = _prepare(version, options, draft)
        if offline and not brings_files:  # Nothing can be fetched, so the arena's own packages must be enough.
            await uv("install --dry-run --offline -r requirements.txt")
            locked = ""
        else:
            inputs = "-r requirements.txt"
            if not locked.startswith(_LOCKED) and not has_hashes:
                await uv("compile --no-header --no-annotate -o pins.txt requirements.txt")
                locked, inputs = _LOCKED + "\n".join([*options, _read_pins(draft)]), "-r options.txt -r pins.txt"
            # It plays read-only, so without bytecode every launch would compile its imports again.
            await uv(f"install --target .. --compile-bytecode {inputs}")
            remove_folder(draft / _WORK)
            draft.rename(parent / _key(version, locked))
    finally:
        remove_folder(draft)
    write_atomically(_lock_path(version), locked.encode())
    return locked


def _locked_requirements(version: Version) -> str:
    """Return the requirements as they were locked, or as they were asked for if they haven't been."""
    if version.requirements and (path := _lock_path(version)).exists():
        return path.read_text("utf-8")
    return version.requirements


def _lock_path(version: Version) -> Path:
    return version.folder / PACKAGES / f"{_key(version, version.requirements)}.txt"


def _prepare(version: Version, options: list[str], draft: Path) -> bool:
    """Write all that uv reads, before any of the bot's code has run there. Return whether the bot brings files."""
    work, source = draft / _WORK, version.folder / SOURCE
    work.mkdir(parents=True)
    files = local_files(version.requirements.splitlines(), source)
    for name in files:
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / name, work / name)
    write_atomically(work / "requirements.txt", version.requirements.encode())
    write_atomically(work / "options.txt", "\n".join(options).encode())
    (draft / "sitecustomize.py").write_text(_SITECUSTOMIZE)
    return bool(files)


def _read_pins(draft: Path) -> str:
    """A package's own build may have run by now, and put anything in the file's place."""
    path = draft.resolve() / _WORK / "pins.txt"
    if os.path.realpath(path) != str(path) or not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise SpoiledPackages("One of its packages spoiled the list of versions while it was being built.")
    return path.read_text("utf-8", "replace")


def _key(version: Version, requirements: str) -> str:
    """Packages fit only one kind of Python and machine."""
    python = interpreter_of(version.manifest)
    other = "" if python == "{python}" else os.path.realpath(shutil.which(python) or python)
    text = "\n".join([sys.implementation.cache_tag, sysconfig.get_platform(), other, requirements])
    return hashlib.sha256(text.encode()).hexdigest()[:16]
