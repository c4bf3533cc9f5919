"""The host's folders are taken out of reports, logs and errors before a visitor sees them."""

import re
import sys
import tempfile
from pathlib import Path

import arena

# This matches the folder that holds a bot's own files, within the league's folder.
_BOT_FOLDER = r"(?:/uploads/\d+|/versions/\S*?/(?:source|built)\b)?"


class PrivatePaths:
    def __init__(self, folder: Path) -> None:
        package = Path(arena.__file__).parent.parent
        others = [package, Path(sys.prefix), Path(sys.base_prefix), Path.home()]
        self._league = re.compile(f"{_any_of([folder])}{_BOT_FOLDER}(/?)")
        others = [path for path in others if path not in (Path("/"), Path("/usr"))]
        scratch = rf"{_any_of([Path(tempfile.gettempdir())])}/arena-[\w-]+"  # The rest of /tmp may be a bot's own.
        self._others = re.compile(f"{_any_of(others)}|{scratch}")

    def hide(self, text: str) -> str:
        """Return the text without the host's folders. A bot's own files keep their paths within the bot."""
        return self._others.sub("...", self._league.sub(lambda found: "" if found[1] else ".", text))


def _any_of(folders: list[Path]) -> str:
    spellings = {str(path) for folder in folders for path in (folder.absolute(), folder.resolve())}
    return rf"(?<![\w.-])(?:{'|'.join(map(re.escape, sorted(spellings, key=len, reverse=True)))})(?![\w-])"
