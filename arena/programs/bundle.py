"""A bot with its files, for a machine that shares no disk with this one."""

import os
import pickle
import shutil
import sys
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.programs.bot import Bot
from arena.programs.fresh_copy import set_outputs_aside
from arena.programs.source_files import build_outputs, own_files, walk


@dataclass
class BotBundle:
    bot: Bot
    files: dict[str, tuple[bytes, int]] = field(default_factory=dict)  # Content and mode.
    links: dict[str, str] = field(default_factory=dict)  # To folders.
    folders: list[str] = field(default_factory=list)  # A build may need one that is empty.


class BundleCache:
    """Each program is packed once, so that a machine that joins late gets the same files as the first."""

    def __init__(self) -> None:
        self._packed: dict[Bot, bytes] = {}
        self._lock = threading.Lock()

    def get(self, bot: Bot) -> bytes:
        """Its bundle, pickled."""
        with self._lock:
            if program_of(bot) not in self._packed:
                self._packed[program_of(bot)] = pickle.dumps(pack(bot))
            return self._packed[program_of(bot)]


def program_of(bot: Bot) -> Bot:
    """Bots that differ only in their names and variables share their files."""
    return replace(bot, name="", env={}, tune={})


def pack(bot: Bot) -> BotBundle:
    if bot.house:
        return BotBundle(replace(bot, folder=""))  # Every arena has its own.
    folder = Path(bot.folder)
    sender = replace(bot, build=()) if bot.accepted else bot
    places = {name: _place_for(name, number) for number, name in enumerate(own_files(sender))}
    bundle = BotBundle(bot)
    if bot.files is None:
        names = [name for name in walk(folder, build_outputs(sender), with_folders=True) if (folder / name).is_dir()]
        bundle.folders = [name for name in names if name.endswith("/")]
        bundle.links = {name: os.readlink(folder / name) for name in names if not name.endswith("/")}
    else:
        program = "{python}" if bot.run[0] == sys.executable else bot.run[0]
        if os.path.isabs(bot.run[0]) and (program == "{python}" or shutil.which(Path(program).name) == program):
            places.pop(bot.run[0], None)  # An interpreter, which the other machine must have for itself.
        run = tuple(places.get(word, word) for word in (program, *bot.run[1:]))
        bundle.bot = replace(bot, run=run, files=tuple(places.values()))
    for name, place in places.items():
        bundle.files[place] = (folder / name).read_bytes(), (folder / name).stat().st_mode & 0o777
    return bundle


def unpack(bundle: BotBundle, folder: Path) -> Bot:
    folder.mkdir()
    for name in bundle.folders:
        (folder / name).mkdir(exist_ok=True)
    for name in (*bundle.files, *bundle.links):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name, (content, mode) in bundle.files.items():
        (folder / name).write_bytes(content)
        (folder / name).chmod(mode | 0o600)
    for name, target in bundle.links.items():
        (folder / name).symlink_to(target)
    bot = replace(bundle.bot, folder=str(folder), cache=str(folder.with_name("cache")), packages="")
    set_outputs_aside(bot)
    return bot


def _place_for(name: str, number: int) -> str:
    """A command may name files outside its folder. They travel inside it."""
    return f"./outside-{number}/{Path(name).name}" if os.path.isabs(name) or ".." in Path(name).parts else name
