"""Every exit code is here. docs/tournaments.md lists them for users."""

DONE = 0
FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130
FOR_VERDICT = {"better": DONE, "not better": 3, "undecided": 4}


class Interrupted(Exception):
    """A signal stopped the command."""
