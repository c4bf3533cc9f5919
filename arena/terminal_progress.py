"""Progress events are shown on standard error, as a bar on a terminal and as an occasional line elsewhere."""

import contextlib
import sys
import time
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from arena.progress import FolderOpened, MatchesPlayed, PlayEnded, ProgressEvent
from arena.text import printable_lines

if TYPE_CHECKING:
    import rich.progress

_LINE_SECONDS = 10.0
_BAR_SECONDS = 0.1


class TerminalProgress:
    def __init__(self) -> None:
        self.folder: Path | None = None  # The results are going here, once there are any.
        self._bar: rich.progress.Progress | None = None
        self._first: MatchesPlayed | None = None
        self._started = self._shown = 0.0

    def __call__(self, event: ProgressEvent) -> None:
        match event:
            case MatchesPlayed():
                self._count(event)
            case PlayEnded():
                if self._bar:
                    self._bar.stop()
                self._bar = self._first = None
            case FolderOpened(folder):
                self.folder = folder
            case _ if text := str(event):
                self._say(text)

    def _say(self, text: str) -> None:
        if self._bar:
            self._bar.console.print(printable_lines(text), markup=False, emoji=False, highlight=False)
        else:
            with contextlib.suppress(OSError):  # A closed terminal mustn't end the tournament.
                print(printable_lines(text), file=sys.stderr, flush=True)

    def _count(self, now: MatchesPlayed) -> None:
        if self._first is None or now.done < self._first.done:
            self._first = now
            self._started = self._shown = time.monotonic()
            if not self._bar and sys.stderr.isatty():
                self._bar = _new_bar()
        else:
            # Lines thin out as the run goes on, so that a night's log stays short.
            pause = _BAR_SECONDS if self._bar else min(600, max(_LINE_SECONDS, (self._shown - self._started) / 4))
            if time.monotonic() - self._shown < pause:
                return
        self._shown, played = time.monotonic(), now.done - self._first.done
        text = f"{now.done:,} matches" if now.total is None else f"{now.done:,} of {now.total:,} matches"
        if played and now.total is not None:
            left = (self._shown - self._started) * max(0, now.total - now.done) / played
            text += f", {timedelta(seconds=round(left))} left"
        text += now.status
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=now.done, total=now.total, description=text, refresh=True)
        elif played:
            self._say(text)


def _new_bar() -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = (BarColumn(bar_width=24), TextColumn("{task.description}", markup=False))
    bar = Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
    bar.add_task("")
    bar.start()
    return bar
