from pathlib import Path

import click

from arena.cli import exit_codes
from arena.cli.output import print_check_progress, say
from arena.errors import ArenaError, InputError


@click.command("submit", short_help="Enter a bot in a league, or replace one.")
@click.argument("source")
@click.option("--league", "where", metavar="DIR|URL", required=True, help="The league's folder, or its server.")
@click.option("--name", metavar="TEXT", help="The entrant. Needed to replace a bot.  [default: the bot's own]")
@click.option("--author", metavar="TEXT", help="[default: from bot.toml]")
@click.option("--benchmark", is_flag=True, help="It plays and is rated, but takes no rank.")
@click.option("--late", is_flag=True, help="Take it after the deadline or the close, and record that.")
def command(source: str, where: str, name: str | None, author: str | None, benchmark: bool, late: bool) -> int:
    """Copy, build and check a bot, and make it an entrant's current version.

    SOURCE is a file, a folder, a zip, a tar.gz, or a git URL with an optional #ref.
    """
    from arena.server.client import send_to_server
    from arena.storage.results import is_url

    if not is_url(where):
        _submit_here(source, Path(where), name, author, benchmark, late)
        return exit_codes.DONE
    if name is not None or author is not None or benchmark or late:
        raise InputError("A server knows you by your key, so leave out --name, --author, --benchmark and --late.")
    return exit_codes.DONE if send_to_server(source, where, False, say) else exit_codes.FAILED


def _submit_here(source: str, folder: Path, name: str | None, author: str | None, benchmark: bool, late: bool) -> None:
    from arena.cli.interrupts import run_on_pool
    from arena.league.folder import open_league
    from arena.league.request import Request
    from arena.league.submit import submit_as_organiser
    from arena.render.text.entrants import identical_files
    from arena.settings import values
    from arena.storage.entrants import identical_groups, read_entrants

    name = name if name is None else values.read_value(name, values.name, "--name")
    author = author and values.read_value(author, values.name, "--author")
    request = Request(source, name, author, benchmark=benchmark, late=late)
    with open_league(folder) as league:
        outcome = run_on_pool(lambda pool, _: submit_as_organiser(league, request, pool, print_check_progress), jobs=1)
        groups = identical_groups(list(read_entrants(league.store).values()))
    if not outcome.entry:
        raise (InputError if outcome.bad_source else ArenaError)(outcome.summary)
    say("\n" * bool(outcome.checks) + outcome.summary)
    for names in groups:
        if outcome.entry.bot.name in names:
            say(identical_files(names))
