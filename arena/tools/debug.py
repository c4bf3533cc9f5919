"""`arena debug` sends a bot what one seat was sent in a stored match, and shows its answers.

The bot is a child of the caller's process, with no clock. The protocol goes over pipes, and the terminal is left to the
bot or to gdb.
"""

import contextlib
import math
import os
import shlex
import shutil
import signal
import tempfile
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

import psutil
import trio
from trio.lowlevel import FdStream

from arena.dominoes import Move
from arena.dominoes.answers import AnswerReader, Message, check_ready, read_move, read_note
from arena.dominoes.drawing import draw_position
from arena.dominoes.faults import FaultError
from arena.dominoes.limits import EXIT_SECONDS
from arena.dominoes.transcript import Decision, Transcript
from arena.dominoes.views import view_hand
from arena.errors import ArenaError, InputError
from arena.play.commands import Command
from arena.play.pool import Pool
from arena.play.preparing import conditions_for, copy_bots, find_broken_bots
from arena.programs.versions import Bot
from arena.progress import Notice, OnProgress
from arena.settings import Settings
from arena.text import counted, printable

_STOP_SECONDS = 0.5  # gdb has this long to stop the bot.


class DebugProcess(NamedTuple):
    child: trio.Process  # This is the bot, or its gdb.
    input: FdStream
    output: FdStream


@contextlib.asynccontextmanager
async def open_debug_process(bot: Bot, gdb: bool, stop: int) -> AsyncIterator[DebugProcess]:
    if gdb and not shutil.which("gdb"):
        raise InputError("gdb isn't installed.")
    (its_input, to_bot), (from_bot, its_output), terminal = os.pipe(), os.pipe(), os.dup(0)
    with tempfile.TemporaryDirectory(prefix="arena-") as scratch:
        to_play = Command.to_play(bot)
        command, env = to_play.located(), to_play.environment(os.environ, scratch)
        options: dict[str, Any]
        if gdb:
            run = f"run {shlex.join(command[1:])} < /dev/fd/{its_input} > /dev/fd/{its_output}"
            command = ["gdb", "--quiet", "-ex", run, "--args", command[0]]
            options = {"env": env | {"SHELL": "/bin/sh"}, "pass_fds": [its_input, its_output]}
        else:
            env["ARENA_DEBUG_INPUT"] = f"{terminal} {stop}"  # sdk.py reads this.
            options = {"env": env, "stdin": its_input, "stdout": its_output, "pass_fds": [terminal]}
        async with FdStream(to_bot) as writer, FdStream(from_bot) as reader:
            try:
                child = await trio.lowlevel.open_process(command, cwd=to_play.folder, **options)
            except OSError as error:
                raise InputError(f"Can't start {bot.name} with {shlex.join(command)}: {error.strerror}.") from None
            finally:
                for descriptor in (its_input, its_output, terminal):
                    os.close(descriptor)
            try:
                yield DebugProcess(child, writer, reader)
            finally:
                await _end(child)


async def built_bot(spec: str, until: contextlib.ExitStack, pool: Pool, progress: OnProgress) -> Bot:
    """Copy and build a bot outside the sandbox, without launching it. Its copy is held until the stack closes."""
    settings = Settings(bots=(spec,))
    (bot,) = await copy_bots(settings, until, progress)
    if broken := await find_broken_bots(pool, conditions_for(settings, [bot]), {0: bot}, progress, launch=False):
        raise InputError(broken[0])
    return bot


def chosen_line(sent: Transcript, hand: int, move: int) -> int:
    """Return the place of that turn in the transcript's lines. Hands and moves count from 1, as in a replay."""
    for line, asked in sent.decisions.items():
        if (asked.hand + 1, asked.event + 1) == (hand, move):
            return line
    if moves := [str(asked.event + 1) for asked in sent.decisions.values() if asked.hand + 1 == hand]:
        advice = f"In that hand it was asked for moves {', '.join(moves)}."
    else:
        hands = ", ".join(dict.fromkeys(str(asked.hand + 1) for asked in sent.decisions.values()))
        advice = f"It was asked in hands {hands}." if hands else "It was asked for none."
    raise InputError(f"That seat wasn't asked for move {move} of hand {hand}. {advice}")


