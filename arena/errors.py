"""These errors come with a message for the user, in place of a traceback."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator


class ArenaError(Exception):
    """The work couldn't finish. This is never a bot's fault."""


class InputError(ArenaError):
    """The user's settings or files are wrong."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """Return a sentence that names the nearest valid choice, or all of them if none is near."""
    choices = list(choices)
    nearest = difflib.get_close_matches(wrong.lower(), choices, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from {', '.join(choices)}."


def leaf_errors(error: BaseException) -> list[BaseException]:
    """Return the errors inside the groups that trio's nurseries raise."""
    if isinstance(error, BaseExceptionGroup):
        return [leaf for inner in error.exceptions for leaf in leaf_errors(inner)]
    return [error]


@contextlib.contextmanager
def ungrouped_errors() -> Iterator[None]:
    """Raise a nursery's first error as itself, so that a caller can catch it. Bugs stay in their group."""
    try:
        yield
    except BaseExceptionGroup as group:
        errors = leaf_errors(group)
        if len(errors) == 1 or all(isinstance(error, ArenaError | OSError) for error in errors):
            raise errors[0] from errors[0].__cause__
        raise


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
