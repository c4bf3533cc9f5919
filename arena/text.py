"""These helpers make other people's text safe to show, and put numbers, times and dates into words."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime

# These are the control characters, line breaks, lone surrogates and marks that reverse the text after them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Return the text on one line, with whatever a terminal would obey spelled out as an escape."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def printable_lines(text: str) -> str:
    return "\n".join(printable(line.rstrip("\r").expandtabs()) for line in text.split("\n"))


def quote(output: bytes, limit: int = 80) -> str:
    """Return the start of a program's output, in quotes."""
    text = output[: limit * 4].decode(errors="backslashreplace").strip()
    return f'"{printable(text[:limit])}{"..." if len(text) > limit else ""}"'


def slug(name: str) -> str:
    """Return a file name that resembles the name, and is harmless on any system."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9_]+", "-", plain.lower()).strip("-")[:64] or "bot"


def unique(names: list[str], longest: int = 64) -> list[str]:
    """Return the names with any repeats numbered, as in heavy, heavy-2."""
    taken = set(names)
    result: list[str] = []
    for name in names:
        candidate, number = name, 1
        while candidate in result or (number > 1 and candidate in taken):
            number += 1
            suffix = f"-{number}"
            candidate = name[: longest - len(suffix)] + suffix
        result.append(candidate)
    return result


def counted(number: int, noun: str, plural: str = "") -> str:
    plural = plural or f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def listed(names: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else names[0]


def duration(ms: float) -> str:
    return f"{ms / 1000:.4g} s" if ms >= 1000 else f"{ms:.3g} ms"


def size(count: float) -> str:
    """Put a number of bytes into words."""
    return f"{count / 2**30:.1f} GiB" if count >= 2**30 else f"{count / 2**20:,.1f} MiB"


def exact_duration(ms: int) -> str:
    """Write a time as a setting would give it."""
    return f"{ms}ms" if ms % 1000 else f"{ms // 1000}s"


def long_duration(seconds: float) -> str:
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size:
            return counted(round(seconds / size), unit)
    return counted(max(1, round(seconds)), "second")


def describe_date(timestamp: str) -> str:
    date = datetime.fromisoformat(timestamp)
    return f"{date.day} {date:%B %Y}"


def describe_moment(moment: datetime) -> str:
    """Return a time as in "31 May 2030 at 17:00 UTC+02:00", with its seconds if it has any."""
    clock = moment.time().isoformat("seconds" if moment.second else "minutes")
    return f"{describe_date(moment.isoformat())} at {clock} {moment:%Z}"


def ordinal(number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"
