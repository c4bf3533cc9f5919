"""This module reads what people type: single values from a flag or a file, and TOML as editors really save it.

Each reader takes a value and returns it in its proper type, or raises ValueError with what was wanted. `read_value` and
`read_table` turn that into an InputError that says where the value was. `editing_toml` changes a file in place.
"""

import contextlib
import io
import json
import re
import shlex
import tomllib
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from arena.dominoes.limits import NO_LIMIT_MS
from arena.errors import InputError, suggest
from arena.text import printable

Reader = Callable[[object], Any]
MAX_NAME = 64

_MOST_ELO = 800
_MOMENT_ADVICE = "needs a date, a time and its offset from UTC, as in 2030-05-31T17:00:00+02:00."
_HOST_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
_TIME_UNITS = {"ms": 1, "": 1000, "s": 1000, "sec": 1000, "m": 60_000, "min": 60_000, "h": 3_600_000}
_TIME_UNITS |= {"second": 1000, "seconds": 1000, "minute": 60_000, "minutes": 60_000}
_TIME_UNITS |= dict.fromkeys(("hr", "hour", "hours"), 3_600_000) | dict.fromkeys(("d", "day", "days"), 86_400_000)
_SIZE_UNITS = {"": 1, "b": 1} | {
    letter + ending: 1024**power for power, letter in enumerate("kmgt", 1) for ending in ("", "b", "ib")
}
_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)

_MAX_BYTES = 1024 * 1024
_MOST_KEY_PARTS = 32  # tomllib's memory grows with the square of this.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}\.){{{_MOST_KEY_PARTS}}}", re.MULTILINE)


def read_table(table: Mapping[str, object], readers: Mapping[str, Reader], where: str) -> dict[str, Any]:
    """Read each value with its key's reader. `where` names the file or the flag in errors."""
    values: dict[str, Any] = {}
    for typed, value in table.items():
        key = _key_meant(typed, readers)
        if key not in readers:
            raise InputError(f"{where}: unknown key {typed!r}. {suggest(key, readers)}")
        if key in values:
            raise InputError(f"{where}: {key} is given twice. Remove one.")
        values[key] = read_value(value, readers[key], f"{where}: {key}")
    return values


def key_in(table: Iterable[str], key: str) -> str:
    """Return the key as the table's writer spelled it."""
    return next((typed for typed in table if _key_meant(typed, [key]) == key), key)


def _key_meant(typed: str, keys: Iterable[str]) -> str:
    key = re.sub(r"[-\s]+", "_", typed.strip().lower())
    return next((known for known in keys if known.replace("_", "") == key), key)  # This accepts moveTime.


def read_value(value: object, reader: Reader, what: str) -> Any:
    try:
        return reader(value)
    except ValueError as error:
        typed = str(value) if isinstance(value, date | time) else repr(value)
        raise InputError(f"{what} can't be {printable(typed)[:80]}: {error}") from None


def text(value: object) -> str:
    if type(value) not in (str, int, float):
        raise ValueError("it must be text in quotes.")
    if re.search("[\0\ud800-\udfff]", str(value)):
        raise ValueError("it holds a character that isn't text.")
    if not str(value).strip():
        raise ValueError("it is empty.")
    return str(value)


def name(value: object) -> str:
    result = plain_name(text(value))
    if printable(result) != result or len(result) > MAX_NAME:
        raise ValueError(f"a name is printable text of up to {MAX_NAME} characters.")
    return result


def plain_name(typed: str) -> str:
    """Normalise a name, so that names that look the same are the same, whichever system or editor they came through."""
    return re.sub("[\u00a0\u202f]", " ", unicodedata.normalize("NFC", typed)).strip()


def optional(reader: Reader) -> Reader:
    return lambda value: "" if isinstance(value, str) and not value.strip() else reader(value)


