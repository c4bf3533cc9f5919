"""These commands read results: show, matches, replay, log, transcript, export, publish and verify."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from arena.cli import options
from arena.text import counted, printable

if TYPE_CHECKING:
    from arena.results.readers import ResultsReader


@click.command("show")
@click.argument("place", metavar="DIR")
@click.option("--format", "style", metavar="NAME", default="table", help="table (the default), md, json or csv.")
@options.competition("[default: the latest revealed final, until the league is opened again]")
def show_command(place: str, style: str, competition: int | str | None) -> None:
    """Print a leaderboard, even during a run."""
    from arena import values
    from arena.results.formatting import FORMATS
    from arena.results.readers import open_results

    render = FORMATS[values.read_value(style, values.choice(FORMATS), "--format")]
    with open_results(place) as results:
        print(render(results.leaderboard(competition)), end="")


@click.command("matches", short_help="List matches, such as a bot's losses or faults.")
@click.argument("place", metavar="DIR")
@click.option("--bot", metavar="NAME", help="Only this bot's.")
@click.option("--against", metavar="NAME", help="Only those with this opponent.")
@click.option("--result", metavar="NAME", help="won or lost, which need --bot, or fault. A forfeit is a loss.")
@click.option("--format", "style", metavar="NAME", default="table", help="table (the default) or json.")
def matches_command(place: str, bot: str | None, against: str | None, result: str | None, style: str) -> None:
    """List matches by number, for `arena replay`, `arena debug` and `arena log`.

    DIR is a tournament, a league, a published site, an exported file or a server's URL.
    """
    from typing import cast

    from arena import values
    from arena.results.formatting import MATCH_FORMATS
    from arena.results.outcomes import RESULTS, MatchFilter, MatchResult
    from arena.results.readers import open_results

    render = MATCH_FORMATS[values.read_value(style, values.choice(MATCH_FORMATS), "--format")]
    if result is not None:
        result = values.read_value(result, values.choice(RESULTS), "--result")
    wanted = MatchFilter(bot, against, cast(MatchResult | None, result))
    with open_results(place) as results:
        for name in (bot, against):
            if name is not None:
                results.require_bot(name)
        sys.stdout.writelines(render(results.summaries(wanted)))
        _point_to_competitions(results)


@click.command("replay", short_help="Print a match's hands and score sheet.")
@click.argument("place", metavar="DIR")
@click.argument("match", type=int)
def replay_command(place: str, match: int) -> None:
    """Print the hands and the score sheet of the match numbered MATCH."""
    from arena.dominoes.drawing import match_as_text
    from arena.dominoes.views import view_match
    from arena.results.readers import open_results

    with open_results(place) as results:
        print(match_as_text(view_match(results.match(match))))


@click.command("log", short_help="Print what one seat's bot wrote in a match.")
@click.argument("folder", metavar="DIR")
@click.argument("match", type=int)
@click.option("--seat", type=int, required=True, metavar="N", help="The seat, counted from 0.")
def log_command(folder: str, match: int, seat: int) -> None:
    """Print what the bot in one seat wrote to its log in the match numbered MATCH.

    DIR is a tournament's or a league's own folder. Sites and exports hold no logs.
    """
    from arena.errors import InputError
    from arena.results.http import is_url
    from arena.results.logs import read_log
    from arena.results.readers import FolderReader, open_results
    from arena.text import printable_lines

    if is_url(folder):
        raise InputError(
            f"A server shows your log beside the replay. Sign in at {folder} and open the match on My page."
        )
    with open_results(folder) as results:
        if not isinstance(results, FolderReader):
            raise InputError(f"{folder} holds no logs, since they are private. Name the folder where it was played.")
        log = read_log(results.store, match, seat)
    if not log.text:
        print(log.why_empty, file=sys.stderr)
    elif sys.stdout.isatty():  # A terminal would obey a stranger's escape codes.
        sys.stdout.write(printable_lines(log.text.decode(errors="backslashreplace")))
    else:
        sys.stdout.buffer.write(log.text)


@click.command("transcript", short_help="Print the lines that one seat was sent in a match.")
@click.argument("place", metavar="DIR")
@click.argument("match", type=int)
@click.option("--seat", type=int, required=True, metavar="N", help="The seat, counted from 0.")
@click.option("--decode", is_flag=True, help="Print them as JSON.")
def transcript_command(place: str, match: int, seat: int, decode: bool) -> None:
    """Print the lines that one seat was sent, as a fresh process would get them.

    Feed them to the bot to reproduce any turn.
    """

    from arena.dominoes.messages import line_as_json
    from arena.dominoes.transcript import transcript
    from arena.results.readers import open_results

    with open_results(place) as results:
        lines = transcript(results.match(match), seat).lines
    sys.stdout.writelines(f"{line_as_json(line)}\n" if decode else line.decode() for line in lines)


@click.command("export")
@click.argument("place", metavar="DIR")
def export_command(place: str) -> None:
    """Print every match as a line of JSON."""
    from arena.dominoes.exported import json_line
    from arena.results.readers import open_results

    with open_results(place) as results:
        sys.stdout.buffer.writelines(map(json_line, results.matches()))
        _point_to_competitions(results)


@click.command("publish", short_help="Turn a tournament or a league into a web site.")
@options.folder
@click.option("--to", "site", metavar="SITE", type=options.PATH, required=True, help="The site's folder.")
@click.option(
    "--replays",
    metavar="N",
    help="The most matches to make replays of.  [default: 500 to 5,000, enough for every pair]",
)
@click.option("--match", "matches", metavar="N", multiple=True, help="Also make a replay of this match. Repeatable.")
@click.option("--anonymous", is_flag=True, help="Leave out the bots' names, authors, commits and notes.")
def publish_command(folder: Path, site: Path, replays: str | None, matches: tuple[str, ...], anonymous: bool) -> None:
    """Write a static web site, even during a run.

    Publishing again replaces the site, and keeps every file in SITE that it didn't write.
    """
    from arena import values
    from arena.cli.running import run_on_pool
    from arena.web.site.publish import USUAL_REPLAYS, publish

    most = None if replays is None else values.read_value(replays, values.whole(0, 1_000_000), "--replays")
    chosen = [values.read_value(match, values.whole(0, 2**62), "--match") for match in matches]
    missing = run_on_pool(lambda pool, report: publish(folder, site, most, pool, chosen, anonymous))
    if missing and most != 0:
        pairs = counted(missing, "pair of bots has", "pairs of bots have")
        print(
            f"{pairs} no replay. --replays {(most or USUAL_REPLAYS[1]) + missing} would give every pair one.",
            file=sys.stderr,
        )
    print(printable(str(site / "index.html")))


@click.command("verify", short_help="Check a folder, a site, a server or an exported file.")
@click.argument("place", metavar="DIR|SITE|URL|FILE")
def verify_command(place: str) -> None:
    """Replay every match against the rules, and exit 1 at the first thing that is wrong.

    For a folder, a site or the URL of a site or server, also check the deals, the schedule, its
    commitments and the standings. A FILE is from `arena export`, plain or gzipped.
    """
    from arena.results.verify import verify

    for sentence in verify(place):
        print(printable(sentence))


def _point_to_competitions(results: "ResultsReader") -> None:
    for one in results.competitions():
        if one.state == "finished" and one.revealed:
            place = f"{results.path}/{one.folder}"
            print(
                printable(f"Those are the ladder's matches. {one.title.capitalize()} has its own: {place}"),
                file=sys.stderr,
            )


COMMANDS = [
    show_command,
    matches_command,
    replay_command,
    log_command,
    transcript_command,
    export_command,
    publish_command,
    verify_command,
]
