"""Several commands print through these functions, which make a stranger's text safe for a terminal."""

from typing import TYPE_CHECKING

from arena.text import printable_lines

if TYPE_CHECKING:
    from arena.progress import OnProgress


def say(what: object) -> None:
    print(printable_lines(str(what)), flush=True)


def check_progress() -> "OnProgress":
    """Return what prints a check's progress. The checklist is the command's result, so it goes to standard output."""
    from arena.terminal_progress import TerminalProgress
    from arena.tools.check import CheckResult, TraceLine

    terminal = TerminalProgress()
    return lambda event: say(event) if isinstance(event, CheckResult | TraceLine) else terminal(event)
