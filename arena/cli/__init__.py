"""This is the `arena` command. It alone owns the process: signals, printing and exit codes are only here.

Commands are grouped by who uses them. Each imports what it needs when it runs, so that --help is quick. running.py runs
the async core for them, and `main` turns an error into a message and an exit code.
"""

import atexit
import gc
import io
import os
import sys
from itertools import chain
from typing import NoReturn

import click

from arena.cli import authors, competitions, exit_codes, organisers, results
from arena.errors import ArenaError, InputError, describe
from arena.text import printable_lines

_SECTIONS = {
    "Write a bot": authors.COMMANDS,
    "Play bots against each other": competitions.COMMANDS,
    "Host a contest or a class": organisers.COMMANDS,
    "Look at results": results.COMMANDS,
}


class _SectionedGroup(click.Group):
    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{one.name:10}", one.get_short_help_str(66)) for one in commands])


@click.group(cls=_SectionedGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="domino-arena")
def arena() -> None:
    """Tournaments for dominoes bots written in any language.

    To see a tournament, try `arena run`. To start a bot, try `arena new python mine`.
    """


for command in chain(*_SECTIONS.values()):
    arena.add_command(command)


def main() -> None:
    if sys.platform == "win32":
        _fail("domino-arena needs Linux or macOS. On Windows, run it inside WSL: wsl --install", exit_codes.FAILED)
    # The matrices are small, and the cores belong to the bots.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # At the usual 700, collecting takes a tenth of the time to import.
    atexit.register(gc.freeze)  # This skips the last collection, which frees nothing that the exit wouldn't.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = arena.main(prog_name="arena", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        _fail("Interrupted.", exit_codes.INTERRUPTED)
    except exit_codes.Interrupted as error:
        _fail(str(error), exit_codes.INTERRUPTED)
    except ArenaError as error:
        _fail(str(error), exit_codes.BAD_INPUT if isinstance(error, InputError) else exit_codes.FAILED)
    except BrokenPipeError:
        os._exit(exit_codes.FAILED)  # The reader has gone, as with `| head`.
    except OSError as error:
        _fail(describe(error), exit_codes.FAILED)
    sys.exit(status)


def _fail(message: str, status: int) -> NoReturn:
    print(printable_lines(message if status == exit_codes.INTERRUPTED else f"Error: {message}"), file=sys.stderr)
    sys.exit(status)