async def debug(bot: Bot, sent: Transcript, stop: int | None, gdb: bool, progress: OnProgress) -> None:
    """Send the transcript to the bot, and raise ArenaError if it breaks the protocol.

    The bot shares this process's standard input and error.
    """
    async with open_debug_process(bot, gdb, stop or 0) as process:
        conversation = _Conversation(process, progress)
        try:
            await conversation.hold(sent, stop, gdb)
        except FaultError as fault:
            problem = f"faulted {conversation.place} ({fault.kind}). {fault}"
        except EOFError:
            problem = f"ended {conversation.place}, without answering."
        else:
            problem = ""
        await process.input.aclose()
        with trio.move_on_after(math.inf if gdb or (os.isatty(0) and not problem) else EXIT_SECONDS):
            await conversation.drain()
            await process.child.wait()
    if problem and (status := process.child.returncode) and not gdb:
        problem += f" {signal.strsignal(-status)}." if status < 0 else f" Its exit status was {status}."
    if problem:
        raise ArenaError(f"{bot.name} {problem}")


class _Conversation:
    def __init__(self, process: DebugProcess, progress: OnProgress) -> None:
        self.place = "before it was ready"
        self._process = process
        self._progress = progress
        self._reader = AnswerReader(lambda line: progress(Notice(line.decode(errors="replace"))))

    async def hold(self, sent: Transcript, stop: int | None, gdb: bool) -> None:
        check_ready(await self._ask(sent.lines[:1]))
        self._reader.answers.clear()
        self._reader.wanted = b"play"
        done, differing = 1, []
        for turn_id, (line, asked) in enumerate(sent.decisions.items(), 1):
            self.place = f"at hand {asked.hand + 1}, move {asked.event + 1}"
            if line == stop:
                self._progress(Notice(f"\nStopping {self.place}:\n{draw_position(asked.turn)}"))
                if gdb:
                    await self._interrupt()
            answer = await self._ask(sent.lines[done : line + 1])
            move = read_move(answer, turn_id, asked.turn.moves)
            self._progress(Notice(_describe(asked, move, read_note(answer))))
            if move != asked.move:
                differing.append(self.place)
            done = line + 1
            if line == stop:
                return
        await self._send(sent.lines[done:])
        count = f"{len(differing) or 'None'} of its {counted(len(sent.decisions), 'move')} differed from the match"
        self._progress(Notice(f"{count}, first {differing[0]}." if differing else f"{count}."))

    async def drain(self) -> None:
        with contextlib.suppress(FaultError):
            async for data in self._process.output:
                self._reader.feed(bytes(data))

    async def _ask(self, lines: list[bytes]) -> Message:
        await self._send(lines)
        while not self._reader.answers:
            if not (data := await self._process.output.receive_some()):
                raise EOFError
            self._reader.feed(data)
        return self._reader.take()

    async def _send(self, lines: list[bytes]) -> None:
        with contextlib.suppress(trio.BrokenResourceError):  # The end of its output will show that it has gone.
            await self._process.input.send_all(b"".join(lines))

    async def _interrupt(self) -> None:
        """Hand the bot to gdb while it waits for its turn."""
        self._progress(Notice("Set a breakpoint in your strategy, and continue."))
        with contextlib.suppress(psutil.NoSuchProcess), trio.move_on_after(_STOP_SECONDS):
            for program in psutil.Process(self._process.child.pid).children():
                program.send_signal(signal.SIGINT)
                while program.status() != psutil.STATUS_TRACING_STOP:
                    await trio.sleep(0.005)


def _describe(asked: Decision, move: Move, note: str) -> str:
    describe = view_hand(asked.turn.events).describe
    text = f"Hand {asked.hand + 1}, move {asked.event + 1}: {describe(move)}"
    if note:
        text += f' "{printable(note)}"'
    if asked.move is None:
        text += ", where the match has a fault"
    elif move != asked.move:
        text += f", where the match has {describe(asked.move)}"
    return text


async def _end(child: trio.Process) -> None:
    """Kill the child. It shares the terminal's process group, so its descendants are found one by one."""
    if child.poll() is None:
        for descendant in psutil.Process(child.pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                descendant.kill()
        child.kill()
    with trio.CancelScope(shield=True):
        await child.wait()
