"""Talking with a person, in a way that a signal can interrupt."""

import os
import select
import sys
import textwrap

import trio

from arena.render.text.tiles import WIDTH, fit_encoding
from arena.text import printable

_POLL_SECONDS = 0.05
_LONGEST_LINE = 4096
_QUIT = ("q", "quit", "exit")


class PersonLeft(Exception):
    """The person quit, or their input ended."""


class Terminal:
    def __init__(self) -> None:
        self._typed = b""
        self._live = sys.stdin is not None and sys.stdin.isatty()

    def say(self, text: str = "", indent: str = "") -> None:
        print(textwrap.fill(printable(text), WIDTH, initial_indent=indent, subsequent_indent=indent), flush=True)

    def show(self, drawing: str) -> None:
        print(fit_encoding(drawing, sys.stdout.encoding), flush=True)

    async def ask(self, prompt: str) -> str:
        print(prompt, end="", flush=True)
        try:
            answer = (await self._read_line()).decode(errors="replace").strip()
        except BaseException:
            print(flush=True)
            raise
        if not self._live:
            self.say(answer)  # Nothing else echoes piped input.
        if answer.lower() in _QUIT:
            raise PersonLeft
        return answer

    async def pause(self, prompt: str) -> None:
        """Keeps what was just shown from scrolling away. Piped input holds only moves."""
        if self._live:
            await self.ask(prompt)

    async def _read_line(self) -> bytes:
        await trio.lowlevel.checkpoint()
        while b"\n" not in self._typed and len(self._typed) < _LONGEST_LINE:
            if not (data := await self._read()):
                break
            self._typed += data
        if not self._typed:
            raise PersonLeft
        line, _, self._typed = self._typed.partition(b"\n")
        return line

    async def _read(self) -> bytes:
        if sys.stdin is None:
            return b""
        # trio can't wait on a plain file, and a thread couldn't be interrupted.
        while not select.select([sys.stdin], [], [], 0)[0]:
            await trio.sleep(_POLL_SECONDS)
        return os.read(sys.stdin.fileno(), _LONGEST_LINE)
