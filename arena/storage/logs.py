"""logs/: one file for each bot, which keeps its start and its end."""

from collections.abc import Sequence
from pathlib import Path

from arena.files import write_atomically
from arena.text import slug, unique

MAX_LOG = 1024 * 1024
_KEPT = MAX_LOG // 4
_CUT = b"\n=== the middle of this log was cut ===\n"


class LogFolder:
    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        """`names` is by bot id. An entrant's versions have one name, and so share a log."""
        distinct = list(dict.fromkeys(names))
        stems = dict(zip(distinct, unique([slug(name) for name in distinct]), strict=True))
        self._paths = [folder / "logs" / f"{stems[name]}.log" for name in names]
        self._unwritten: dict[Path, bytearray] = {}

    def add(self, bot: int, text: bytes | bytearray) -> None:
        self._unwritten.setdefault(self._paths[bot], bytearray()).extend(text)

    def flush(self) -> None:
        while self._unwritten:
            path, text = self._unwritten.popitem()
            path.parent.mkdir(exist_ok=True)
            with path.open("ab") as file:
                if file.tell() + len(text) <= MAX_LOG:
                    file.write(text)
                else:
                    write_atomically(path, _capped(path.read_bytes() + text))


def _capped(text: bytes) -> bytes:
    return text if len(text) <= MAX_LOG else text[:_KEPT] + _CUT + text[-_KEPT:]
