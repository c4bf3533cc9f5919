"""A bot with its files, for a machine that shares no disk with this one."""

import os
import shutil
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.bot import Bot
from arena.players.sources import build_outputs, own_files, walk


@dataclass
class Luggage:
    bot: Bot
    files: dict[str, tuple[bytes, int]] = field(default_factory=dict)  # Content and mode.
    links: dict[str, str] = field(default_factory=dict)  # To folders.


def pack(bot: Bot, whole: bool) -> Luggage:
    """`whole` says that its folder holds no build outputs to leave behind."""
    if bot.house:
        return Luggage(replace(bot, folder=""))  # Every arena has its own.
    folder = Path(bot.folder)
    sender = replace(bot, build=()) if whole else bot
    places = {name: _place_for(name, number) for number, name in enumerate(own_files(sender))}
    luggage = Luggage(bot)
    if bot.files is None:
        linked = [name for name in walk(folder, build_outputs(sender)) if (folder / name).is_dir()]
        luggage.links = {name: os.readlink(folder / name) for name in linked}
    else:
        program = "{python}" if bot.run[0] == sys.executable else bot.run[0]
        if os.path.isabs(bot.run[0]) and (program == "{python}" or shutil.which(Path(program).name) == program):
            places.pop(bot.run[0], None)  # An interpreter, which the other machine must have for itself.
        run = tuple(places.get(word, word) for word in (program, *bot.run[1:]))
        luggage.bot = replace(bot, run=run, files=tuple(places.values()))
    for name, place in places.items():
        luggage.files[place] = (folder / name).read_bytes(), (folder / name).stat().st_mode & 0o777
    return luggage


def unpack(luggage: Luggage, folder: Path) -> Bot:
    folder.mkdir()
    for name in (*luggage.files, *luggage.links):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name, (content, mode) in luggage.files.items():
        (folder / name).write_bytes(content)
        (folder / name).chmod(mode | 0o600)
    for name, target in luggage.links.items():
        (folder / name).symlink_to(target)
    return replace(luggage.bot, folder=str(folder))


def _place_for(name: str, number: int) -> str:
    """A command may name files outside its folder. They travel inside it."""
    return f"./outside-{number}/{Path(name).name}" if os.path.isabs(name) or ".." in Path(name).parts else name
