"""Installing a version's Python packages with uv, as a build, into a folder that no other bot's build can reach."""

import hashlib
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from arena.errors import InputError
from arena.files import remove_folder, write_atomically
from arena.programs.manifest import expand
from arena.programs.requirements import ASKED, MAX_BYTES, REMOTE, Inputs, interpreter_of
from arena.programs.versions import PACKAGES, SOURCE, Version

_LOCKED = "# locked\n"  # The exact versions follow it.
_ALL_INPUTS = "-r requirements.txt -r pyproject.toml -r arena-pins.txt --override arena-overrides.txt"
# The arena is always there, and a registry's package of that name would be a stranger's.
_NO_ARENA = "domino-arena; python_version < '0'"
_WORK = ".uv"  # Inside the folder that is being filled, since a sandboxed build can write nowhere else.
# Python reads .pth files only in its own site folders, and some packages don't work without theirs.
_SITECUSTOMIZE = "import os\nimport site\n\nsite.addsitedir(os.path.dirname(__file__))\n"


# It runs a command in a folder, with some variables, under a build's limits and sandbox.
RunBuild = Callable[[Sequence[str], Path, dict[str, str]], Awaitable[None]]

# The cache is the build's own and is thrown away: a shared one would let a build plant code in another bot.
_UV_VARIABLES = {"UV_CACHE_DIR": ".cache", "UV_PYTHON_DOWNLOADS": "never", "UV_NO_PROGRESS": "1", "NO_COLOR": "1"}


class SpoiledPackages(Exception):
    """Its requirements can't be used, or a package's own build interfered with the installing."""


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
    draft, inputs = parent / "draft", _inputs_of(version)
    flags = [f"--extra={extra}" for extra in inputs.extras] + (["--offline"] if offline else [])

    async def uv(command: str) -> None:
        from uv import find_uv_bin

        python = expand((interpreter_of(version.manifest),))[0]
        words = [*command.split(), *flags, "--python", python, "--directory", _WORK, "--quiet"]
        await run_build((find_uv_bin(), *words), draft, _UV_VARIABLES)

    remove_folder(parent)
    parent.mkdir(mode=0o700)  # A build could leave a set-user-id program.
    try:
        _prepare(inputs, draft)
        pins = locked.splitlines()[1:] if locked.startswith(ASKED) else []
        if "uv.lock" in inputs.files:
            await uv("export --frozen --no-dev --no-emit-project --prune domino-arena -o arena-out.txt")
            pins += _take_pins(draft)
        _hold_to(pins, draft)
        if offline and inputs.files <= {"uv.lock"}:  # Nothing can be fetched, so the arena's packages must be enough.
            await uv(f"pip install --dry-run {_ALL_INPUTS}")
            locked = ""
        else:
            if locked.startswith(ASKED) and _LOCKED not in locked:
                await uv(f"pip compile -o arena-out.txt {_ALL_INPUTS.replace('-r ', '')}")
                chosen = _take_pins(draft)
                _hold_to(pins + chosen, draft)
                locked += _LOCKED + "\n".join(chosen)
            # It plays read-only, so without bytecode every launch would compile its imports again.
            await uv(f"pip install --target .. --compile-bytecode --link-mode hardlink {_ALL_INPUTS}")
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


def _inputs_of(version: Version) -> Inputs:
    inputs = Inputs(version.folder / SOURCE)
    try:
        if version.requirements.startswith(ASKED):
            inputs.add_bot(version.manifest)
        else:  # An earlier release stored a whole requirements.txt.
            inputs.add_text("requirements.txt", version.requirements)
    except InputError as error:
        raise SpoiledPackages(str(error)) from None
    return inputs


def _prepare(inputs: Inputs, draft: Path) -> None:
    """Write the copy that uv reads, before any of the bot's code has run there."""
    import tomlkit  # It is slow to import, and seldom needed.

    # pip looks in every index, whereas uv's own setting means the first that has the package.
    strategy = "first-index" if "index" in inputs.uv else "unsafe-best-match"
    # The empty workspace keeps uv from looking for one in the folders above.
    settings = {"index-strategy": strategy, "workspace": {}} | inputs.uv
    pyproject = tomlkit.dumps({"project": inputs.project, "tool": {"uv": settings}})
    texts = inputs.texts | {"pyproject.toml": pyproject}
    for name in inputs.files | texts.keys():
        path = draft / _WORK / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name in texts:
            path.write_text(texts[name], "utf-8")
        else:
            shutil.copy(inputs.folder / name, path)
    (draft / "sitecustomize.py").write_text(_SITECUSTOMIZE)


def _hold_to(pins: list[str], draft: Path) -> None:
    """A branch may have moved since it was locked, so its commit must override it."""
    overrides = [_NO_ARENA, *(pin for pin in pins if " @ git+" in pin)]
    write_atomically(draft / _WORK / "arena-pins.txt", "\n".join(pins).encode())
    write_atomically(draft / _WORK / "arena-overrides.txt", "\n".join(overrides).encode())


def _take_pins(draft: Path) -> list[str]:
    """Return the exact versions that uv wrote. The bot's own files need no pin, since its hash covers them."""
    path = draft.resolve() / _WORK / "arena-out.txt"
    # A package's own build may have run by now, and put anything in the file's place.
    if os.path.realpath(path) != str(path) or not path.is_file() or path.stat().st_size > 16 * MAX_BYTES:
        raise SpoiledPackages("One of its packages spoiled the list of versions while it was being built.")
    lines = path.read_text("utf-8", "replace").replace("\\\n", " ").splitlines()
    path.unlink()
    return [line for line in lines if re.match(rf"[\w.-]+(==| @ {REMOTE})", line)]


def _key(version: Version, requirements: str) -> str:
    """Packages fit only one kind of Python and machine."""
    python = interpreter_of(version.manifest)
    other = "" if python == "{python}" else os.path.realpath(shutil.which(python) or python)
    text = "\n".join([sys.implementation.cache_tag, sysconfig.get_platform(), other, requirements])
    return hashlib.sha256(text.encode()).hexdigest()[:16]
