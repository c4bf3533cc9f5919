"""Errors that end a command with a message in place of a traceback."""

import difflib
from collections.abc import Iterable


class ArenaError(Exception):
    """The work couldn't finish. Never a bot's fault."""

    exit_code = 1


class InputError(ArenaError):
    """The user's flags or files are wrong."""

    exit_code = 2


class Interrupted(ArenaError):
    exit_code = 130


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest valid choice, or all of them if none is near."""
    choices = list(choices)
    nearest = difflib.get_close_matches(wrong.lower(), choices, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from {', '.join(choices)}."


def leaf_errors(error: BaseException) -> list[BaseException]:
    """The errors inside the groups that trio's nurseries raise."""
    if isinstance(error, BaseExceptionGroup):
        return [leaf for inner in error.exceptions for leaf in leaf_errors(inner)]
    return [error]


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
