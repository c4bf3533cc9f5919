"""This module reads a stranger's files within fixed limits, which docs/publishing.md states."""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import Any

from arena.dominoes.exported import ExportedMatch, read_match
from arena.errors import InputError

LARGEST_FILE = 64 * 2**20
LONGEST_LINE = 16 * 2**20
MOST_BLANK_LINES = 1000  # No more than this many may come in a row.
MOST_EXPANSION = 250
MOST_EARLIER_ROUNDS, MOST_EARLIER_TABLES = 2_000_000, 50_000_000
_BYTES_A_BRACKET = 16  # A list or an object costs far more memory than the bytes that spell it.


def read_whole(file: io.BufferedIOBase, source: str) -> bytes:
    """Read the whole file, and close it."""
    with file:
        return _within(LARGEST_FILE, file.read(LARGEST_FILE + 1), source)


def read_matches(file: io.BufferedReader, source: str) -> Iterator[ExportedMatch]:
    """Yield the matches in the output of `arena export`, plain or gzipped, and then close the file."""
    return (read_match(line, place) for line, place in read_lines(file, source))


def read_lines(file: io.BufferedReader, source: str, longest: int = LONGEST_LINE) -> Iterator[tuple[bytes, str]]:
    """Yield each line that isn't blank, with words for where it is. The file may be gzipped, and is then closed."""
    with file:
        packed = _CountedReads(file) if file.peek(1).startswith(b"\x1f") else None
        text = gzip.GzipFile(fileobj=packed) if packed else file
        blanks = size = 0
        try:
            for number, line in enumerate(iter(lambda: text.readline(longest + 1), b""), 1):
                place = f"Line {number} of {source}"
                size += len(_within(longest, line, place))
                if packed and size > longest + MOST_EXPANSION * packed.count:
                    raise InputError(f"{source} unpacks to more than the limit of {MOST_EXPANSION} times its size.")
                blanks = blanks + 1 if line.isspace() else 0
                if blanks > MOST_BLANK_LINES:
                    raise InputError(f"{source} has more than the limit of {MOST_BLANK_LINES:,} blank lines in a row.")
                if not blanks:
                    yield line, place
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{source} is cut short or damaged: {error}.") from None


def _within(limit: int, text: bytes, source: str) -> bytes:
    if len(text) > limit:
        raise InputError(f"{source} is over the limit of {limit >> 20} MiB.")
    if len(text) > (most := limit // _BYTES_A_BRACKET) and text.count(b"[") + text.count(b"{") > most:
        raise InputError(f"{source} has more than the limit of {most:,} lists and objects.")
    return text


class _CountedReads(io.RawIOBase):
    """This wrapper counts the bytes that are read, because a pipe or a download can't tell its position."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file = file
        self.count = 0

    def readinto(self, buffer: Any) -> int:
        size = self._file.readinto(buffer)
        self.count += size
        return size
