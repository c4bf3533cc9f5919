"""These functions turn a bot's failure into a fault, with a sentence that its author can act on."""

import errno
import os
import re
import shutil
import signal
import tempfile
from pathlib import Path

from arena.dominoes.answers import name_mistake
from arena.dominoes.faults import FaultError
from arena.errors import ArenaError
from arena.files import remove_folder
from arena.play.connection import Connection, OutOfTime
from arena.play.process import CantLaunch
from arena.play.sandbox import require_entered
from arena.programs.manifest import expand
from arena.programs.versions import OUTSIDE, Bot
from arena.system import host
from arena.text import duration, printable, quote

_GRACE = 0.3
# These are the dying words of Python, Java, C++, node, Rust and Go.
_OUT_OF_MEMORY = re.compile(
    rb"^[\w.]*MemoryError\b.*\s*\Z"
    rb"|^(Exception in thread|Terminating due to) .*java\.lang\.OutOfMemoryError"
    rb"|^terminate called .*std::bad_alloc"
    rb"|^FATAL ERROR: .*heap out of memory"
    rb"|^memory allocation of \d+ bytes failed"
    rb"|^fatal error: .*out of memory",
    re.MULTILINE,
)
_DYING_WORDS = 2048  # They are looked for in this many bytes at the end of the log.
# This line names the error in a long report from a sanitizer, Go, Java, Rust or node.
_HEADLINE = re.compile(
    rb"^SUMMARY: \w+Sanitizer: .*"
    rb"|^(?:panic|fatal error): .*(?=\n(?:.*\n){0,4}goroutine )"
    rb'|^Exception in thread "main" .*(?:\n\tat .*)?'
    rb"|^thread '.* panicked at .*\n.*"
    rb"|^\w*Error\b.*\n    at .*(?=(?:\n.*){0,30}\nNode\.js v)",
    re.MULTILINE,
)
_SHELL_ERRORS = {126: errno.EACCES, 127: errno.ENOENT}
_CRLF = "Its script has CRLF line ends, so its first line names no interpreter: save it with LF line ends"


def launch_failure(bot: Bot, failure: CantLaunch) -> FaultError:
    program = expand(bot.version.manifest.run)[0].removeprefix(f"./{OUTSIDE}")
    first_line = _first_line(bot)
    if _has_crlf_first_line(bot):
        cause = _CRLF
    elif not bot.version.built.is_dir():
        cause = "Its folder is gone"
    elif failure.errno == errno.ENOENT and first_line.startswith(b"#!"):
        cause = "The interpreter on its script's first line isn't installed"
    elif failure.errno == errno.ENOENT:
        cause = "Its program wasn't found, so install it, build it or mend the command"
    elif failure.errno == errno.EACCES:
        cause = "Its program isn't executable, so run chmod +x on it or name its interpreter in a bot.toml"
    elif failure.errno == errno.ENOEXEC:
        cause = "Its program can't run on this machine, or is a script with no #! line"
    else:
        cause = f"It couldn't be launched: {failure.reason}"
    return FaultError("start", cause, f"the program is {quote(os.fsencode(program), 200)}")


async def exit_failure(bot: Bot, connection: Connection, kind: str) -> FaultError:
    """Return the fault of a bot that exited or closed its output. `kind` is start or crash."""
    status = await connection.await_exit(_GRACE)
    if connection.running.breach:
        return connection.running.breach
    if status == -signal.SIGKILL and connection.machine_ran_out_of_memory():
        raise ArenaError("The machine ran out of memory and killed a bot. Try fewer --jobs.")
    if connection.running.conditions.sandbox and status is not None:
        require_entered(connection.running.scratch, connection.log.recent)
        if kind == "start" and status in _SHELL_ERRORS and connection.log.recent.startswith(b"sandbox: "):
            return launch_failure(bot, CantLaunch(OSError(_SHELL_ERRORS[status], "")))
    else:
        _require_scratch_space(connection)
    when = "before it said ready" if kind == "start" else "during a match"
    cause = f"It {_ending(status)} {when}"
    if connection.running.conditions.sandbox and status and status < 0:
        cause += f" (or exited with status {128 - status}, which looks the same in the sandbox)"
    if _OUT_OF_MEMORY.search(connection.log.recent[-_DYING_WORDS:]):
        return FaultError("memory", f"It ran out of memory and {_ending(status)}", _evidence(connection))
    if kind == "start" and _has_crlf_first_line(bot):
        cause = _CRLF
    elif mistake := _mistake(connection):
        cause += f", and {mistake}"
    elif status == 0:
        cause += ", but a bot must keep reading until its input ends"
    return FaultError(kind, cause, _evidence(connection))


