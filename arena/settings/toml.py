"""TOML files as editors really save them."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from arena.errors import InputError
from arena.text import printable

_MAX_BYTES = 1024 * 1024
_MOST_KEY_PARTS = 32  # tomllib's memory grows with the square of this.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}\.){{{_MOST_KEY_PARTS}}}", re.MULTILINE)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None
    if len(content) > _MAX_BYTES:
        raise InputError(f"{path} is over 1 MiB, so it can't be a settings file.")
    return parse_toml(content, str(path))


def parse_toml(content: bytes, where: str) -> dict[str, Any]:
    text = re.sub(r"\r+\n|\r", "\n", _decode(content, where)).lstrip("\ufeff").rstrip("\x1a")
    if _LONG_KEY.search(text):
        raise InputError(f"{where} has a key of more than {_MOST_KEY_PARTS} dotted parts, which no setting has.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} isn't valid TOML: {str(error)[-300:]}.{_advice(text, str(error))}") from None


def _decode(content: bytes, where: str) -> str:
    encoding = json.detect_encoding(content)
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise InputError(
            f"{where}, line {line}, isn't {encoding.upper().removesuffix('-SIG')} text. Save the file as UTF-8."
        ) from None


def _advice(text: str, error: str) -> str:
    found = re.search(r"at line (\d+), column \d+\)$", error)
    line = text.split("\n")[int(found[1]) - 1] if found else text.rstrip().rpartition("\n")[2]
    if re.search("[\u201c\u201d\u2018\u2019]", line):
        mend = " Use straight quotes."
    elif "\u00a0" in line:
        mend = " It holds a no-break space: type a plain one."
    elif "\\" in line:
        mend = " Write paths with / in place of a backslash."
    elif re.search(r"=\s*(True|False|TRUE|FALSE)\b", line):
        mend = " Write true and false in lower case."
    elif re.search(r"=\s*[^\s\"'\[{]", line) and "overwrite" not in error:
        mend = ' Put text in quotes, as in "250ms".'
    else:
        mend = ""
    return f" The line is: {printable(line.strip()[:100])}" + (f"\n{mend.strip()}" if mend else "")
