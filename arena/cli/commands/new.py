import shlex
from pathlib import Path

import click

from arena.cli import options
from arena.text import printable


@click.command("new", short_help="Make a working bot to edit.")
@click.argument("language")
@options.folder
def command(language: str, folder: Path) -> None:
    """Make a working bot in DIR, a new or empty folder, which gives the bot its name.

    LANGUAGE is c, cpp, go, java, javascript, python, rust or typescript.
    """
    from arena.programs.starters import copy_starter

    strategy = copy_starter(language, folder.expanduser())
    bot = str(folder.expanduser())
    bot = printable(shlex.quote(f"./{bot}" if bot.startswith(("-", "house:")) else bot))
    heavy = "house:heavy" if Path("heavy").exists() else "heavy"
    steps = {
        f"arena check {bot}": "does it follow the protocol?",
        f"arena run {bot} {heavy}": "play a house bot",
        f"arena compare {bot} {heavy}": "is it really better?",
    }
    print(f"Made a bot in {printable(str(folder))}. It plays as it is. To make it yours, edit\n")
    print(f"  {printable(str(strategy))}\n\nThen:\n")
    for line, purpose in steps.items():
        print(f"  {line:{max(map(len, steps))}}  # {purpose}")
