import sys

import click


@click.command("matches", short_help="List matches, such as a bot's losses or faults.")
@click.argument("place", metavar="DIR")
@click.option("--bot", metavar="NAME", help="Only this bot's.")
@click.option("--against", metavar="NAME", help="Only those with this opponent.")
@click.option("--result", metavar="NAME", help="won or lost, which need --bot, or fault. A forfeit is a loss.")
@click.option("--format", "style", metavar="NAME", default="table", help="table (the default) or json.")
def command(place: str, bot: str | None, against: str | None, result: str | None, style: str) -> None:
    """List matches by number, for `arena replay`, `arena debug` and `arena log`.

    DIR is a tournament, a league, a published site, an exported file or a server's URL.
    """
    from typing import cast

    from arena.records.match_filter import RESULTS, MatchFilter, Result
    from arena.render.text.match_list import FORMATS
    from arena.settings import values
    from arena.storage.results import open_results

    render = FORMATS[values.read_value(style, values.choice(FORMATS), "--format")]
    if result is not None:
        result = values.read_value(result, values.choice(RESULTS), "--result")
    wanted = MatchFilter(bot, against, cast(Result | None, result))
    with open_results(place) as results:
        for name in (bot, against):
            if name is not None:
                results.require_bot(name)
        sys.stdout.writelines(render(results.summaries(wanted)))
