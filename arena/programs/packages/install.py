"""Installing a bot's requirements with uv, as builds, into a folder that no other bot's build can reach."""

import contextlib
import hashlib
import os
import shutil
import sys
import sysconfig
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

from arena.errors import InputError
from arena.files import Busy, locked, write_atomically
from arena.programs.bot import Bot
from arena.programs.packages.requirements import MAX_BYTES, interpreter_of, local_files
from arena.system.cleanup import remove_folder

RunBuild = Callable[[Bot], Awaitable[None]]

_LOCKED = "# locked\n"
_WORK = ".uv"  # Inside the folder that is being filled, since a sandboxed build can write nowhere else.
_KEPT_UNUSED_SECONDS = 7 * 24 * 3600
# Python reads .pth files only in its own site folders, and some packages don't work without theirs.
_SITECUSTOMIZE = "import os\nimport site\n\nsite.addsitedir(os.path.dirname(__file__))\n"


def installed_folder(bot: Bot, parent: Path) -> str:
    """Where `install_packages` has put these requirements, given as asked for or as locked."""
    bot = _with_lock(bot, parent) if bot.requirements else bot
    return str(parent.absolute() / _key(bot)) if bot.requirements else ""


async def install_packages(bot: Bot, parent: Path, run_build: RunBuild, offline: bool = False) -> Bot:
    """Returns the bot with its `packages`, and with its `requirements` locked to exact versions.

    `parent` is this bot's alone. `offline` says that builds have no network.
    """
    import trio  # Slow to import, and the process that unpacks a source needs only the rest of this package.

    if not bot.requirements:
        return bot
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # A build could leave a set-user-id program.
    while not (ready := _installed(bot, parent)):
        with contextlib.suppress(Busy), locked(parent):  # Another worker may be installing the same.
            return _installed(bot, parent) or await _install(bot, parent, run_build, offline)
        await trio.sleep(0.1)
    return ready


def _installed(bot: Bot, parent: Path) -> Bot | None:
    folder = installed_folder(bot, parent)
    if folder and not os.path.isdir(folder):
        return None
    with contextlib.suppress(OSError):  # It may be read-only.
        os.utime(folder)
    return replace(_with_lock(bot, parent), packages=folder)


def _with_lock(bot: Bot, parent: Path) -> Bot:
    path = _lock_path(bot, parent)
    return replace(bot, requirements=path.read_text("utf-8")) if path.exists() else bot


def _lock_path(bot: Bot, parent: Path) -> Path:
    return parent / f"{_key(bot)}.txt"


async def _install(bot: Bot, parent: Path, run_build: RunBuild, offline: bool) -> Bot:
    import trio

    draft, lines = parent.absolute() / "draft", bot.requirements.splitlines()
    options = [line for line in lines if line.startswith(("-", "# files")) and not line.startswith(("-c", "--constr"))]
    has_hashes = all("--hash" in line for line in lines if not line.startswith(("-", "#")))
    locked_bot = bot
    _lock_path(bot, parent).unlink(missing_ok=True)
    try:
        brings_files = await trio.to_thread.run_sync(_prepare, bot, options, draft)
        if offline and not brings_files:  # Nothing can be fetched, so the arena's own packages must be enough.
            await run_build(_uv(bot, draft, "install --dry-run --offline -r requirements.txt"))
            _lock_path(bot, parent).touch()
            return replace(bot, requirements="")
        inputs = "-r requirements.txt"
        if not bot.requirements.startswith(_LOCKED) and not has_hashes:
            await run_build(_uv(bot, draft, "compile --no-header --no-annotate -o pins.txt requirements.txt"))
            locked_bot = replace(bot, requirements=_LOCKED + "\n".join([*options, _read_pins(draft)]))
            inputs = "-r options.txt -r pins.txt"
        if not os.path.isdir(folder := installed_folder(locked_bot, parent)):
            # It plays read-only, so without bytecode every launch would compile its imports again.
            await run_build(_uv(bot, draft, f"install --target .. --compile-bytecode {inputs}"))
            await trio.to_thread.run_sync(_keep, draft, Path(folder))
    finally:
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(remove_folder, draft)
    write_atomically(_lock_path(bot, parent), locked_bot.requirements.encode())
    return replace(locked_bot, packages=folder)


def _prepare(bot: Bot, options: list[str], draft: Path) -> bool:
    """Everything is written before any of the bot's code has run there. Returns whether it brings files."""
    remove_folder(draft)
    work = draft / _WORK
    work.mkdir(parents=True)
    files = local_files(bot.requirements.splitlines(), Path(bot.folder))
    for name in files:
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(bot.folder, name), work / name)
    write_atomically(work / "requirements.txt", bot.requirements.encode())
    write_atomically(work / "options.txt", "\n".join(options).encode())
    (draft / "sitecustomize.py").write_text(_SITECUSTOMIZE)
    return bool(files)


def _uv(bot: Bot, draft: Path, arguments: str) -> Bot:
    from uv import find_uv_bin

    python = sys.executable if interpreter_of(bot) == "{python}" else interpreter_of(bot)
    # The cache is its own and is thrown away: a shared one would let a build plant code in another bot.
    env = {"UV_CACHE_DIR": ".cache", "UV_PYTHON_DOWNLOADS": "never", "UV_NO_PROGRESS": "1", "NO_COLOR": "1"}
    command = (find_uv_bin(), "pip", *arguments.split(), "--python", python, "--directory", _WORK, "--quiet")
    return Bot(bot.name, str(draft), run=(), build=(*command, "--link-mode", "hardlink"), env=env)


def _read_pins(draft: Path) -> str:
    """A package's own build may have run by now, and put anything in the file's place."""
    path = draft.resolve() / _WORK / "pins.txt"
    if os.path.realpath(path) != str(path) or not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise InputError("One of its packages spoiled the list of versions while it was being built.")
    return path.read_text("utf-8", "replace")


def _keep(draft: Path, folder: Path) -> None:
    if not (draft / _WORK).is_symlink():
        remove_folder(draft / _WORK)
    draft.rename(folder)
    folder.touch()
    for other in folder.parent.iterdir():  # A tournament may still be playing with a recent one.
        if other.is_dir() and time.time() - other.stat().st_mtime > _KEPT_UNUSED_SECONDS:
            remove_folder(other)


def _key(bot: Bot) -> str:
    """Packages fit only one kind of Python and machine."""
    python = interpreter_of(bot)
    other = "" if python == "{python}" else os.path.realpath(shutil.which(python) or python)
    text = "\n".join([sys.implementation.cache_tag, sysconfig.get_platform(), other, bot.requirements])
    return hashlib.sha256(text.encode()).hexdigest()[:16]
