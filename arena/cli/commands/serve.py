import logging
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arena.cli import exit_codes, options
from arena.cli.output import say
from arena.errors import InputError
from arena.text import printable_lines

if TYPE_CHECKING:
    from arena.server.context import Context


@click.command("serve", short_help="Run a league on the web, or show a tournament there.")
@options.folder
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="0.0.0.0 for every network.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), metavar="N", help="0 for any.")
@click.option("--url", metavar="PUBLIC-ADDRESS", help="Where visitors find it, behind a reverse proxy.")
@options.workers
def command(folder: Path, host: str, port: int, url: str | None, **flags: Any) -> None:
    """Take entrants' bots on the web, play them, and show the results as they come.

    A tournament's folder is only shown, even while it is being played.
    """
    try:
        from arena.server.serve import ServeOptions, serve
    except ModuleNotFoundError as error:
        raise InputError(f"Serving needs {error.name}. Install it with: pip install 'domino-arena[server]'") from None
    from arena.cli.interrupts import run_interruptibly
    from arena.render.text.progress import TerminalProgress
    from arena.settings.tournament import load_settings

    settings = load_settings(flags)
    handler = logging.StreamHandler()
    handler.setFormatter(_PrintableFormatter())
    logging.getLogger("arena.server").addHandler(handler)
    logging.getLogger("arena.server").setLevel(logging.INFO)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # It logs strangers' mistakes.
    sys.setswitchinterval(0.0005)  # After each system call, the loop waits this long for a thread that is rendering.
    chosen = ServeOptions(host, port, url, settings.jobs, settings.cluster)
    try:
        run_interruptibly(partial(serve, folder, chosen, TerminalProgress(), _announce))
    except exit_codes.Interrupted:
        raise exit_codes.Interrupted("Stopped. Serving the folder again carries on from here.") from None


def _announce(context: "Context") -> None:
    address, contest = context.address, context.contest
    lines = [f"Serving {context.pages.site.results.board.name} at {address.url}"]
    if address.public:
        lines.append(f"Listening on {address.host}, port {address.port}")
    if contest and contest.league.config.join == "code":
        lines.append(f"Join code: {contest.settings.join_code}")
    if contest:
        lines.append(f"Organiser's sign-in link (once, within an hour): {address.url}signin?link={contest.link.token}")
    say("\n".join(lines))


class _PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable_lines(super().format(record))
