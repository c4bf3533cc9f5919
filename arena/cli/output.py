"""Several commands print through these functions, which make a stranger's text safe for a terminal."""

from typing import TYPE_CHECKING

from arena.text import printable_lines

if TYPE_CHECKING:
    from arena.progress import ProgressEvent


def say(what: object) -> None:
    print(printable_lines(str(what)), flush=True)


def print_check_progress(event: "ProgressEvent") -> None:
    """Print a check's progress. The checklist is the command's result, so it goes to standard output."""
    from arena.terminal_progress import TerminalProgress
    from arena.tools.check import CheckResult, TraceLine

    if isinstance(event, CheckResult | TraceLine):
        say(event)
    else:
        TerminalProgress()(event)