async def timeout_failure(connection: Connection, late: OutOfTime, kind: str, allowance: str) -> FaultError:
    """Return the fault of a bot that ran out of time. `kind` is start or timeout."""
    cause = f"It didn't say ready within {allowance}" if kind == "start" else f"It used up {allowance}"
    evidence = _evidence(connection)
    return FaultError(kind, f"{cause}: {await _why_late(connection, late)}", evidence)


def quote_log(log: bytes) -> str:
    """Quote the log's last lines, unless an earlier one names the error."""
    verb, lines = "ends", _lines(log)[-3:]
    if (headlines := _HEADLINE.findall(log)) and (named := _lines(headlines[-1]))[0] not in lines:
        verb, lines = "says", named
    return f'its log {verb} "{printable(" | ".join(lines))}"' if lines else ""


async def _why_late(connection: Connection, late: OutOfTime) -> str:
    tree, reader = connection.tree, connection.reader
    computing = f"{duration(late.cpu * 1000)} of it computing"
    if reader.answers and not tree.unread_input():
        return f"its answer came after {duration(late.charged * 1000)}, {computing}"
    if mistake := _mistake(connection):
        return mistake
    if late.cpu > late.charged / 2:
        return f"it was still at work, having spent {computing}"
    if tree.unread_input():
        return "it isn't reading its input"
    if not tree.usage.runnable and host.reads_a_pipe(tree.usage):
        # A buffered answer comes out when the program ends.
        await connection.finish(b"", _GRACE)
        if reader.answers:
            return "its output isn't flushed, so flush after every answer"
        return _mistake(connection) or "it went back to reading with no answer sent, so answer and flush the output"
    return "it was idle, so it is waiting for something or its output isn't flushed"


def _mistake(connection: Connection) -> str | None:
    reader = connection.reader
    return name_mistake(list(reader.ignored), reader.partial, reader.wanted)


def _evidence(connection: Connection) -> str:
    reader = connection.reader
    parts = []
    if output := reader.partial.strip() or (reader.ignored[-1] if reader.ignored else b""):
        parts.append(f"it wrote {quote(output)}")
    return " and ".join(filter(None, [*parts, quote_log(connection.log.recent)]))


def _lines(text: bytes) -> list[str]:
    lines = [line.strip() for line in text.decode(errors="replace").splitlines()]
    return [line[:160] for line in lines if line.strip("^~ ")]


def _ending(status: int | None) -> str:
    if status is None:
        return "closed its output"
    if status >= 0:
        return f"exited with status {status}"
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    return f"was killed by {name}"


def _require_scratch_space(connection: Connection) -> None:
    """Raise ArenaError for a full disk, which is the arena's trouble unless this bot is what filled it."""
    scratch = connection.running.scratch
    if b"No space left" in connection.log.recent:
        remove_folder(scratch)
        if shutil.disk_usage(scratch.parent).free < 2**20:
            raise ArenaError(f"The disk that holds {tempfile.gettempdir()} is full, so bots have no scratch space.")


def _has_crlf_first_line(bot: Bot) -> bool:
    line = _first_line(bot)
    return line.startswith(b"#!") and line.endswith(b"\r\n")


def _first_line(bot: Bot) -> bytes:
    """Read the program's first line, but only from the bot's own files, or a manifest could learn about others."""
    path = Path(os.path.realpath(bot.version.built / expand(bot.version.run)[0]))
    try:
        if path.is_file() and path.is_relative_to(bot.version.folder.resolve()):
            with path.open("rb") as file:
                return file.readline(256)
    except OSError:
        pass
    return b""