def truth(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in _TRUTHS:
        raise ValueError("it must be true or false.")
    return _TRUTHS[word]


def choice(choices: Iterable[str]) -> Reader:
    def read(value: object) -> str:
        word = re.sub(r"[_\s]+", "-", unicodedata.normalize("NFKC", str(value)).strip().lower())
        if word not in choices:
            raise ValueError(f"that isn't a choice. {suggest(word, choices)}")
        return word

    return read


def whole(least: int, most: int) -> Reader:
    def read(value: object) -> int:
        digits = str(value).strip()
        # 1.000 is a thousand in much of the world, so only a single zero may follow the point.
        if not re.fullmatch(r"\+?(\d{1,20}|\d{1,3}([,_ ]\d{3}){1,5})(\.0)?", digits, re.ASCII):
            raise ValueError(f"it must be a whole number from {least:,} to {most:,}.")
        number = int(re.sub(r"[,_ ]|\.0$", "", digits))
        if not least <= number <= most:
            raise ValueError(f"it must be from {least:,} to {most:,}.")
        return number

    return read


def milliseconds(least: int) -> Reader:
    def read(value: object) -> int:
        ms = _quantity(value, _TIME_UNITS, "write a time as 250ms, 1.5s, 90m, 8h or a number of seconds.")
        if not least <= ms <= NO_LIMIT_MS:
            raise ValueError(f"it must be from {least} ms to 24 days.")
        return round(ms)

    return read


def move_time(value: object) -> int:
    return NO_LIMIT_MS if str(value).strip().lower() == "none" else int(milliseconds(1)(value))


def megabytes(value: object) -> int:
    size = _quantity(value, _SIZE_UNITS, "write a size as 512M or 1G.") / 2**20
    if not 1 <= size < 2**31:
        raise ValueError("it must be 1M or more, with a unit, as in 512M or 1G.")
    return int(size)


def command(value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        try:
            value = shlex.split(value)
        except ValueError as error:
            raise ValueError(f"{str(error).lower()}.") from None
    if not isinstance(value, list) or not value:
        raise ValueError('it must be a command, as in ["node", "bot.js"] or "node bot.js".')
    return (
        text(value[0]),
        *(word if isinstance(word, str) and not word.strip() else text(word) for word in value[1:]),
    )


def texts(value: object) -> list[str]:
    return [text(item) for item in (value if isinstance(value, list) else [value])]


def table(value: object) -> dict[str, object]:
    if not isinstance(value, dict):
        raise ValueError("it must be a table of keys and values.")
    return value


def variables(value: object) -> dict[str, str]:
    """Read a table of variables for a bot's environment."""
    found = {}
    for key, item in table(value).items():
        if "=" in text(key):
            raise ValueError("a variable's name can't hold =.")
        found[key] = str(item).lower() if isinstance(item, bool) else optional(text)(item)
    return found


def ranges(value: object) -> dict[str, tuple[float, float]]:
    """Read a table of ranges. A range's ends stay integers only if both are integers."""
    found = {}
    for key, ends in table(value).items():
        numbers = isinstance(ends, list) and all(type(end) in (int, float) and abs(end) < 1e15 for end in ends)
        if not isinstance(ends, list) or not numbers or len(ends) != 2 or ends[0] >= ends[1] or "=" in text(key):
            raise ValueError(f"the range of {key} must be two numbers, the lower first, as in {key} = [-10.0, 10.0].")
        found[key] = (ends[0], ends[1]) if float not in map(type, ends) else (float(ends[0]), float(ends[1]))
    return found


def moment(value: object) -> datetime:
    parsed = value
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            parsed = datetime.fromisoformat(value.strip().upper())
    if not isinstance(parsed, datetime) or parsed.tzinfo is None or not 1 < parsed.year < 9999:
        raise ValueError(f"it {_MOMENT_ADVICE}")
    return parsed


def competition(value: object) -> int | str:
    """Read a competition's number, or the word for the ladder."""
    if (typed := str(value).strip().lower()) == "ladder":
        return typed
    if not re.fullmatch("[0-9]{1,9}", typed):
        raise ValueError("write a competition's number, or ladder.")
    return int(typed)


def hosts(value: object) -> tuple[tuple[str, int], ...]:
    """Read a list of hosts with their ports. An item with no port means 443."""
    advice = 'it must be a list of hosts with their ports, as in ["mirror.example.org:443", "10.0.0.5:8080"].'
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise ValueError(advice)
    try:
        return tuple(host_and_port(str(item).strip()) for item in items)
    except ValueError:
        raise ValueError(advice) from None


def host_and_port(text: str) -> tuple[str, int]:
    """Read HOST, HOST:PORT or a URL, and spell each host one way. Raise ValueError for anything else."""
    parts = urlsplit(text if "://" in text else f"//{text}")
    host = (parts.hostname or "").removesuffix(".").encode("idna").decode()
    if ":" in host:
        host = str(ip_address(host))
    elif not _HOST_NAME.fullmatch(host):
        raise ValueError(text)
    if parts.port == 0 or parts.scheme not in ("", "http", "https") or (not parts.scheme and parts.netloc != text):
        raise ValueError(text)
    return host, parts.port or (80 if parts.scheme == "http" else 443)


def elo(value: object) -> float:
    with contextlib.suppress(ValueError):
        if abs(gain := float(str(value))) <= _MOST_ELO:
            return gain
    raise ValueError(f"it must be a number from -{_MOST_ELO} to {_MOST_ELO}, such as 10 or -2.5.")


def decode_text(content: bytes) -> str:
    """Decode a file that a person saved, in UTF-8 or UTF-16. A byte that is neither becomes U+FFFD."""
    return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content), errors="replace").read()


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
    text = decode_text(content)
    if _LONG_KEY.search(text):
        raise InputError(f"{where} has a key of more than {_MOST_KEY_PARTS} dotted parts, which no setting has.")
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} isn't valid TOML: {str(error)[-300:]}.{_advice(text, str(error))}") from None
    if "\ufffd" in str(table):  # Such a byte does no harm in a comment.
        raise InputError(f"{where} has a value that isn't UTF-8 text. Save the file as UTF-8.")
    return table


@contextlib.contextmanager
def editing_toml(path: Path) -> Iterator[Any]:
    """Yield the file's document to be changed, and then save it with its comments, its layout and its encoding."""
    import tomlkit  # It is slow to import, and seldom needed.

    from arena.files import write_atomically  # Windows can't import it, and must get as far as being told so.

    content = path.read_bytes()
    encoding = json.detect_encoding(content)
    try:
        document = tomlkit.parse(content.decode(encoding, "surrogateescape"))
    except ValueError as error:
        raise InputError(f"Can't write to {path}: {error}.") from None
    yield document
    write_atomically(path, tomlkit.dumps(document).encode(encoding, "surrogateescape"))


def _quantity(value: object, units: Mapping[str, int], advice: str) -> Decimal:
    found = re.fullmatch(r"(\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})\s*([a-z]*)", str(value).strip().lower())
    if not found or found[2] not in units:
        raise ValueError(advice)
    return Decimal(found[1]) * units[found[2]]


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
    elif re.search(r"=\s*(\d{1,4}[-/.]\d{1,2}[-/.]\d|\d{1,2}:\d\d)", line):
        mend = f" A time {_MOMENT_ADVICE}"
    elif re.search(r"=\s*[^\s\"'\[{]", line) and "overwrite" not in error:
        mend = ' Put text in quotes, as in "250ms".'
    else:
        mend = ""
    return f" The line is: {printable(line.strip()[:100])}" + (f"\n{mend.strip()}" if mend else "")
