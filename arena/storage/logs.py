"""logs/: one file for each bot, which keeps its start and its end."""

import re
from collections.abc import Sequence
from pathlib import Path

from arena.files import write_atomically
from arena.text import slug, unique

MAX_LOG = 1024 * 1024
HEADING = b"=== match %d, seat %d ===\n"
_KEPT = MAX_LOG // 4
_CUT = b"\n=== the middle of this log was cut ===\n"
_SECTION_END = re.compile(rb"^=== match \d+, seat \d ===\n|(?<=" + _CUT + rb")|\Z", re.MULTILINE)


class LogFolder:
    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        """`names` is by bot id. An entrant's versions have one name, and so share a log."""
        distinct = list(dict.fromkeys(names))
        stems = dict(zip(distinct, unique([slug(name) for name in distinct]), strict=True))
        self._folder = folder / "logs"
        self._files = [f"{stems[name]}.log" for name in names]
        self._unwritten: dict[str, bytearray] = {}

    def add(self, bot: int, text: bytes | bytearray) -> None:
        self._unwritten.setdefault(self._files[bot], bytearray()).extend(text)

    def flush(self) -> None:
        while self._unwritten:
            name, text = self._unwritten.popitem()
            self._folder.mkdir(exist_ok=True)
            path = self._folder / name
            with path.open("ab") as file:
                if file.tell() + len(text) <= MAX_LOG:
                    file.write(text)
                else:
                    write_atomically(path, _capped(path.read_bytes() + text))

    def section(self, bot: int, match: int, seat: int) -> bytes | None:
        """What stands under that heading, if the file still has it. A match that was played again has the last."""
        try:
            with (self._folder / self._files[bot]).open("rb") as file:
                _, heading, rest = (b"\n" + file.read(MAX_LOG)).rpartition(b"\n" + HEADING % (match, seat))
        except FileNotFoundError:
            return None
        return _SECTION_END.split(rest, maxsplit=1)[0] if heading else None


def _capped(text: bytes) -> bytes:
    return text if len(text) <= MAX_LOG else text[:_KEPT] + _CUT + text[-_KEPT:]
