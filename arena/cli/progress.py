"""Progress and warnings, on standard error: a bar on a terminal, and an occasional line elsewhere."""

import contextlib
import sys
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

from arena.text import printable_lines

if TYPE_CHECKING:
    import rich.progress

_LINE_SECONDS = 10.0
_BAR_SECONDS = 0.1


class Progress:
    def __init__(self) -> None:
        self.status = ""  # Shown after the count.
        self._bar: rich.progress.Progress | None = None
        self._done = self._done_at_start = self._total = 0
        self._started = self._shown = 0.0

    def warn(self, message: str) -> None:
        if self._bar:
            self._bar.console.print(printable_lines(message), markup=False, emoji=False, highlight=False)
        else:
            with contextlib.suppress(OSError):  # A closed terminal mustn't end the tournament.
                print(printable_lines(message), file=sys.stderr, flush=True)

    @contextlib.contextmanager
    def counting(self, done: int, total: int) -> Iterator[None]:
        self._done = self._done_at_start = done
        self._total = total
        self._started = self._shown = time.monotonic()
        self._bar = _new_bar() if sys.stderr.isatty() else None
        try:
            with self._bar or contextlib.nullcontext():
                self._show()
                yield
        finally:
            self._bar = None

    def advance(self, matches: int) -> None:
        self._done += matches
        # Lines thin out as the run goes on, so that a night's log stays short.
        pause = _BAR_SECONDS if self._bar else min(600, max(_LINE_SECONDS, (self._shown - self._started) / 4))
        if time.monotonic() - self._shown >= pause:
            self._show()

    def _show(self) -> None:
        self._shown = time.monotonic()
        text = f"{self._done:,} of {self._total:,} matches{self._time_left()}{self.status}"
        if self._bar:
            task = self._bar.task_ids[0]
            self._bar.update(task, completed=self._done, total=self._total, description=text, refresh=True)
        elif self._done > self._done_at_start:
            self.warn(text)

    def _time_left(self) -> str:
        if self._done == self._done_at_start:
            return ""
        pace = (self._shown - self._started) / (self._done - self._done_at_start)
        return f", {timedelta(seconds=round(pace * (self._total - self._done)))} left"


def _new_bar() -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = (BarColumn(bar_width=24), TextColumn("{task.description}", markup=False))
    bar = Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
    bar.add_task("")
    return bar
